"""Starting, stopping and ending, and going from one piece of the set to another."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from perform.api.piece import Piece, Settings
from perform.live.port import wire

if TYPE_CHECKING:
    from perform.live.conductor.conductor import Conductor

_RINGING_SECONDS = 1.0


class RunningOrder:
    def __init__(self, conductor: "Conductor") -> None:
        self.is_ending = False
        self.is_cued = False
        """Whether it is to play as soon as its models are ready."""
        self._conductor = conductor
        self._music, self._programme = conductor.music, conductor.programme
        self._once_stopped: Callable[[], object] | None = None
        self._patch_values: dict[str, float | str] = {}

    @property
    def is_stopping(self) -> bool:
        return self._once_stopped is not None

    def open(self, place: int, piece: Piece, settings: Settings) -> None:
        moves, own = piece.opening(settings)
        self._programme.opened(place, piece)
        self._music.commissioner.prepare(piece)
        self._music.open(piece, piece.choose_seed(self._music.plan.seed), moves)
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
            self._conductor.quit(after=_RINGING_SECONDS * (wire.SYNTH in music.wired.outputs))
