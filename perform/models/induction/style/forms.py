"""Finds the form of a tune: its bars in twos and fours, its echoes (repeats) and its cadences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from perform.models.induction.style.bars import BarredTune
from perform.models.induction.style.cells import Cell, joined
from perform.models.induction.style.changes import SAME, CellChange, CellIndex

_PHRASE = 4  # units
_MEMORY = 64  # units; anything repeated from further back is drawn afresh
_DISTINCTIVE = 7  # notes


class Role(IntEnum):
    """The function of a cell in its tune. A later role asks more of whatever replaces the cell."""

    BAR = 0
    OPENING = 1
    UPBEAT = 2
    CADENCE = 3
    CLOSE = 4


@dataclass(eq=False)
class FormSpan:
    """The cells from `first` to `last`: an echo of an earlier span, or parts, or one cell."""

    first: int
    last: int
    music: Cell
    parts: list["FormSpan"] = field(default_factory=list)
    source: "FormSpan | None" = None
    change: CellChange = field(default_factory=CellChange)
    echoes: list["FormSpan"] = field(default_factory=list)

    def walk(self) -> Iterator["FormSpan"]:
        """Yield every span within it, and then itself."""
        for part in self.parts:
            yield from part.walk()
        yield self

    def holds(self, other: "FormSpan") -> bool:
        """Return whether the other span lies within this one."""
        return self.first <= other.first and other.last <= self.last

    @property
    def is_cell(self) -> bool:
        """Whether it is a single cell that is not an echo."""
        return not self.parts and self.source is None

    @property
    def stands_alone(self) -> bool:
        """Whether no echo leads in or out, so that it can be a rule."""
        return all(
            self.holds(other)
            for part in self.parts
            for span in part.walk()
            for other in (*span.echoes, span.source or span)
        )


class FormPlace(NamedTuple):
    """A span, and the form that it is in."""

    form: "Form"
    span: FormSpan


class Form:
    """The tree of a tune's spans (`whole`), and the role of each of its cells (`roles`)."""

    def __init__(self, tune: BarredTune) -> None:
        self.tune = tune
        self._earlier: CellIndex[FormSpan] = CellIndex()
        self._ends = [-tune.has_upbeat * tune.bar // tune.unit]
        """How many units after the first downbeat each cell starts, and the last one ends."""
        for cell in tune.cells:
            self._ends.append(self._ends[-1] + cell.length // tune.unit)
        self.bars = self._ends[-1] * tune.unit // tune.bar
        last = len(tune.cells) - 1
        self.whole = FormSpan(0, last, Cell((), 0), self._parts(0, last, _PHRASE))
        self.roles = self._roles()

    def places(self) -> list[FormPlace]:
        """Return every span of the tree, each after its parts."""
        return [FormPlace(self, span) for span in self.whole.walk()]

    def _parts(self, first: int, last: int, units: int) -> list[FormSpan]:
        cuts = [first]
        for index in range(first + 1, last + 1):
            overdue = self._ends[index] - self._ends[cuts[-1]] > units
            if overdue or self._ends[index] % units == 0:
                cuts.append(index)
        if len(cuts) == 1 and first < last and units < _PHRASE:
            return self._parts(first, last, units // 2)
        return [self._span(start, end - 1, units) for start, end in pairwise([*cuts, last + 1])]

    def _span(self, first: int, last: int, units: int) -> FormSpan:
        span = FormSpan(first, last, joined(self.tune.cells[first : last + 1]))
        found = self._earlier.source_of(span.music) if span.music.notes else None
        if found and self._is_meant(span, *found):
            span.source, span.change = found
            span.source.echoes.append(span)
            return span
        if first < last:
            span.parts = self._parts(first, last, max(1, units // 2))
        self._earlier.put(span.music, span)
        return span

    def _is_meant(self, echo: FormSpan, source: FormSpan, change: CellChange) -> bool:
        """Return whether a repeat is deliberate.

        A short cell also recurs by chance. It is meant if it is near, or opens both phrases.
        """
        start, earlier = self._ends[echo.first], self._ends[source.first]
        if start - earlier > _MEMORY:
            return False
        if echo.first < echo.last or len(echo.music.notes) >= _DISTINCTIVE:
            return True
        in_one_phrase = start // _PHRASE == earlier // _PHRASE
        return in_one_phrase or (change == SAME and start % _PHRASE == earlier % _PHRASE == 0)

    def _roles(self) -> list[Role]:
        cells = self.tune.cells
        usual = median_low(_gaps(joined(cells)))
        pauses = [any(note.has_fermata for note in cell.notes) for cell in cells]
        by_pauses, roles = any(pauses[:-1]), []
        for index, cell in enumerate(cells):
            end = self._ends[index + 1]
            rests = bool(cell.pitched) and max(_gaps(cell)) >= max(2 * usual, self.tune.unit // 2)
            closes = pauses[index] if by_pauses else end % _PHRASE == 0 or (rests and end % 2 == 0)
            roles.append(Role.CADENCE if closes and cell.notes else Role.BAR)
        roles[self.tune.has_upbeat] = max(roles[self.tune.has_upbeat], Role.OPENING)
        if self.tune.has_upbeat:
            roles[0] = Role.UPBEAT
        roles[-1] = Role.CLOSE
        # Whatever is drawn for a span has to serve for its echoes too.
        for span in reversed(list(self.whole.walk())):
            if span.source and (span.change == SAME or roles[span.last] is Role.CLOSE):
                roles[span.source.last] = max(roles[span.source.last], roles[span.last])
        return roles


def _gaps(cell: Cell) -> Sequence[int]:
    onsets = sorted({note.start for note in cell.notes} | {cell.length})
    return [int(after - before) for before, after in pairwise(onsets)]
