"""The conductor, with time and all that is outside it passed in."""

import traceback
from collections.abc import Callable
from functools import partial
from math import inf

from perform.derive.trace import Trace
from perform.errors import PerformError
from perform.files.take.state import read_state
from perform.live.conductor.audition import Auditions
from perform.live.conductor.controls.commands import Commands
from perform.live.conductor.controls.remote import Remote
from perform.live.conductor.journal_writer import JournalWriter, in_words, read_resumed, restore
from perform.live.conductor.playback import Playback
from perform.live.conductor.player_input import PlayerInput
from perform.live.conductor.port_recovery import PortRecovery
from perform.live.conductor.services import Services
from perform.live.conductor.set_list import SetList
from perform.live.conductor.snapshots import snapshot
from perform.live.conductor.take_log import TakeLog
from perform.live.conductor.taste_marks import TasteMarks
from perform.live.conductor.transport import TransportControl
from perform.live.ipc.pipe import PipeClosedError
from perform.live.ipc.worker import close_and_drain
from perform.live.messages import Command, Do, Plan, Snapshot, Sounds
from perform.live.port import protocol
from perform.live.recording.journal import AllSaved, Journal
from perform.live.recording.leaving import save_all

_PATCHING_SECONDS = 0.5  # for somebody to connect to a port that we have only just made
_DISK_SECONDS = 8.0  # on leaving, a disk that takes longer than this has hung


