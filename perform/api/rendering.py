"""Renders a piece to notes or to a file."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from perform.api.piece import Piece, PieceLike, Settings, load
from perform.api.writing import Destination, write
from perform.derive.derivation import Derivation
from perform.derive.size import size_of
from perform.derive.timeline import Timeline
from perform.derive.whole import passages
from perform.music.beat import to_beats
from perform.music.memo import Memo
from perform.music.score import Heading, Note, Passage


class Rendering:
    """What one seed gave. `remarks` say what the user should know, such as that it was cut."""

    def __init__(
        self,
        heading: Heading,
        seed: int,
        derive: Callable[[Callable[[str], object]], Iterable[Passage]],
        inputs: tuple[Path, ...],
    ) -> None:
        self.heading = heading
        self.seed = seed
        self.remarks: list[str] = []
        self._derive = derive
        self._inputs = inputs

    def passages(self) -> Iterator[Passage]:
        """The music in the engine's own form. It is derived anew each time, and never kept."""
        self.remarks.clear()
        yield from self._derive(self.remarks.append)

    @cached_property
    def notes(self) -> list[Note]:
        """Every note, in time order, as written: swing acts only on MIDI and sound."""
        voices, beats = self.heading.voices, Memo(to_beats)
        return [
            Note(beats[start], beats[length], pitch, velocity, *voices[voice][:2], origin.rule)
            for passage in self.passages()
            for start, voice, pitch, length, velocity, origin, _ in passage.events
        ]

    def write(self, out: Destination, soundfont: Path | None = None) -> None:
        """Write a ``.mid``, ``.wav`` or ``.jsonl`` file, whole or not at all."""
        write(out, self.heading, self.passages(), self._inputs, soundfont)


def render(
    piece: PieceLike,
    out: Destination | None = None,
    *,
    bars: int | None = None,
    seed: int | None = None,
    settings: Settings | None = None,
    soundfont: Path | None = None,
) -> Rendering:
    """Give what the same seed would have played, and write it to `out` if there is one.

    Without `bars`, an endless piece stops at 64 bars, and one that ends is never cut.
    """
    rendering = _of_piece(load(piece), bars, seed, settings or {})
    if out is None:
        _ = rendering.notes  # so that a fault is raised here
    else:
        rendering.write(out, soundfont)
    return rendering


def _of_piece(piece: Piece, bars: int | None, seed: int | None, settings: Settings) -> Rendering:
    grammar, chosen, moves = piece.grammar, piece.choose_seed(seed), piece.opening_moves(settings)

    def derive(remark: Callable[[str], object]) -> Iterator[Passage]:
        derivation = Derivation(grammar, chosen, Timeline([*moves]), motifs=piece.motifs)
        values = {move.name: move.value for move in moves}
        return passages(derivation, bars, lambda: size_of(grammar, values), remark)

    return Rendering(grammar.heading, chosen, derive, piece.files)
