"""The conductor, with time and all that is outside it passed in."""

import traceback
from collections.abc import Callable
from math import inf

from perform.api.piece import Piece
from perform.derive.trace import Trace
from perform.errors import PerformError
from perform.live.conductor.audition import Auditions
from perform.live.conductor.commands import Commands
from perform.live.conductor.duet import Duet
from perform.live.conductor.music import Music
from perform.live.conductor.programme import Programme
from perform.live.conductor.remote import Remote
from perform.live.conductor.snapshots import snapshot
from perform.live.conductor.surroundings import Surroundings, last_words
from perform.live.conductor.take_log import WRITE_SECONDS, TakeLog
from perform.live.messages import Command, Plan, Snapshot, Sounds
from perform.live.pipes import PipeClosedError
from perform.live.port import wire

_PATCHING_SECONDS = 0.5  # for somebody to connect to a port that we have only just made
_RINGING_SECONDS = 1.0
_MOST_PORT_RESTARTS = 5


class Conductor:
    """Give it commands with `obey`, and call `run` after them and at each `deadline`."""

    def __init__(self, plan: Plan, around: Surroundings, now: float) -> None:
        self.around = around
        self.is_over = self.is_ending = False
        self.problem: str | None = None
        self.programme = Programme(plan, around)
        self._log = TakeLog(around, logs=not plan.soundcheck)
        self.duet = Duet(around, self._log)
        self.music = self.duet.music = Music(plan, around, self._log, self.duet.partner)
        self.commands = Commands(self)
        self.auditions = Auditions(self)
        self._remote = Remote(self)
        self._now = self._next_tick = self._next_write = now
        self._play_at = self._quit_at = inf
        self._once_wired: Callable[[], object] | None = self._check_ports
        self._once_stopped: Callable[[], object] | None = None
        self._shown: Snapshot | None = None
        self._complaints: dict[str, float] = {}
        self._announced: set[str] = set()
        self._port_restarts = 0
        self._patch_values: dict[str, float | str] = {}
        self._open(0, self.programme.first, plan)

    def _open(self, place: int, piece: Piece, plan: Plan) -> None:
        """The plan's settings are for the first piece, and its seed for all."""
        seed = piece.choose_seed(self.music.plan.seed)
        moves, own = piece.opening(plan.settings or {})
        self.programme.opened(place, piece)
        self.music.open(piece, seed, moves)
        self.commands.scene, self.is_ending, self._patch_values = None, False, piece.patch.values
        self._follow_piece()
        for name, value in own.items():
            self.commands.set(name, value)

    def _follow_piece(self) -> None:
        values, before = self.music.piece.patch.values, self._patch_values
        self._patch_values = values
        self.duet.follow_piece()
        self._remote.follow_piece()
        for name in values:
            if values[name] != before.get(name):
                self.commands.set(name, values[name])

    def obey(self, command: Command, now: float) -> None:
        self._now = now
        self._guarded(lambda: self.commands.obey(command, now))
        if self.music.plan.watched:
            self._next_tick = now  # so that the screen shows it at once

    def run(self, now: float) -> None:
        self._now = now
        guarded, music = self._guarded, self.music
        for report in self._reports():
            guarded(lambda: self._hear(report))  # noqa: B023
        guarded(self.around.reading.finish)
        guarded(self.around.writing.finish)
        guarded(lambda: self.duet.run(now))
        self._remote.run(now, guarded)
        if now >= self._play_at:
            self._play_at = inf
            self.play(now)
        if now >= self._next_tick:
            guarded(self._tick)
            self._next_tick = now + music.seconds_to_next_tick(now)
        self.is_over |= now >= self._quit_at

    def deadline(self) -> float:
        now = self._now
        waits = (self._remote.deadline(now), self.duet.partner.deadline(now))
        return min(self._next_tick, self._play_at, self._quit_at, *waits)

    def _tick(self) -> None:
        music, now = self.music, self._now
        if self._once_stopped is None:
            self._guarded(lambda: self._remote.measure(now))
            self.auditions.look(now)
            self.programme.look(music, now)
            if music.tick(now):
                self._follow_piece()
            if music.stand.is_awaiting and not music.has_started:
                # Nothing is sounding, so a save need not wait for a barline.
                beat = music.beats.beat
                self._after_stopping(lambda: self._jump(beat), beat)
        if now >= self._next_write:
            self._next_write = now + WRITE_SECONDS
            self._log.write(music.stand.current, music.beats.beat_at(now))
        if music.plan.watched and (shown := snapshot(self, now)) != self._shown:
            self._shown = shown
            self.around.report(shown)

    def _guarded(self, work: Callable[[], object]) -> None:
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
                text: at for text, at in self._complaints.items() if at > self._now - 2
            }
            if said not in self._complaints and len(self._complaints) < 10:
                self.around.warn(said)
                self._complaints[said] = self._now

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
                self._once_wired = lambda: self.music.rejoin(self._now)
            return []

    def _hear(self, report: wire.Report) -> None:
        music, now = self.music, self._now
        match report:
            case wire.Played():
                self._played(report)
            case wire.BeatMap():
                music.follow(report, now)
                self._next_tick = now
            case wire.Heard():
                if not self._remote.takes(report, now):
                    self.duet.hear(report)
            case wire.Notice(text):
                self.around.warn(text)
            case wire.Wired():
                known, music.wired = music.wired.problems, report
                if then := self._once_wired:
                    self._once_wired = None
                    then()
                for port, problem in report.problems.items():
                    if port not in known and not self.is_over:
                        self.around.warn(problem)
            case wire.Moved(_, beat, epoch) if epoch != music.sender.epoch:
                music.sender.epoch = epoch
                self._jump(beat)
            case wire.Stopped():
                then, self._once_stopped = self._once_stopped, None
                if then:
                    then()
            case wire.Finished(beat):
                music.reach(beat)
                self._finished()

    def _played(self, report: wire.Played) -> None:
        music = self.music
        struck = music.sender.played(report)
        for note in struck:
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
            self._announce()
            waits = wire.VIRTUAL in music.wired.outputs
            self._play_at = self._now + waits * _PATCHING_SECONDS

    def _announce(self) -> None:
        music = self.music
        if not music.plan.soundcheck:
            self.around.tell(f"{music.piece.heading.title}, seed {music.stand.current.seed}")
        if music.rig.wiring.clock_source == "midi":
            self.around.tell("waiting for the MIDI clock to start")

    def play(self, now: float) -> None:
        if self._once_stopped is None:
            self._tick()
            self.music.play()
        else:
            self.stop(now, then_play=True)

    def stop(self, now: float, then_play: bool) -> None:
        def rewind() -> None:
            self._jump(0)
            if then_play:
                self.play(self._now)

        self.music.reach(self.music.beats.beat_at(now))
        self._after_stopping((lambda: self._take_cue(then_play)) if self.programme.cued else rewind)

    def _after_stopping(self, then: Callable[[], object], beat: float = 0.0) -> None:
        """What the port has sent must all be in the take before another run is opened."""
        if self._once_stopped is None:
            self.music.order(wire.Stop(beat))
        self._once_stopped = then

    def _end_run(self) -> None:
        self.auditions.forget()
        self.duet.end_run(self.music.reached)
        self.music.finish_run()
        self.is_ending, self._next_tick = False, self._now

    def _jump(self, beat: float) -> None:
        self._end_run()
        self.music.jump(beat)

    def end(self, now: float) -> None:
        self.is_ending = True
        if self.music.beats.running:
            self.music.end_at_barline(now)
        else:
            self._finished()

    def go_to(self, place: int, plays: bool = True) -> None:
        def change() -> None:
            if self.music.beats.running:
                self.music.end_at_barline(self._now)
            else:
                self._after_stopping(lambda: self._take_cue(plays))

        self.programme.cue(place, change)

    def _take_cue(self, plays: bool) -> None:
        assert self.programme.cued
        place, piece = self.programme.cued
        self._end_run()
        self._guarded(lambda: self._open(place, piece, Plan()))
        self._announce()
        if plays:
            self.play(self._now)

    def _finished(self) -> None:
        programme, music = self.programme, self.music
        if programme.cued:
            self._after_stopping(lambda: self._take_cue(True))
        elif programme.place + 1 < len(programme.set_list) and not music.plan.soundcheck:
            # After `end`, the next piece waits for `play`; after the music's own end, it follows.
            plays = not self.is_ending
            self.stop(self._now, then_play=False)
            self.go_to(programme.place + 1, plays)
        elif music.plan.watched:
            self.stop(self._now, then_play=False)
        else:
            self._quit_at = self._now + _RINGING_SECONDS * (wire.SYNTH in music.wired.outputs)

    def replan(self, plan: Plan) -> None:
        self.music.plan = plan
        self.music.rewire()
        self.duet.follow_piece()

    def keep(self, bars: int) -> None:
        self._log.write(self.music.stand.current, self.music.beats.beat_at(self._now))
        self._log.keep(
            bars,
            self.music.reached,
            lambda path: self.around.tell(f"kept the last {bars} bars in {path}"),
        )

    def quit(self) -> None:
        self.is_over = True

    def close(self, now: float) -> None:
        """Release every note, and finish the take."""
        music, self._now = self.music, now
        music.reach(music.beats.beat_at(now))
        music.port.close()
        for report in last_words(music.port):
            if isinstance(report, wire.Played):
                self._played(report)
        self._remote.close()
        self._end_run()
        self._log.close()
        self.duet.close(music.plan.save_style if music.has_started else None)
        self.around.writing.close()
        self._guarded(self.around.writing.finish)
        if music.plan.soundcheck and music.wired.problems:
            self.problem = f"missing: {', '.join(music.wired.problems)}"
