"""What is known at each sixteenth besides the notes before it: the bar, the key, the melody ahead.

A listener has only what has sounded. A harmonizer also has the key and the rest of the melody.
"""

from typing import NamedTuple

import numpy as np

from perform.models.analysis.keys import is_minor
from perform.models.harmony.choir import REST, STEPS
from perform.models.harmony.echoes import PieceMemory, echoes_in
from perform.models.harmony.keys import keys_along, keys_so_far
from perform.models.numeric import Flags, Ints
from perform.music.key import MusicalKey

AHEAD = np.array([2, 4, 6, 8, 12])
"""The sixteenths by which a harmonizer looks ahead."""
MODES = 3
_MAJOR_MODE, _MINOR_MODE = 1, 2  # 0 is unknown
_FAR = 6  # beats from a cadence
APPROACHES = 2 * (_FAR + 1)
PHRASE = 8 * STEPS


class Cues(NamedTuple):
    """Each array has a row for every sixteenth."""

    place: Ints
    elapsed: Ints
    """Sixteenths since the start, within the eight beats of a usual phrase."""
    do: Ints
    """The pitch class that degrees count from: a major key's tonic, or a minor key's third."""
    mode: Ints
    ahead: Ints
    """The melody's pitch at each of `AHEAD`."""
    goal: Ints
    """The pitch that the phrase will end on, once that is near."""
    approach: Ints
    """How near that is, and whether the piece ends there. 0 is unknown."""
    sunk: Ints
    """The semitones by which all ranges are lowered, to make room under a low melody."""
    echo: Ints
    echo_difference: Ints
    """See `PieceMemory`. A harmonizer has none, so like Bach it sets a repeated phrase afresh."""

    def at(self, steps: Ints | slice) -> "Cues":
        return Cues(*(cue[steps] for cue in self))


def listeners_cues(pitches: Ints, places: Ints) -> Cues:
    """Even the key is judged only from earlier sixteenths."""
    unknown, elapsed = np.zeros_like(places), np.arange(len(places)) % PHRASE
    ahead = np.full((len(places), len(AHEAD)), REST)
    do = keys_so_far(pitches)
    return Cues(places, elapsed, do, unknown, ahead, unknown, unknown, unknown, *echoes_in(pitches))


def harmonizers_cues(melody: Ints, places: Ints, pauses: Flags, key: MusicalKey) -> Cues:
    """The melody must end on a pause."""
    steps = np.arange(len(melody))
    ahead = np.append(melody, np.full(AHEAD[-1], REST))[steps[:, None] + AHEAD]
    paused = np.flatnonzero(pauses)
    next_pause = paused[np.searchsorted(paused, steps)]
    beats_left = np.minimum(-((steps - next_pause) // STEPS), _FAR)
    is_near, is_last = beats_left < _FAR, next_pause > np.flatnonzero(~pauses).max(initial=-1)
    return Cues(
        places,
        steps % PHRASE,
        keys_along(melody, key),
        np.full_like(steps, _MINOR_MODE if is_minor(key) else _MAJOR_MODE),
        ahead,
        np.where(is_near, melody[next_pause], REST),
        1 + beats_left + (_FAR + 1) * (is_near & is_last),
        np.zeros_like(steps),
        *PieceMemory.none(len(steps)),
    )