class Conductor:
    """Give it commands with `obey`, and call `run` after them and at each `deadline`.

    With a `journal`, it takes the place of a conductor that has died, and goes on from there.
    """

    def __init__(
        self, plan: Plan, around: Services, now: float, journal: Journal | None = None
    ) -> None:
        self._last = journal and journal.checkpoint
        if self._last:  # what the plan gave at the start is in the journal, as it now stands
            plan = plan._replace(output=self._last.output, input=self._last.input, settings=None)
        earlier = journal.latest if journal else read_resumed(plan)
        state = read_state(earlier.state) if earlier.state else None
        self._steering = bytes(journal.steering) if journal else b""
        self._resumed = in_words(earlier, state) if state else ""
        self.around = around
        self.is_over = False
        self.problem: str | None = None
        self.commands_obeyed = self.port_reports = 0
        self.programme = SetList(plan, around, state, journal.texts if journal else None)
        self.log = TakeLog(around, journal or Journal(bool(plan.record)), logs=not plan.soundcheck)
        self.duet = PlayerInput(around, self.log)
        self.music = self.duet.music = Playback(plan, around, self.log, self.duet.partner)
        self.commands = Commands(self)
        self.auditions = Auditions(self)
        self.remote = Remote(self)
        self.palate = TasteMarks(self)
        self.running = TransportControl(self, dict(state.pieces) if state else {})
        self._recovery = PortRecovery(self.music, self.duet, around, self._played)
        self.journal_writer = JournalWriter(self)
        self.now = self._next_tick = now
        self._quit_at = inf
        self._once_wired: Callable[[], object] | None = self._check_ports
        self._has_begun = False
        self._early: list[Command] = []  # these wait until it stands where the last one stood
        self._shown: Snapshot | None = None
        self._complaints: dict[str, float] = {}
        self._announced: set[str] = set()
        self._trial: tuple[Plan, str] | None = None
        place, first = self.programme.place, self.programme.first
        self.running.open(place, first, plan.settings or {}, None if journal else plan.seed)
        if state:
            restore(self, earlier, state, is_resumed=not journal)
        if not journal:
            self.log.add_earlier(earlier)
        for piece in self.programme.pieces:
            self.music.model_client.prepare(piece)

    def obey(self, command: Command, now: float) -> None:
        self.now = now
        if self._last and not self._has_begun and (self._early or command != Do("quit")):
            self._early.append(command)
            return
        self._complaints.clear()  # whoever asks gets an answer
        self.guarded(lambda: self.commands.obey(command, now))
        self.commands_obeyed += 1
        if self.music.plan.watched:
            self.hurry()  # so that the screen shows it at once

    def run(self, now: float) -> None:
        self.now = now
        guarded, music = self.guarded, self.music
        for report in self._reports():
            self.port_reports += 1
            guarded(partial(self._hear, report))
        guarded(self.around.reading.finish)
        guarded(self.around.writing.finish)
        guarded(lambda: self.duet.run(now))
        guarded(self._collect)
        self.remote.run(now, guarded)
        if now >= self.running.play_at:
            self.running.play_at = inf
            guarded(self.running.play)
        if now >= self._next_tick:
            guarded(self.tick)
            self._next_tick = now + music.seconds_to_next_tick(now)
        if self._has_begun and (now >= self.journal_writer.next_write or self.log.is_urgent):
            guarded(self.journal_writer.write)
        self.is_over |= now >= self._quit_at

    def _collect(self) -> None:
        if self.music.model_client.collect(self.now):
            self.hurry()

    def hurry(self) -> None:
        """Derive again at the next `run`."""
        self._next_tick = self.now

    def deadline(self) -> float:
        now = self.now
        waits = (self.remote.deadline(now), self.duet.partner.deadline(now))
        return min(self._next_tick, self.running.play_at, self._quit_at, *waits)

    def tick(self) -> None:
        music, now = self.music, self.now
        if not self.running.is_stopping:
            self.guarded(lambda: self.remote.measure(now))
            self.auditions.look(now)
            self.programme.look(music, now)
            if music.tick(now):
                self.running.follow_piece()
            if music.stand.is_awaiting and not music.has_started:
                # Nothing is sounding, so a save need not wait for a barline.
                self.running.stop(self.running.plays, music.beats.beat)
            self.running.start_if_ready()
        is_placed = not self._last or (self._has_begun and not self.running.is_stopping)
        if music.plan.watched and is_placed and (shown := snapshot(self, now)) != self._shown:
            self._shown = shown
            self.around.report(shown)

    def guarded(self, work: Callable[[], object]) -> None:
        """On stage the music never stops for an error: it is told, but not over and over."""
        try:
            work()
        except Exception as error:
            said = (
                str(error)
                if isinstance(error, PerformError)
                else f"a fault in Perform:\n{traceback.format_exc()}"
            )
            self._complaints = {
                text: at for text, at in self._complaints.items() if at > self.now - 2
            }
            if said not in self._complaints and len(self._complaints) < 10:
                self.around.warn(said)
                self._complaints[said] = self.now

    def _reports(self) -> list[protocol.PortReport]:
        try:
            return self.music.port.receive()
        except PipeClosedError:
            if self._has_begun or self._last:
                self.guarded(self._replace_port)
            else:
                self.is_over, self.problem = True, "the port process has stopped unexpectedly"
            return []

    def _replace_port(self) -> None:
        if self._recovery.replace(self.now):
            self.port_reports, self.log.is_urgent = 0, True
            self._once_wired = self._rejoin

    def _rejoin(self) -> None:
        self._recovery.silence()
        self.music.rejoin(self.now, self.running.is_stopping)
        if not self._has_begun:
            self._check_ports()

    def _hear(self, report: protocol.PortReport) -> None:
        music, now = self.music, self.now
        match report:
            case protocol.Played():
                self._recovery.note_report(now)
                self._played(report)
            case protocol.BeatMap():
                music.follow(report, now)
                self.duet.player.follow(report)
                self.journal_writer.note_change()
                self.hurry()
            case protocol.InputMessage():
                if not self.remote.takes(report, now):
                    self.duet.hear(report)
            case protocol.Notice(text):
                self.around.warn(text)
            case protocol.Wired():
                known, music.wired = music.wired.problems, report
                if then := self._once_wired:
                    self._once_wired = None
                    then()
                self._judge_trial(report)
                for port, problem in report.problems.items():
                    if port not in known and not self.is_over:
                        self.around.warn(problem)
            case protocol.Moved(_, beat, epoch) if epoch != music.sender.epoch:
                music.sender.epoch = epoch
                self.running.jump(beat)
            case protocol.Stopped():
                self.running.stopped()
            case protocol.Finished(beat):
                music.reach(beat)
                self.running.finished()

    def _played(self, report: protocol.Played) -> None:
        music = self.music
        struck = music.sender.played(report)
        for note in struck:
            self.palate.lately.sounded(note, music.piece, self.now)
            if isinstance(origin := note.event.origin, Trace):
                music.desk.sounded(origin)
            if music.plan.soundcheck and note.voice not in self._announced:
                self._announced.add(note.voice)
                port, channel, *_ = music.rig.wiring.routes[note.voice]
                self.around.tell(
                    f"{note.voice}: {music.wired.outputs.get(port)}, channel {channel + 1}"
                )
        if struck and music.plan.watched:
            self.around.report(Sounds(tuple(note.shown() for note in struck)))

    def _check_ports(self) -> None:
        """A port of a patch may yet be plugged in. One named in the plan is needed now."""
        music, plan = self.music, self.music.plan
        if self._last:
            self.running.go_on(self._last, self._steering)
            self._has_begun = True
            for command in self._early:
                self.obey(command, self.now)
            return
        for port, problem in music.wired.problems.items():
            if port in (plan.output, plan.input, "link", "midi") or port in music.wired.ambiguous:
                self.is_over, self.problem = not plan.soundcheck, problem
        if not self.is_over:
            self.running.announce()
            if plan.resume:
                self.around.tell(f"going on from {plan.resume}, with {self._resumed}")
            waits = protocol.VIRTUAL in music.wired.outputs
            self.running.play_at = self.now + waits * _PATCHING_SECONDS
            self._has_begun = self.log.is_urgent = True

    def change_port(self, plan: Plan, port: str) -> None:
        """Go by a plan with another `port`, unless that is not there."""
        self._trial = plan, port
        self.music.try_out(plan)

    def _judge_trial(self, wired: protocol.Wired) -> None:
        if self._trial is None:
            return
        plan, port = self._trial
        if not port or port in (*wired.outputs, *wired.inputs, *wired.problems):
            self._trial = None
            if port not in wired.problems:
                self.music.plan = plan
            self.music.rewire()
            self.duet.follow_piece()

    def keep(self, bars: int) -> None:
        self.journal_writer.write()
        self.log.keep(
            bars,
            self.music.reached,
            lambda path: self.around.tell(f"kept the last {bars} bars in {path}"),
        )

    def quit(self, after: float = 0.0) -> None:
        self._quit_at = min(self._quit_at, self.now + after)

    def close(self, now: float) -> None:
        """Release every note, and write all that has been made."""
        music, self.now = self.music, now
        music.reach(music.beats.beat_at(now))
        for report in close_and_drain(music.port):
            if isinstance(report, protocol.Played | protocol.InputMessage):
                self.guarded(partial(self._hear, report))
        self.remote.close()
        music.model_client.close()
        if self._has_begun:
            self.guarded(lambda: self._recovery.silence_on_leaving(now))
            self.duet.partner.finish(now)
            self.running.end_run()
            self.journal_writer.write()
        self.duet.close()
        if music.plan.soundcheck:
            missing = ", ".join(music.wired.problems)
            self.problem = f"missing: {missing}" if missing else self.problem
        elif self._has_begun:
            self._save_all()
        if self._has_begun:
            self.around.report(AllSaved())

    def _save_all(self) -> None:
        if disk_answers := self._finish_writing():
            self.log.flush()
            disk_answers = self._finish_writing()
        self.log.close()
        self.problem = save_all(self.music.plan, self.log.journal, self.around.report, disk_answers)

    def _finish_writing(self) -> bool:
        is_done = self.around.writing.wait(_DISK_SECONDS)
        while self.around.writing.has_finished:
            self.guarded(self.around.writing.finish)
        return is_done
