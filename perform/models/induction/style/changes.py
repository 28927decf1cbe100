"""The changes that make one cell from another, and an index that finds a cell's source."""

from typing import Generic, NamedTuple, TypeVar

from perform.models.induction.style.cells import DRUM_VOICE, Cell, CellNote
from perform.models.induction.text import DRUM_WORDS

_FEWEST_TO_MOVE, _FEWEST_TO_TURN = 3, 5  # fewer notes are alike by chance

Label = TypeVar("Label")


class CellChange(NamedTuple):
    """A change to a cell: ``invert``, ``reverse`` or neither, and then a move by `steps`."""

    turn: str = ""
    steps: int = 0

    def __str__(self) -> str:
        move = f"transpose({self.steps})" if self.steps else ""
        return f"{move} {self.turn}".strip() or "same"

    @property
    def words(self) -> int:
        """The words that it takes to write. An argument counts as a word."""
        return bool(self.turn) + 2 * bool(self.steps)

    def of(self, cell: Cell) -> Cell:
        """Return the cell with this change applied."""
        notes = cell.notes
        if self.turn == "invert":
            notes = tuple(each._replace(step=2 * notes[0].step - each.step) for each in notes)
        elif self.turn == "reverse":
            notes = tuple(sorted(each._replace(start=cell.length - each.end) for each in notes))
        if self.steps:
            notes = tuple(
                CellNote(each.start, each.voice, each.step + self.steps, *each[3:])
                if each.voice != DRUM_VOICE
                else each
                for each in notes
            )
        return Cell(notes, cell.length)


SAME = CellChange()


def can_move(cell: Cell) -> bool:
    """Return whether the cell can be transposed.

    A drum with no name is written as a pitch, which `transpose` would move.
    """
    drums = (note.step for note in cell.notes if note.voice == DRUM_VOICE)
    return bool(cell.pitched) and all(drum in DRUM_WORDS for drum in drums)


def turns_of(cell: Cell) -> tuple[str, ...]:
    """Return which of ``invert`` and ``reverse`` suit the cell.

    Only a melody takes either, and only one without accidentals can be inverted.
    """
    if not cell.notes or not cell.is_melody:
        return ()
    return ("reverse",) if any(note.accidental for note in cell.notes) else ("invert", "reverse")


class CellIndex(Generic[Label]):
    """An index of labelled cells, in which a cell is found from any change of it."""

    def __init__(self) -> None:
        self._exact: dict[Cell, Label] = {}
        self._shapes: dict[Cell, tuple[Label, Cell]] = {}

    def put(self, cell: Cell, label: Label) -> None:
        """Add a cell. It replaces an earlier one that is the same or a transposition."""
        self._exact[cell] = label
        if can_move(cell):
            self._shapes[_shape(cell)] = label, cell

    def source_of(self, cell: Cell) -> tuple[Label, CellChange] | None:
        """Return the label of the latest cell that gives this one, and the simplest change."""
        if cell in self._exact:
            return self._exact[cell], SAME
        count = len(cell.pitched)
        if count < _FEWEST_TO_MOVE or not can_move(cell):
            return None
        for turn in ("", *(turns_of(cell) if count >= _FEWEST_TO_TURN else ())):
            if found := self._shapes.get(_shape(CellChange(turn).of(cell))):
                label, source = found
                return label, CellChange(turn, _first(cell) - _first(CellChange(turn).of(source)))
        return None


def _first(cell: Cell) -> int:
    return next(note.step for note in cell.notes if note.voice != DRUM_VOICE)


def _shape(cell: Cell) -> Cell:
    return CellChange(steps=-_first(cell)).of(cell)
