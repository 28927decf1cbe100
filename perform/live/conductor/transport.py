"""Starting, stopping and ending, and going from one piece of the set to another."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, inf
from typing import TYPE_CHECKING

from perform.derive.timeline import Move, TimelineEvent
from perform.errors import PerformError
from perform.files.take.format import read_steering
from perform.files.take.lines import rows_of
from perform.files.take.state import PieceState
from perform.language.knobs import checked_value, edition
from perform.live.port import protocol
from perform.live.recording.journal import Checkpoint
from perform.music.beat import nearest_tick
from perform.piece.piece import KnobSettings, Piece

if TYPE_CHECKING:
    from perform.live.conductor.conductor import Conductor

_RINGING_SECONDS = 1.0
_CATCHING_UP_SECONDS = 0.1


def _holds(move: Move, piece: Piece) -> bool:
    """Whether the text that a move was made on is still there, and allows its value."""
    try:
        checked_value(piece.grammar, move.name, str(move.value))
    except PerformError:
        return False
    return move.edition == edition(piece.grammar, move.name)


class TransportControl:
    def __init__(self, conductor: "Conductor", left: dict[str, PieceState]) -> None:
        self.play_at = inf
        self.is_ending = False
        self.is_cued = False
        """Whether it is to play as soon as its models are ready."""
        self._conductor = conductor
        self._music, self._programme = conductor.music, conductor.programme
        self._once_stopped: Callable[[], object] | None = None
        self._left = left
        self._patch_values: dict[str, float | str] = {}

    @property
    def is_stopping(self) -> bool:
        return self._once_stopped is not None

    @property
    def plays(self) -> bool:
        """Whether it is playing, or is about to be."""
        return self._music.is_playing or self.is_cued or self.play_at < inf

    def pieces(self) -> dict[str, PieceState]:
        """The seed and the moves of each piece that has been played, this one included."""
        music = self._music
        standing = music.desk.standing(music.stand.frontier)
        moves = [move for move in standing if move not in self._patch_moves]
        return self._left | {self._programme.current: PieceState(music.latest[1], moves)}

    def open(
        self, place: int, piece: Piece, settings: KnobSettings, seed: int | None = None
    ) -> None:
        """A piece that was left comes back with its seed and its moves, but for those given."""
        moves, own = piece.opening(settings)
        self._patch_moves = piece.opening({})[0]
        self._programme.opened(place, piece)
        if left := self._left.pop(self._programme.current, None):
            seed = left.seed if seed is None else seed
            moves += (
                move for move in left.moves if _holds(move, piece) and move.name not in settings
            )
        seed = piece.choose_seed(self._music.plan.seed if seed is None else seed)
        self._music.model_client.prepare(piece)
        self._music.open(piece, seed, moves)
        self._conductor.commands.scene, self._patch_values = None, piece.patch.values
        self.follow_piece()
        for name, value in own.items():
            self._conductor.guarded(partial(self._conductor.commands.set, name, value))

    def follow_piece(self) -> None:
        """Take up whatever is new in the patch."""
        conductor, before = self._conductor, self._patch_values
        values = self._patch_values = self._music.piece.patch.values
        conductor.duet.follow_piece()
        conductor.remote.follow_piece()
        conductor.palate.follow_piece()
        for name in values:
            if values[name] != before.get(name):
                conductor.commands.set(name, values[name])

    def announce(self) -> None:
        music = self._music
        if not music.plan.soundcheck:
            self._conductor.around.tell(
                f"{music.piece.heading.title}, seed {music.stand.current.seed}"
            )
        for warning in music.piece.warnings:
            self._conductor.around.warn(warning)

    def play(self) -> None:
        if self.is_stopping:
            self.is_cued = True
        else:
            self.is_cued = True
            self._conductor.tick()

    def start_if_ready(self) -> None:
        if self.is_cued and self._music.is_ready and not self.is_stopping:
            self.is_cued = False
            self._music.play()

    def pause(self) -> None:
        self.is_cued, self.play_at = False, inf
        self._music.pause()

    def stop(self, then_play: bool = False, beat: float = 0.0) -> None:
        """Go back to `beat`, or on to the piece that is cued."""

        def rewind() -> None:
            if self._programme.cued:
                self._take_cue(*self._programme.cued)
            else:
                self.jump(beat)

        self.is_cued, self.play_at = then_play, inf
        self._music.reach(self._music.beats.beat_at(self._conductor.now))
        # What the port has sent must all be in the take before another run is opened.
        if not self.is_stopping:
            self._music.stop(beat)
        self._once_stopped = rewind

    def go_on(self, last: Checkpoint, steering: bytes) -> None:
        """Come in on a beat, where the conductor that has died would have been by then.

        `steering` has its moves. Made from beat 0 instead, they could lead somewhere else.
        """
        start = nearest_tick(last.first_barline)
        events = (read_steering(row) for _, row in rows_of(steering.splitlines()))
        earlier = [event._replace(at=max(0, event.at - start)) for event in events]
        music, at = self._music, self._conductor.now
        beats = last.beats._replace(beat=last.beats.beat - last.first_barline)
        entry, delay = max(0, beats.beat), music.wired.lead + protocol.START_SECONDS
        if beats.running:
            entry = max(0, ceil(beats.beat_at(at + delay + _CATCHING_UP_SECONDS)))
            at = beats.time + (entry - beats.beat) * 60 / beats.tempo - delay
        music.order(protocol.Panic())  # in case its port process has gone too
        music.stop(entry)
        self._once_stopped = partial(self.jump, entry, earlier)
        if last.plays:
            self.play_at, music.joins = at, beats if beats.running else None

    def stopped(self) -> None:
        then, self._once_stopped = self._once_stopped, None
        if then:
            then()
            if self.is_cued:
                self.play()

    def jump(self, beat: float, earlier: Sequence[TimelineEvent] = ()) -> None:
        self.end_run()
        self._music.jump(beat, earlier)

    def end_run(self) -> None:
        self.is_ending = False
        self._conductor.auditions.forget()
        self._conductor.palate.lately.forget()
        self._conductor.duet.end_run(self._music.reached, self._conductor.now)
        self._music.finish_run()
        self._conductor.hurry()

    def end(self) -> None:
        self.is_ending = True
        if self._music.beats.running:
            self._music.end_at_barline(self._conductor.now)
        else:
            self.finished()

    def go_to(self, place: int, plays: bool = True) -> None:
        def change() -> None:
            if self._music.beats.running:
                self._music.end_at_barline(self._conductor.now)
            else:
                self.stop(then_play=plays)

        self._programme.cue(place, change)

    def _take_cue(self, place: int, piece: Piece) -> None:
        self.end_run()
        self._left = self.pieces()
        self._conductor.guarded(lambda: self.open(place, piece, {}))
        self.announce()

    def finished(self) -> None:
        programme, music = self._programme, self._music
        if programme.cued:
            self.stop(then_play=True)
        elif programme.place + 1 < len(programme.set_list) and not music.plan.soundcheck:
            # After `end`, the next piece waits for `play`; after the music's own end, it follows.
            plays = not self.is_ending
            self.stop()
            self.go_to(programme.place + 1, plays)
        elif music.plan.watched:
            self.stop()
        else:
            self._conductor.quit(after=_RINGING_SECONDS * (protocol.SYNTH in music.wired.outputs))
