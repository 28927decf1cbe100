"""Starting, stopping and ending, and going from one piece of the set to another."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from perform.api.piece import Piece, Settings
from perform.derive.timeline import Move
from perform.language.edits import unsaved_moves
from perform.live.port import wire

if TYPE_CHECKING:
    from perform.live.conductor.conductor import Conductor

_RINGING_SECONDS = 1.0


class _Left(NamedTuple):
    seed: int
    moves: list[Move]


class RunningOrder:
    def __init__(self, conductor: "Conductor") -> None:
        self.is_ending = False
        self.is_cued = False
        """Whether it is to play as soon as its models are ready."""
        self._conductor = conductor
        self._music, self._programme = conductor.music, conductor.programme
        self._once_stopped: Callable[[], object] | None = None
        self._left: dict[Path, _Left] = {}
        self._path: Path | None = None
        self._patch_values: dict[str, float | str] = {}

    @property
    def is_stopping(self) -> bool:
        return self._once_stopped is not None

    def open(self, place: int, piece: Piece, settings: Settings) -> None:
        """A piece that was left comes back with its seed and its moves."""
        moves, own = piece.opening(settings)
        self._opening, self._path = moves, piece.patch.path or piece.path
        seed = piece.choose_seed(self._music.plan.seed)
        if self._path and (left := self._left.pop(self._path, None)):
            seed, moves = left.seed, [*moves, *left.moves]
        self._programme.opened(place, piece)
        self._music.commissioner.prepare(piece)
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

    def play(self) -> None:
        if self.is_stopping:
            self.stop(then_play=True)
        else:
            self.is_cued = True
            self._conductor.tick()

    def start_if_ready(self) -> None:
        if self.is_cued and self._music.is_ready:
            self.is_cued = False
            self._music.play()

    def pause(self) -> None:
        self.is_cued = False
        self._music.order(wire.Pause())

    def stop(self, then_play: bool = False, beat: float = 0.0) -> None:
        """Go back to `beat`, or on to the piece that is cued."""

        def rewind() -> None:
            if self._programme.cued:
                self._take_cue(*self._programme.cued)
            else:
                self.jump(beat)
            if then_play:
                self.play()

        self.is_cued = False
        self._music.reach(self._music.beats.beat_at(self._conductor.now))
        # What the port has sent must all be in the take before another run is opened.
        if not self.is_stopping:
            self._music.order(wire.Stop(beat))
        self._once_stopped = rewind

    def stopped(self) -> None:
        then, self._once_stopped = self._once_stopped, None
        if then:
            then()

    def jump(self, beat: float) -> None:
        self.end_run()
        self._music.jump(beat)

    def end_run(self) -> None:
        self.is_ending = False
        self._conductor.auditions.forget()
        self._conductor.palate.lately.forget()
        self._conductor.duet.end_run(self._music.reached)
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
        music = self._music
        if self._path:
            moves = music.desk.standing(music.stand.frontier)
            made = [move for move in moves if move not in self._opening]
            self._left[self._path] = _Left(music.latest[1], made)
        self._conductor.guarded(lambda: self.open(place, piece, {}))
        self.announce()

    def tell_of_moves(self) -> None:
        """On leaving: those made in earlier pieces, which no file holds."""
        for path, (_, moves) in self._left.items():
            if values := {move.name: move.value for move in moves if move.value is not None}:
                self._conductor.around.tell(f"{path.name}: {unsaved_moves(values)}")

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
            self._conductor.quit(after=_RINGING_SECONDS * (wire.SYNTH in music.wired.outputs))
