"""Harmonizes a work's melody in four parts, with the lower voices in the player's own timing."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from fractions import Fraction

from perform.models.analysis.quantize import work_on_grid
from perform.models.harmony.harmonizer import Harmonizer
from perform.music.beat import Exact
from perform.music.notes import Figure, FigureNote, Note
from perform.music.work import ScoreBars, Work
from perform.progress import Progress

_BREADTH = 48
_FINEST = 960  # parts of a beat, for the times that fall between a player's notes


def in_four_parts(
    harmonizer: Harmonizer, seed: int, melody: Work, progress: Progress | None = None
) -> list[tuple[FigureNote, ...]]:
    """Return the melody as it is, then alto, tenor and bass."""
    on_grid = work_on_grid(melody)
    quantized, played = _figure_notes(on_grid.notes), _figure_notes(melody.notes)
    parts = harmonizer.harmonize(
        seed,
        Figure(quantized, max(note.beat + note.length for note in quantized)),
        melody.key,
        melody.meter,
        fermatas={note.beat for note in melody.fermatas},
        bars=ScoreBars.of(on_grid),
        picardy=True,
        breadth=_BREADTH,
        progress=progress,
    )
    if quantized == played:
        return [played, *parts]
    rubato = _Rubato(quantized, played)
    return [played, *map(rubato.applied_to, parts)]


def _figure_notes(notes: Iterable[Note]) -> tuple[FigureNote, ...]:
    return tuple(FigureNote(*note[:4]) for note in notes)


class _Rubato:
    """A map from the beats of the grid to the beats at which they were played."""

    def __init__(self, quantized: Sequence[FigureNote], played: Sequence[FigureNote]) -> None:
        times = {
            on_grid.beat + on_grid.length: note.beat + note.length
            for on_grid, note in zip(quantized, played, strict=True)
        } | {on_grid.beat: note.beat for on_grid, note in zip(quantized, played, strict=True)}
        self._quantized = sorted(times)
        self._played = [times[beat] for beat in self._quantized]
        for index in reversed(range(len(times) - 1)):  # a late release must not turn time back
            self._played[index] = min(self._played[index : index + 2])

    def applied_to(self, part: Iterable[FigureNote]) -> tuple[FigureNote, ...]:
        """Return the part in the player's timing, without notes that shrink to nothing."""
        spans = ((note, self._at(note.beat), self._at(note.beat + note.length)) for note in part)
        return tuple(
            note._replace(beat=start, length=end - start)
            for note, start, end in spans
            if end > start
        )

    def _at(self, beat: Exact) -> Exact:
        index = bisect_right(self._quantized, beat) - 1
        if self._quantized[index] == beat:
            return self._played[index]
        before, after = self._quantized[index : index + 2]
        start, end = self._played[index : index + 2]
        since = (end - start) * Fraction(beat - before, after - before)
        return start + Fraction(int(since * _FINEST), _FINEST)
