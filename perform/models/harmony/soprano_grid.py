"""Puts a melody's pulses on the model's grid: in the soprano's range, one beat for each pulse."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from perform.models.harmony.chorale import HIGHEST, LOWEST, SOPRANO, STEPS
from perform.models.harmony.pulses import Half, Pulse, phrases
from perform.models.harmony.side_info import SideInfo, harmonizer_info
from perform.models.numeric import Ints
from perform.music.key import MusicalKey
from perform.music.pitch import MIDDLE_C, octaves_into

_FLOOR, _CEILING = int(LOWEST[SOPRANO]), int(HIGHEST[SOPRANO])
LOWEST_MELODY = _FLOOR - 12
"""Three voices under this would be mud, so they stay where they are, over such notes."""
_HIGHEST_MEAN = 80


class ChordSlot(NamedTuple):
    """A sixteenth at which the lower voices choose their notes."""

    step: int
    half: Half
    ceiling: int
    """The highest that the alto may sing."""
    is_on_pulse: bool
    is_cadence: bool


class SopranoGrid(NamedTuple):
    """A melody as the model takes it: a pitch for each sixteenth, and the slots for chords."""

    melody: Ints
    info: SideInfo
    slots: list[ChordSlot]

    @staticmethod
    def of(pulses: Sequence[Pulse], key: MusicalKey) -> "SopranoGrid":
        """Put the pulses on the grid, moving each phrase by octaves into the soprano's range."""
        rows: list[tuple[int, int, bool, int]] = []
        slots = []
        for phrase in phrases(pulses):
            moved, lowered = _register([half for pulse in phrase for half in pulse.halves])
            for halves, place, is_cadence in phrase:
                pitches = []
                for index, half in enumerate(halves):
                    sung = half.opening + moved, half.closing + moved, half.lowest + moved
                    opening, closing, lowest = (
                        pitch + 12 * octaves_into(pitch, _FLOOR - lowered, _CEILING - lowered)
                        for pitch in sung
                    )
                    step, ceiling = len(rows) + 2 * index, min(opening, closing, lowest)
                    slots.append(ChordSlot(step, half, ceiling, not index, is_cadence))
                    pitches += [opening, closing]
                pitches += pitches[-1:] * (STEPS - len(pitches))
                rows += [(each, place + n, is_cadence, lowered) for n, each in enumerate(pitches)]
        melody, places, pauses, lowerings = np.array(rows).T
        info = harmonizer_info(melody, places, pauses.astype(bool), key)
        return SopranoGrid(melody, info._replace(lowered=lowerings), slots)


def _register(phrase: Sequence[Half]) -> tuple[int, int]:
    """Return the semitones (whole octaves) to move a phrase by, and to lower the ranges by."""
    with_room = [half for half in phrase if half.lowest >= LOWEST_MELODY]
    usual = with_room if 2 * len(with_room) > len(phrase) else phrase
    lowest, mean = min(half.lowest for half in usual), fmean(half.opening for half in usual)
    if lowest < LOWEST_MELODY:
        return 12 * octaves_into(lowest, _FLOOR, 127), 0
    if lowest < _FLOOR:
        return 0, min(12, MIDDLE_C - lowest)
    return 12 * max(octaves_into(round(mean), 0, _HIGHEST_MEAN), -((lowest - _FLOOR) // 12)), 0
