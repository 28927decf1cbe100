"""Lays a melody's pulses on the experts' grid: in their range, and in the keys it passes through."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from perform.models.harmony.choir import HIGHEST, LOWEST, SOPRANO, STEPS
from perform.models.harmony.cues import IN_SCALE, Cues, do_of, harmonizers_cues
from perform.models.harmony.outline import Half, Pulse, phrases
from perform.models.sequence import Ints
from perform.music.key import Key
from perform.music.pitch import MIDDLE_C, octaves_into

_FLOOR, _CEILING = int(LOWEST[SOPRANO]), int(HIGHEST[SOPRANO])
LOWEST_MELODY = _FLOOR - 12
"""Three voices under this would be mud, so they stay where they are, over such a phrase."""
_HIGHEST_MEAN = 77

# What a pitch class costs each key. A minor key's raised sixth and seventh are nearly at home.
_FOREIGN = np.where(IN_SCALE, 0, 1.0)
for _raised, _cost in (6, 0.6), (8, 0.4), (1, 0.8):
    _FOREIGN[np.arange(12), (np.arange(12) + _raised) % 12] = _cost
_AWAY_FROM_HOME, _MODULATION = 0.04, 1.5


class Slot(NamedTuple):
    """A sixteenth at which the lower voices choose their notes."""

    step: int
    half: Half
    ceiling: int
    """The highest that the alto may sing."""
    is_on_pulse: bool
    is_cadence: bool


class Tune(NamedTuple):
    melody: Ints
    cues: Cues
    slots: list[Slot]

    @staticmethod
    def of(pulses: Sequence[Pulse], key: Key) -> "Tune":
        rows: list[tuple[int, int, bool, int]] = []
        slots = []
        for phrase in phrases(pulses):
            moved, sunk = _register([half for pulse in phrase for half in pulse.halves])
            for halves, place, is_cadence in phrase:
                pitches = []
                for index, half in enumerate(halves):
                    opening, closing, lowest = (
                        pitch + moved + 12 * octaves_into(pitch + moved, 0, _CEILING - sunk)
                        for pitch in (half.opening, half.closing, half.lowest)
                    )
                    ceiling = min(opening, closing, lowest)
                    slots.append(Slot(len(rows) + 2 * index, half, ceiling, not index, is_cadence))
                    pitches += [opening, closing]
                pitches += pitches[-1:] * (STEPS - len(pitches))
                rows += [(each, place + n, is_cadence, sunk) for n, each in enumerate(pitches)]
        melody, places, pauses, sinking = np.array(rows).T
        cues = harmonizers_cues(melody, places, pauses.astype(bool), key)
        return Tune(melody, cues._replace(do=_keys(melody, do_of(key)), sunk=sinking), slots)


def _register(phrase: Sequence[Half]) -> tuple[int, int]:
    """The semitones to move a phrase by, in octaves, and those to lower the voices' ranges by."""
    lowest, mean = min(half.lowest for half in phrase), fmean(half.opening for half in phrase)
    if lowest < LOWEST_MELODY:
        return 12 * octaves_into(lowest, _FLOOR, 127), 0
    if lowest < _FLOOR:
        return 0, min(12, MIDDLE_C - lowest)
    return 12 * max(octaves_into(round(mean), 0, _HIGHEST_MEAN), -((lowest - _FLOOR) // 12)), 0


def _keys(melody: Ints, home: int) -> Ints:
    """The `do` at each sixteenth: the cheapest path through the keys, from the one given."""
    away = np.arange(12) != home
    misfits = _FOREIGN.T[melody % 12].reshape(-1, STEPS, 12).mean(axis=1) + _AWAY_FROM_HOME * away
    costs, sources = _MODULATION * away, []
    for misfit in misfits:
        by_modulating = costs.min() + _MODULATION
        sources.append(np.where(costs <= by_modulating, np.arange(12), costs.argmin()))
        costs = np.minimum(costs, by_modulating) + misfit
    path = [(costs + _MODULATION / 2 * away).argmin()]
    for source in sources[:0:-1]:
        path.append(source[path[-1]])
    return np.repeat(path[::-1], STEPS)
