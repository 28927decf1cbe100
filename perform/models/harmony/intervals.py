"""Look-up tables that name intervals and chords by small numbers, for many pitches at once."""

import numpy as np

from perform.models.harmony.chorale import REST
from perform.models.numeric import Ints

_PITCH, _FROM = np.arange(128), np.arange(128)[:, None]

CLASSES = 13
CLASS = np.where(_PITCH == REST, 12, (_PITCH - _FROM) % 12)
"""By a reference and a pitch: the interval within an octave, or 12 for a rest."""


def _intervals(least: int, most: int) -> Ints:
    """By a reference and a pitch: the interval counted from `least`, and then two for rests."""
    table: Ints = np.clip(_PITCH - _FROM, least, most) - least
    table[REST], table[:, REST] = most - least + 1, most - least + 2
    return table


LEAP, STEP, SPACING = _intervals(-13, 13), _intervals(-5, 5), _intervals(-20, 2)
LEAP_SIZES, STEP_SIZES, SPACINGS = (int(table.max()) + 1 for table in (LEAP, STEP, SPACING))

BIT = np.where(_PITCH == REST, 0, 1 << _PITCH % 12)
TONE_SETS = 1 << 12


def tone_set(pitches: Ints) -> Ints:
    """Return the set of pitch classes along the last axis, as twelve bits."""
    tones: Ints = np.bitwise_or.reduce(BIT[pitches], axis=-1)
    return tones


_SONORITIES = (
    *((0,), (0, 2), (0, 3), (0, 4), (0, 5), (0, 6)),
    *((0, 4, 7), (0, 3, 7), (0, 3, 6), (0, 5, 7), (0, 4, 10), (0, 3, 10)),
    *((0, 4, 7, 10), (0, 3, 7, 10), (0, 3, 6, 10), (0, 3, 6, 9), (0, 4, 7, 11)),
)


def _roles() -> Ints:
    seen_from = ((tone, sonority) for sonority in _SONORITIES for tone in sonority)
    from_each_tone = np.unique(
        [sum(1 << (other - tone) % 12 for other in sonority) for tone, sonority in seen_from]
    )
    roles = np.zeros(TONE_SETS, np.int64)
    roles[from_each_tone] = 1 + np.arange(len(from_each_tone))
    others, tone = np.arange(TONE_SETS)[:, None], np.arange(12)
    from_tone: Ints = (others >> tone | others << 12 - tone) % TONE_SETS | 1
    return roles[from_tone]


ROLE = _roles()
"""By a tone set and a pitch class: which tone it is of which chord that they make, or else 0."""
ROLES = int(ROLE.max()) + 1
