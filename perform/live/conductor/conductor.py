"""The conductor, with time and all that is outside it passed in."""

import traceback
from collections.abc import Callable
from functools import partial
from math import inf

from perform.derive.trace import Trace
from perform.errors import PerformError
from perform.live.conductor.audition import Auditions
from perform.live.conductor.commands import Commands
from perform.live.conductor.duet import Duet
from perform.live.conductor.music import Music
from perform.live.conductor.palate import Palate
from perform.live.conductor.programme import Programme
from perform.live.conductor.remote import Remote
from perform.live.conductor.running_order import RunningOrder
from perform.live.conductor.snapshots import snapshot
from perform.live.conductor.surroundings import Surroundings, last_words
from perform.live.conductor.take_log import WRITE_SECONDS, TakeLog
from perform.live.messages import Command, Plan, Snapshot, Sounds
from perform.live.pipes import PipeClosedError
from perform.live.port import wire

_PATCHING_SECONDS = 0.5  # for somebody to connect to a port that we have only just made
_MOST_PORT_RESTARTS = 5


class Conductor:
    """Give it commands with `obey`, and call `run` after them and at each `deadline`."""

    def __init__(self, plan: Plan, around: Surroundings, now: float) -> None:
        self.around = around
        self.is_over = False
        self.problem: str | None = None
        self.programme = Programme(plan, around)
        self._log = TakeLog(around, logs=not plan.soundcheck)
        self.duet = Duet(around, self._log)
        self.music = self.duet.music = Music(plan, around, self._log, self.duet.partner)
        self.commands = Commands(self)
        self.auditions = Auditions(self)
        self.remote = Remote(self)
        self.palate = Palate(self)
        self.running = RunningOrder(self)
        self.now = self._next_tick = self._next_write = now
        self._play_at = self._quit_at = inf
        self._once_wired: Callable[[], object] | None = self._check_ports
        self._shown: Snapshot | None = None
        self._complaints: dict[str, float] = {}
        self._announced: set[str] = set()
        self._port_restarts = 0
        self._trial: tuple[Plan, str] | None = None
        self.running.open(0, self.programme.first, plan.settings or {})
        for piece in self.programme.pieces:
            self.music.commissioner.prepare(piece)

    def obey(self, command: Command, now: float) -> None:
        self.now = now
        self._complaints.clear()  # whoever asks gets an answer
        self.guarded(lambda: self.commands.obey(command, now))
        if self.music.plan.watched:
            self.hurry()  # so that the screen shows it at once

    def run(self, now: float) -> None:
        self.now = now
        guarded, music = self.guarded, self.music
        for report in self._reports():
            guarded(partial(self._hear, report))
        guarded(self.around.reading.finish)
        guarded(self.around.writing.finish)
        guarded(lambda: self.duet.run(now))
        guarded(self._collect)
        self.remote.run(now, guarded)
        if now >= self._play_at:
            self._play_at = inf
            self.running.play()
        if now >= self._next_tick:
            guarded(self.tick)
            self._next_tick = now + music.seconds_to_next_tick(now)
        self.is_over |= now >= self._quit_at

    def _collect(self) -> None:
        if self.music.commissioner.collect():
            self.hurry()

    def hurry(self) -> None:
        """Derive again at the next `run`."""
        self._next_tick = self.now

    def deadline(self) -> float:
        now = self.now
        waits = (self.remote.deadline(now), self.duet.partner.deadline(now))
        return min(self._next_tick, self._play_at, self._quit_at, *waits)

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
                self.running.stop(self.running.is_cued, music.beats.beat)
            self.running.start_if_ready()
        if now >= self._next_write:
            self._next_write = now + WRITE_SECONDS
            self._log.write(music.stand.current, music.beats.beat_at(now))
        if music.plan.watched and (shown := snapshot(self, now)) != self._shown:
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

    def _reports(self) -> list[wire.Report]:
        try:
            return self.music.port.receive()
        except PipeClosedError:
            self._port_restarts += 1
            if self._port_restarts > _MOST_PORT_RESTARTS or not self.music.has_started:
                self.is_over, self.problem = True, "the port process has stopped unexpectedly"
            else:
                self.around.warn("the port process has stopped, and is being started again")
                self.music.restart_port()
                self._once_wired = lambda: self.music.rejoin(self.now)
            return []

    def _hear(self, report: wire.Report) -> None:
        music, now = self.music, self.now
        match report:
            case wire.Played():
                self._played(report)
            case wire.BeatMap():
                music.follow(report, now)
                self.hurry()
            case wire.Heard():
                if not self.remote.takes(report, now):
                    self.duet.hear(report)
            case wire.Notice(text):
                self.around.warn(text)
            case wire.Wired():
                known, music.wired = music.wired.problems, report
                if then := self._once_wired:
                    self._once_wired = None
                    then()
                self._judge_trial(report)
                for port, problem in report.problems.items():
                    if port not in known and not self.is_over:
                        self.around.warn(problem)
            case wire.Moved(_, beat, epoch) if epoch != music.sender.epoch:
                music.sender.epoch = epoch
                self.running.jump(beat)
            case wire.Stopped():
                self.running.stopped()
            case wire.Finished(beat):
                music.reach(beat)
                self.running.finished()

    def _played(self, report: wire.Played) -> None:
        music = self.music
        struck = music.sender.played(report)
        for note in struck:
            self.palate.lately.sounded(note, music.piece, self.now)
            if isinstance(origin := note.event[5], Trace):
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
        for port, problem in music.wired.problems.items():
            if port in (plan.output, plan.input, "link", "midi") or port in music.wired.ambiguous:
                self.is_over, self.problem = not plan.soundcheck, problem
        if not self.is_over:
            self.running.announce()
            waits = wire.VIRTUAL in music.wired.outputs
            self._play_at = self.now + waits * _PATCHING_SECONDS

    def change_port(self, plan: Plan, port: str) -> None:
        """Go by a plan with another `port`, unless that is not there."""
        self._trial = plan, port
        self.music.try_out(plan)

    def _judge_trial(self, wired: wire.Wired) -> None:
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
        self._log.write(self.music.stand.current, self.music.beats.beat_at(self.now))
        self._log.keep(
            bars,
            self.music.reached,
            lambda path: self.around.tell(f"kept the last {bars} bars in {path}"),
        )

    def quit(self, after: float = 0.0) -> None:
        self._quit_at = min(self._quit_at, self.now + after)

    def close(self, now: float) -> None:
        """Release every note, and finish the take."""
        music, self.now = self.music, now
        music.reach(music.beats.beat_at(now))
        music.port.close()
        for report in last_words(music.port):
            if isinstance(report, wire.Played):
                self._played(report)
        self.remote.close()
        self.running.end_run()
        self.running.tell_of_moves()
        self._log.close()
        self.palate.close()
        music.commissioner.close()
        self.duet.close(music.plan.save_style if music.has_started else None)
        self.around.writing.close()
        self.guarded(self.around.writing.finish)
        if music.plan.soundcheck and music.wired.problems:
            self.problem = f"missing: {', '.join(music.wired.problems)}"
