"""Cells: short passages in all voices, written in scale degrees, which rules are made of."""

from collections.abc import Sequence
from typing import NamedTuple

from perform.music.beat import Ticks, divided

DRUM_VOICE = -1


class CellNote(NamedTuple):
    """A note of a cell. Voices count from the top, and a drum's `step` is its key."""

    start: Ticks
    voice: int
    step: int
    accidental: int
    length: Ticks
    accent: int = 0
    has_fermata: bool = False

    @property
    def end(self) -> Ticks:
        """The tick at which it stops, from the start of its cell."""
        return self.start + self.length


class Cell(NamedTuple):
    """A passage, usually one bar: notes in order, all of which end within `length`."""

    notes: tuple[CellNote, ...]
    length: Ticks

    @property
    def pitched(self) -> list[CellNote]:
        """Its notes other than drums."""
        return [note for note in self.notes if note.voice != DRUM_VOICE]

    @property
    def is_melody(self) -> bool:
        """Whether it has only pitches in one voice, one at a time."""
        return is_melody(self.notes)

    @property
    def goal(self) -> int:
        """The step that a cadence comes to rest on: a fermata's, or the top voice's longest."""
        rests = ((t.has_fermata, -t.voice, t.length, t.start, t.step) for t in self.pitched)
        return max(rests, default=(0,))[-1]

    def halves(self) -> tuple["Cell", ...]:
        """Split it in two, if both halves have notes and none runs across; else return it alone."""
        half = divided(self.length, 2)
        early = tuple(note for note in self.notes if note.end <= half)
        late = tuple(t._replace(start=t.start - half) for t in self.notes if t.start >= half)
        if early and late and len(early) + len(late) == len(self.notes):
            return Cell(early, half), Cell(late, half)
        return (self,)

    def outer_steps(self, last: bool) -> tuple[int, int]:
        """Return the highest and lowest step that sound at its first onset, or at its last."""
        if not (pitched := self.pitched):
            return 0, 0
        moment = pitched[-1 if last else 0].start
        steps = [note.step for note in pitched if note.start <= moment < note.end]
        return max(steps), min(steps)


def is_melody(notes: Sequence[CellNote]) -> bool:
    """Return whether the notes are pitches in one voice, one at a time."""
    return all(note.voice == notes[0].voice != DRUM_VOICE for note in notes) and all(
        notes[index - 1].end <= notes[index].start for index in range(1, len(notes))
    )


def joined(cells: Sequence[Cell]) -> Cell:
    """Return one cell that plays the cells in turn."""
    notes: list[CellNote] = []
    length: Ticks = 0
    for cell in cells:
        notes += [CellNote(note.start + length, *note[1:]) for note in cell.notes]
        length += cell.length
    return Cell(tuple(notes), length)
