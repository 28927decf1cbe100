"""Variations for music that is too short to offer alternatives of its own."""

from collections import Counter
from collections.abc import Sequence

from perform.models.induction.style.cells import Cell
from perform.models.induction.style.forms import Form, Role, Span, goal_of
from perform.models.induction.style.motifs import SAME, Change, can_move, turns_of
from perform.models.induction.style.traits import neighbours
from perform.music.beat import to_beats

KNOB = "daring"

_MOVES = (2, -2, 3, -3, 1, -1, 4, -4)  # a third away, most of the harmony is kept
_MOST, _EASY_LEAP, _BEYOND = 3, 4, 2


class Variations:
    """Prefers the changes that the music makes itself, and keeps near its range."""

    def __init__(self, forms: Sequence[Form]) -> None:
        spans = [span for form in forms for span in form.whole.walk()]
        self._heard = Counter(span.change for span in spans if span.change != SAME)
        steps = [tone.step for span in spans for tone in span.music.pitched] or [0]
        self._range = range(min(steps) - _BEYOND, max(steps) + _BEYOND + 1)

    def of(self, form: Form, span: Span) -> tuple[str, ...]:
        """Operators under which a cell still joins its neighbours, and a cadence still arrives."""
        cell, role = span.music, form.roles[span.last]
        if not cell.tones or role is Role.UPBEAT:
            return ()
        if not cell.pitched:
            return "thin(1/4)", f"rotate({to_beats(cell.length) / 2})"
        fitting: dict[Cell, Change] = {}
        for change in sorted(self._changes(cell, role), key=lambda each: -self._heard[each]):
            varied = change.of(cell)
            if varied != cell and self._fits(varied, cell, role, neighbours(form, span)):
                fitting.setdefault(varied, change)
        return tuple(sorted(map(str, list(fitting.values())[:_MOST])))

    def _changes(self, cell: Cell, role: Role) -> list[Change]:
        turned = [Change(turn) for turn in turns_of(cell)]
        if not can_move(cell) or any(tone.accidental for tone in cell.tones):
            return turned
        moved = [Change(steps=steps) for steps in _MOVES]
        if role >= Role.CADENCE and Change("invert") in turned:
            turned.append(Change("invert", 2 * (goal_of(cell) - cell.tones[0].step)))
        return [*moved[:2], *turned, *moved[2:]]

    def _fits(self, varied: Cell, cell: Cell, role: Role, around: tuple[int, int]) -> bool:
        if not all(tone.step in self._range for tone in varied.pitched):
            return False
        if role >= Role.CADENCE:
            onsets = [[tone.start for tone in each.tones] for each in (cell, varied)]
            if onsets[0] != onsets[1]:
                return False
            if role is Role.CLOSE and varied.outer_steps(True) != cell.outer_steps(True):
                return False
            if goal_of(varied) - goal_of(cell) not in (-2, 0, 2):
                return False
        return all(
            abs(varied.outer_steps(last)[0] - step)
            <= max(_EASY_LEAP, abs(cell.outer_steps(last)[0] - step))
            for last, step in zip((False, True), around, strict=True)
        )
