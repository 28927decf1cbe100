"""Cells: stretches of music in all voices, written in degrees, which rules are made of."""

from collections.abc import Sequence
from typing import NamedTuple

from perform.music.beat import Ticks

DRUM_VOICE = -1


class Tone(NamedTuple):
    """A note of a cell. Voices count from the top, and a drum's `step` is its key."""

    start: Ticks
    voice: int
    step: int
    accidental: int
    length: Ticks
    accent: int = 0

    @property
    def end(self) -> Ticks:
        return self.start + self.length


class Cell(NamedTuple):
    """Tones in order, all of which end within `length`."""

    tones: tuple[Tone, ...]
    length: Ticks

    @property
    def pitched(self) -> list[Tone]:
        return [tone for tone in self.tones if tone.voice != DRUM_VOICE]

    @property
    def is_melody(self) -> bool:
        return is_melody(self.tones)

    def outer_steps(self, last: bool) -> tuple[int, int]:
        """The highest and the lowest step that sound at its first onset, or at its last."""
        if not (pitched := self.pitched):
            return 0, 0
        moment = pitched[-1 if last else 0].start
        steps = [tone.step for tone in pitched if tone.start <= moment < tone.end]
        return max(steps), min(steps)


def is_melody(tones: Sequence[Tone]) -> bool:
    """Whether they are pitches in one voice, one at a time."""
    return all(tone.voice == tones[0].voice != DRUM_VOICE for tone in tones) and all(
        tones[index - 1].end <= tones[index].start for index in range(1, len(tones))
    )


def joined(cells: Sequence[Cell]) -> Cell:
    tones: list[Tone] = []
    length: Ticks = 0
    for cell in cells:
        tones += [Tone(tone.start + length, *tone[1:]) for tone in cell.tones]
        length += cell.length
    return Cell(tuple(tones), length)
