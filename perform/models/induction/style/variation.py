"""Invents variations for music that is too short to have alternatives of its own."""

from collections import Counter
from collections.abc import Sequence

from perform.models.induction.style.cells import Cell
from perform.models.induction.style.changes import SAME, CellChange, can_move, turns_of
from perform.models.induction.style.forms import FormPlace, Role
from perform.models.induction.style.merge import EASY_LEAP
from perform.models.induction.style.traits import neighbours
from perform.music.beat import to_beats

_MOVES = (2, -2, 3, -3, 1, -1, 4, -4)  # a third away, most of the harmony is kept
_MOST, _BEYOND = 3, 2


class Variations:
    """A chooser of operators that vary cells.

    It prefers the changes that the music makes itself, and keeps near its range.
    """

    def __init__(self, places: Sequence[FormPlace]) -> None:
        self._heard = Counter(span.change for _, span in places if span.change != SAME)
        steps = [note.step for _, span in places for note in span.music.pitched] or [0]
        self._range = range(min(steps) - _BEYOND, max(steps) + _BEYOND + 1)
        self._gentle = {place: self._gentle_ones(place) for place in places if place.span.is_cell}
        self._has_none = not any(self._gentle.values())

    def of(self, place: FormPlace) -> tuple[str, ...]:
        """Return the operators that may vary a cell, as text.

        If no cell at all can be varied gently, any that does not end the tune moves a fourth.
        """
        form, span = place
        is_free = form.roles[span.last] not in (Role.UPBEAT, Role.CLOSE) or len(self._gentle) <= 2
        if self._has_none and is_free and can_move(span.music):
            return "shift(-5)", "shift(5)"
        return self._gentle[place]

    def _gentle_ones(self, place: FormPlace) -> tuple[str, ...]:
        """Operators under which a cell still joins its neighbours, and a cadence still arrives."""
        form, span = place
        cell, role = span.music, form.roles[span.last]
        if not cell.notes or role is Role.UPBEAT:
            return ()
        if not cell.pitched:
            return "thin(1/4)", f"rotate({to_beats(cell.length) / 2})"
        fitting: dict[Cell, CellChange] = {}
        for change in sorted(self._changes(cell, role), key=lambda each: -self._heard[each]):
            varied = change.of(cell)
            if varied != cell and self._fits(varied, cell, role, neighbours(form, span)):
                fitting.setdefault(varied, change)
        return tuple(sorted(map(str, list(fitting.values())[:_MOST])))

    def _changes(self, cell: Cell, role: Role) -> list[CellChange]:
        turned = [CellChange(turn) for turn in turns_of(cell)]
        if not can_move(cell) or any(note.accidental for note in cell.notes):
            return turned
        moved = [CellChange(steps=steps) for steps in _MOVES]
        if role >= Role.CADENCE and CellChange("invert") in turned:
            turned.append(CellChange("invert", 2 * (cell.goal - cell.notes[0].step)))
        return [*moved[:2], *turned, *moved[2:]]

    def _fits(self, varied: Cell, cell: Cell, role: Role, next_to: tuple[int, int]) -> bool:
        if not all(note.step in self._range for note in varied.pitched):
            return False
        if role >= Role.CADENCE:
            onsets = [[note.start for note in each.notes] for each in (cell, varied)]
            if onsets[0] != onsets[1]:
                return False
            if role is Role.CLOSE and varied.outer_steps(True) != cell.outer_steps(True):
                return False
            if varied.goal - cell.goal not in (-2, 0, 2):
                return False
        return all(
            abs(varied.outer_steps(last)[0] - step)
            <= max(EASY_LEAP, abs(cell.outer_steps(last)[0] - step))
            for last, step in zip((False, True), next_to, strict=True)
        )
