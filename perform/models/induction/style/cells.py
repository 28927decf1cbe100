"""Cells: stretches of music in all voices, written in degrees, which rules are made of."""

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
        return self.start + self.length


class Cell(NamedTuple):
    """Tones in order, all of which end within `length`."""

    tones: tuple[CellNote, ...]
    length: Ticks

    @property
    def pitched(self) -> list[CellNote]:
        return [tone for tone in self.tones if tone.voice != DRUM_VOICE]

    @property
    def is_melody(self) -> bool:
        return is_melody(self.tones)

    @property
    def goal(self) -> int:
        """The step that a cadence comes to rest on: a fermata's, or the top voice's longest."""
        rests = ((t.has_fermata, -t.voice, t.length, t.start, t.step) for t in self.pitched)
        return max(rests, default=(0,))[-1]

    def halves(self) -> tuple["Cell", ...]:
        """Just the cell itself, unless both halves have tones and none runs across."""
        half = divided(self.length, 2)
        early = tuple(tone for tone in self.tones if tone.end <= half)
        late = tuple(t._replace(start=t.start - half) for t in self.tones if t.start >= half)
        if early and late and len(early) + len(late) == len(self.tones):
            return Cell(early, half), Cell(late, half)
        return (self,)

    def outer_steps(self, last: bool) -> tuple[int, int]:
        """The highest and the lowest step that sound at its first onset, or at its last."""
        if not (pitched := self.pitched):
            return 0, 0
        moment = pitched[-1 if last else 0].start
        steps = [tone.step for tone in pitched if tone.start <= moment < tone.end]
        return max(steps), min(steps)


def is_melody(tones: Sequence[CellNote]) -> bool:
    """Whether they are pitches in one voice, one at a time."""
    return all(tone.voice == tones[0].voice != DRUM_VOICE for tone in tones) and all(
        tones[index - 1].end <= tones[index].start for index in range(1, len(tones))
    )


def joined(cells: Sequence[Cell]) -> Cell:
    tones: list[CellNote] = []
    length: Ticks = 0
    for cell in cells:
        tones += [CellNote(tone.start + length, *tone[1:]) for tone in cell.tones]
        length += cell.length
    return Cell(tuple(tones), length)
