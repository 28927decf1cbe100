"""How one cell is made from another: the operators, and a shelf that finds a cell's source."""

from typing import Generic, NamedTuple, TypeVar

from perform.models.induction.style.cells import DRUM_VOICE, Cell, CellNote
from perform.models.induction.text import DRUM_WORDS

_FEWEST_TO_MOVE, _FEWEST_TO_TURN = 3, 5  # fewer notes are alike by chance

Label = TypeVar("Label")


class CellChange(NamedTuple):
    """``invert``, ``reverse`` or neither, and then a transposition by so many steps."""

    turn: str = ""
    steps: int = 0

    def __str__(self) -> str:
        move = f"transpose({self.steps})" if self.steps else ""
        return f"{move} {self.turn}".strip() or "same"

    @property
    def words(self) -> int:
        """What it costs to write. An argument counts as a word."""
        return bool(self.turn) + 2 * bool(self.steps)

    def of(self, cell: Cell) -> Cell:
        tones = cell.tones
        if self.turn == "invert":
            tones = tuple(each._replace(step=2 * tones[0].step - each.step) for each in tones)
        elif self.turn == "reverse":
            tones = tuple(sorted(each._replace(start=cell.length - each.end) for each in tones))
        if self.steps:
            tones = tuple(
                CellNote(each.start, each.voice, each.step + self.steps, *each[3:])
                if each.voice != DRUM_VOICE
                else each
                for each in tones
            )
        return Cell(tones, cell.length)


SAME = CellChange()


def can_move(cell: Cell) -> bool:
    """A drum with no name is written as a pitch, which `transpose` would move."""
    drums = (tone.step for tone in cell.tones if tone.voice == DRUM_VOICE)
    return bool(cell.pitched) and all(drum in DRUM_WORDS for drum in drums)


def turns_of(cell: Cell) -> tuple[str, ...]:
    """Only a melody bears turning, and only one within the scale a mirror."""
    if not cell.tones or not cell.is_melody:
        return ()
    return ("reverse",) if any(tone.accidental for tone in cell.tones) else ("invert", "reverse")


class Shelf(Generic[Label]):
    """Cells under labels, to be found again from any change of them."""

    def __init__(self) -> None:
        self._exact: dict[Cell, Label] = {}
        self._shapes: dict[Cell, tuple[Label, Cell]] = {}

    def put(self, cell: Cell, label: Label) -> None:
        self._exact[cell] = label
        if can_move(cell):
            self._shapes[_shape(cell)] = label, cell

    def source_of(self, cell: Cell) -> tuple[Label, CellChange] | None:
        """The latest cell that gives this one, by the plainest change that does."""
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
    return next(tone.step for tone in cell.tones if tone.voice != DRUM_VOICE)


def _shape(cell: Cell) -> Cell:
    return CellChange(steps=-_first(cell)).of(cell)
