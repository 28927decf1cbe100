"""The conductor: builds the parts, hands them commands and port reports, and runs the tick."""

from collections.abc import Callable
from functools import partial

from perform.files.take.state import read_state
from perform.live.conductor.audition import Auditions
from perform.live.conductor.clock import ConductorClock
from perform.live.conductor.controls.commands import Commands
from perform.live.conductor.controls.controllers import Controllers
from perform.live.conductor.controls.midi_learn import MidiLearn
from perform.live.conductor.controls.port_trial import PortTrial
from perform.live.conductor.controls.remote import Remote
from perform.live.conductor.live_edits import LiveEdits
from perform.live.conductor.playback import BUSY_SECONDS, Playback
from perform.live.conductor.played_notes import PlayedNotes
from perform.live.conductor.player_input import PlayerInput
from perform.live.conductor.services import ErrorGuard, Services
from perform.live.conductor.set_list import SetList
from perform.live.conductor.settings import LiveSettings
from perform.live.conductor.state import resume
from perform.live.conductor.state.journal_writer import JournalWriter
from perform.live.conductor.state.port_recovery import PortRecovery
from perform.live.conductor.state.snapshots import Snapshots
from perform.live.conductor.take_log import TakeLog
from perform.live.conductor.taste_marks import TasteMarks
from perform.live.conductor.tempo_following import NO_INPUT, TempoFollowing
from perform.live.conductor.transport import TransportControl
from perform.live.ipc.pipe import PipeClosedError
from perform.live.ipc.worker import close_and_drain
from perform.live.messages import Command, Do, Plan
from perform.live.port import protocol
from perform.live.recording.journal import AllSaved, Journal


