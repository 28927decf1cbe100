"""A melody as arrays of whole numbers, which is how the experts read it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from perform.models.analysis.melody import Melody
from perform.models.numeric import Ints
from perform.music.beat import TICKS_PER_BEAT, Exact
from perform.music.notes import Meter

PULSES = 48
"""To a beat: enough for sixty-fourths and their triplets."""
BREATH = PULSES // 4
"""The shortest silence that is a rest, and not just a way of playing."""
PASSAGE = 96
"""So many notes are read at a time."""
PITCHES = np.arange(128)


class MelodyArrays(NamedTuple):
    """A melody as parallel arrays, with times in pulses. It has no key."""

    meter: Meter
    pitches: Ints
    onsets: Ints
    lengths: Ints
    in_bar: Ints
    fermatas: Ints

    @staticmethod
    def of(melody: Melody) -> "MelodyArrays":
        """Convert a melody, rounding its times to pulses."""
        return MelodyArrays(
            melody.meter,
            np.array(melody.pitches, np.int64),
            in_pulses(melody.onsets),
            np.maximum(in_pulses(melody.lengths), 1),
            in_pulses(melody.in_bar),
            np.array(melody.fermatas, np.int64),
        )

    @property
    def size(self) -> int:
        """The number of notes."""
        return len(self.pitches)

    def cut(self, notes: slice) -> "MelodyArrays":
        """Return a slice of the notes, which shares these arrays."""
        meter, *columns = self
        return MelodyArrays(meter, *(column[notes] for column in columns))

    def without_rhythm(self) -> "MelodyArrays":
        """Return the pitches alone, one to a beat."""
        beats, nothing = np.arange(self.size) * PULSES, np.zeros_like(self.pitches)
        return MelodyArrays(Meter(1, 4), self.pitches, beats, nothing + PULSES, nothing, nothing)


def in_pulses(beats: Iterable[Exact]) -> Ints:
    """Convert times in beats to the nearest whole pulses."""
    halves = [2 * PULSES * each.numerator // each.denominator for each in beats]
    return (np.array(halves, np.int64) + 1) // 2


def bar_of(meter: Meter) -> int:
    """Return the length of a bar, in pulses."""
    return max(1, 4 * PULSES * meter.top // meter.bottom)


def beat_of(meter: Meter) -> int:
    """Return the length in pulses of the beat that is felt, which in 6/8 is a dotted quarter."""
    return max(1, PULSES * meter.pulse // TICKS_PER_BEAT)


def previous(values: Ints, first: int) -> Ints:
    """Return the value of the note before each note, with `first` for the first."""
    moved = np.empty_like(values)
    moved[:1], moved[1:] = first, values[:-1]
    return moved