class Conductor:
    """A running performance, with the time and all that is outside it passed in.

    Give it commands with `obey`, and call `run` after them and at each `deadline`.
    With a `journal`, it takes the place of a conductor that has died, and goes on from there.
    Each part is handed only parts that were built before it, and never the conductor.
    """

    def __init__(
        self, plan: Plan, services: Services, now: float, journal: Journal | None = None
    ) -> None:
        self._crashed_at = last = journal and journal.checkpoint
        if last:  # what the plan gave at the start is in the journal, as it now stands
            plan = plan._replace(output=last.output, input=last.input, settings=None)
        earlier = journal.latest if journal else resume.read_resumed(plan)
        state = read_state(earlier.state) if earlier.state else None
        self._steering = bytes(journal.steering) if journal else b""
        self._resumed = resume.in_words(earlier, state) if state else ""
        self.is_over = self._has_begun = False
        self.problem: str | None = None
        self._once_wired: Callable[[], object] | None = self._begin
        self._early: list[Command] = []  # these wait until it stands where the last one stood

        self.services = services
        self._clock = clock = ConductorClock(now)
        self._guard = guard = ErrorGuard(clock, services)
        set_list = SetList(plan, services, state, journal.texts if journal else None)
        opening = set_list.open_first(plan.settings or {}, None if journal else plan.seed)
        self.log = log = TakeLog(
            services, journal or Journal(bool(plan.record)), logs=not plan.soundcheck
        )
        self.playback = playback = Playback(plan, clock, services, log, opening)
        self._player_input = player_input = PlayerInput(clock, services, log, playback)
        self.edits = edits = LiveEdits(clock, services, playback, set_list)
        self._following = following = TempoFollowing(clock, services, playback)
        self.settings = settings = LiveSettings(services, playback, player_input, following)
        auditions = Auditions(clock, playback)
        taste_marks = TasteMarks(clock, services, log, playback, player_input)
        self._played = PlayedNotes(services, playback, taste_marks)
        self._recovery = PortRecovery(clock, services, playback, player_input, self._played)
        self._trial = PortTrial(playback, player_input)
        self._midi_learn = MidiLearn(services, playback, set_list)
        self._controllers = Controllers(playback, player_input, settings, self._midi_learn)
        self.remote = Remote(clock, services, playback)
        followers = (player_input, self._controllers, self.remote, taste_marks, settings)
        self.transport = transport = TransportControl(
            clock,
            services,
            playback,
            player_input,
            set_list,
            edits,
            settings,
            guard,
            auditions,
            taste_marks,
            followers,
            following,
        )
        self._snapshots = Snapshots(
            services, playback, player_input, set_list, edits, settings, auditions, transport
        )
        self._journal_writer = JournalWriter(
            clock, services, guard, log, playback, player_input, set_list, settings, transport
        )
        self.commands = Commands(
            clock,
            services,
            playback,
            player_input,
            set_list,
            edits,
            settings,
            taste_marks,
            self._midi_learn,
            self._trial,
            transport,
            self._journal_writer,
        )

        transport.apply_patch(opening)
        if state:
            resume.restore_learning(earlier, guard, player_input, taste_marks)
        if state and set_list.current == state.current:
            resume.restore_controls(state, guard, playback, player_input, settings, not journal)
        if not journal:
            log.add_earlier(earlier)
        for piece in set_list.pieces:
            playback.model_client.prepare(piece)

    def obey(self, command: Command, now: float) -> None:
        """Carry out a command from the client. An error in it is reported, never raised."""
        self._clock.set(now)
        if self._crashed_at and not self._has_begun and (self._early or command != Do("quit")):
            self._early.append(command)
            return
        self._guard.forget()  # whoever asks gets an answer
        self._step(lambda: self.commands.obey(command))
        self._journal_writer.count_command()
        if self.playback.plan.watched:
            self._clock.hurry()  # so that the screen shows it at once

    def run(self, now: float) -> None:
        """Handle all that has arrived from ports, jobs and workers, and do what is due."""
        clock, guard = self._clock, self._guard
        clock.set(now)
        for report in self._port_reports():
            self._journal_writer.count_port_report()
            self._step(partial(self._dispatch, report))
        guard(self.services.reading.finish)
        guard(self.services.writing.finish)
        guard(self._following.run)
        guard(self._player_input.run)
        guard(self.playback.collect_models)
        for _ in range(self.remote.messages_due):
            self._step(lambda: self.remote.read_next(self.commands.obey))
        guard(self.remote.send_notes)
        self._step(self.transport.play_if_due)
        if now >= clock.next_tick:
            guard(self._tick)
            is_busy = self._player_input.is_catching_up
            clock.tick_after(BUSY_SECONDS if is_busy else self.playback.seconds_to_next_tick())
        if self._has_begun and self._journal_writer.is_due:
            guard(self._journal_writer.write)
        self.is_over |= now >= clock.quit_at

    @property
    def is_behind(self) -> bool:
        """Whether deriving has yet to catch up, which makes this a bad time for other work."""
        return self.playback.handover.is_behind

    def deadline(self) -> float:
        """Return the time at which `run` next has something to do."""
        waits = (self.remote.deadline(), self._player_input.deadline(), self.transport.play_at)
        return min(self._clock.next_tick, self._clock.quit_at, self._following.deadline(), *waits)

    def _step(self, work: Callable[[], object]) -> None:
        """Do something that may press play. If it did, tick before anything else can happen."""
        self._guard(work)
        if self.transport.take_tick_request():
            self._guard(self._tick)

    def _tick(self) -> None:
        """Derive and queue the music that is coming, and update the screen."""
        transport = self.transport
        if not transport.is_stopping:
            self._guard(self._controllers.follow_player, self._clock.now)
            transport.end_audition_if_over()
            self.edits.poll()
            if self.playback.tick():
                transport.follow_piece()
            transport.start_if_ready(is_learning=self._midi_learn.target is not None)
            self._guard(self._player_input.follow_band)
        is_placed = not self._crashed_at or (self._has_begun and not transport.is_stopping)
        if self.playback.plan.watched and is_placed:
            self._snapshots.report(self._midi_learn.target)

    def _port_reports(self) -> list[protocol.PortReport]:
        try:
            return self.playback.port.receive()
        except PipeClosedError:
            if self._has_begun or self._crashed_at:
                self._guard(self._replace_port)
            else:
                self.is_over, self.problem = True, "the port process has stopped unexpectedly"
            return []

    def _replace_port(self) -> None:
        if self._recovery.replace():
            self._journal_writer.note_new_port()
            self._once_wired = self._rejoin

    def _rejoin(self) -> None:
        self._recovery.silence()
        self.playback.rejoin(self.transport.is_stopping)
        self._following.lose_port()
        if not self._has_begun:
            self._begin()

    def _dispatch(self, report: protocol.PortReport) -> None:
        match report:
            case protocol.Played():
                self._recovery.note_report()
                self._played.handle(report)
            case protocol.BeatMap():
                self.playback.follow(report)
                self._player_input.follow(report)
                self._following.follow(report, self.transport.is_stopping)
                self._journal_writer.note_change()
                self._clock.hurry()
            case protocol.InputMessage():
                if not self._controllers.handle(report, self.commands.obey):
                    self._following.hear(report)
                    self._player_input.hear(report)
            case protocol.Notice(text):
                self.services.warn(text)
            case protocol.Wired():
                new_problems = self.playback.note_wired(report)
                if then := self._once_wired:
                    self._once_wired = None
                    then()
                self._trial.judge(report)
                if not self.is_over:
                    for problem in new_problems:
                        self.services.warn(problem)
            case protocol.Moved(_, beat, epoch):
                self.transport.moved(beat, epoch)
            case protocol.Stopped():
                self.transport.stopped()
            case protocol.Finished(beat):
                self.playback.reach(beat)
                self.transport.finished()

    def _begin(self) -> None:
        """Start the performance, once the port process has first said which ports it has."""
        plan = self.playback.plan
        if self._crashed_at:
            self.transport.recover(self._crashed_at, self._steering)
            self._has_begun = True
            for command in self._early:
                self.obey(command, self._clock.now)
            return
        if problem := self.playback.fatal_port_problem():
            self.is_over, self.problem = not plan.soundcheck, problem
        elif self._following.lacks_input:
            self.is_over, self.problem = True, NO_INPUT
        if not self.is_over:
            self.transport.begin()
            if plan.resume:
                self.services.tell(f"going on from {plan.resume}, with {self._resumed}")
            self._has_begun = True
            self.log.mark_urgent()

    def close(self, now: float) -> None:
        """Release every note, stop the other processes, and write all that has been made."""
        playback = self.playback
        self._clock.set(now)
        playback.reach(playback.beat)
        for report in close_and_drain(playback.port):
            if isinstance(report, protocol.Played | protocol.InputMessage):
                self._step(partial(self._dispatch, report))
        self.remote.close()
        playback.model_client.close()
        if self._has_begun:
            self._guard(self._recovery.silence_on_leaving)
            self._player_input.finish()
            self.transport.end_run()
            self._journal_writer.write()
        self._player_input.close()
        if playback.plan.soundcheck:
            missing = ", ".join(playback.wired.problems)
            self.problem = f"missing: {missing}" if missing else self.problem
        elif self._has_begun:
            self.problem = self.log.close(playback.plan, self._guard)
        if self._has_begun:
            self.services.report(AllSaved())
