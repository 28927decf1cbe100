"""Side information: the bar, the key, earlier repeats and the melody ahead, at each sixteenth.

A listener has only what has sounded. A harmonizer also has the key and the rest of the melody.
"""

from typing import NamedTuple

import numpy as np

from perform.models.analysis.keys import is_minor
from perform.models.harmony.chorale import REST, STEPS, VOICES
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

_KINDS, DISTANCES = 2, 10
"""A moment is recalled by the recent past of all voices, and by the voice's own."""
_DECAY = np.array([0.8, 0.88])
_DISTANCE_EDGES = np.array([0.002, 0.01, 0.03, 0.07, 0.12, 0.2, 0.3, 0.45, 1.5])
_FURTHEST = 256  # beats


class SideInfo(NamedTuple):
    """What the model knows besides the latest notes. Each array has a row for every sixteenth."""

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
    lowered: Ints
    """The semitones by which all ranges are lowered, to make room under a low melody."""
    recalled: Ints
    """What each voice sang at the most similar earlier moment, by sixteenth, voice and kind."""
    distance: Ints
    """From 0, for a moment just like this one, to the last of `DISTANCES`, for none at all."""

    def at(self, steps: Ints | slice) -> "SideInfo":
        """Return the rows for some sixteenths."""
        return SideInfo(*(array[steps] for array in self))


def listener_info(pitches: Ints, places: Ints) -> SideInfo:
    """Return what is known from earlier sixteenths alone. Even the key is estimated from them."""
    unknown, elapsed = np.zeros_like(places), np.arange(len(places)) % PHRASE
    ahead = np.full((len(places), len(AHEAD)), REST)
    do, memory = keys_so_far(pitches), _recall(pitches)
    return SideInfo(places, elapsed, do, unknown, ahead, unknown, unknown, unknown, *memory)


def harmonizer_info(melody: Ints, places: Ints, pauses: Flags, key: MusicalKey) -> SideInfo:
    """Return what is known from the key and the whole melody, which must end on a pause.

    It recalls nothing, so like Bach it sets a repeated phrase afresh.
    """
    steps = np.arange(len(melody))
    ahead = np.append(melody, np.full(AHEAD[-1], REST))[steps[:, None] + AHEAD]
    paused = np.flatnonzero(pauses)
    next_pause = paused[np.searchsorted(paused, steps)]
    beats_left = np.minimum(-((steps - next_pause) // STEPS), _FAR)
    is_near, is_last = beats_left < _FAR, next_pause > np.flatnonzero(~pauses).max(initial=-1)
    by_kind = len(steps), len(VOICES), _KINDS
    return SideInfo(
        places,
        steps % PHRASE,
        keys_along(melody, key),
        np.full_like(steps, _MINOR_MODE if is_minor(key) else _MAJOR_MODE),
        ahead,
        np.where(is_near, melody[next_pause], REST),
        1 + beats_left + (_FAR + 1) * (is_near & is_last),
        np.zeros_like(steps),
        np.full(by_kind, REST),
        np.full(by_kind, DISTANCES - 1),
    )


def _recall(pitches: Ints) -> tuple[Ints, Ints]:
    """Return `recalled` and `distance`, from the most similar moment some whole beats back.

    Moments are compared by their earlier sixteenths, and by the voices above at that one.
    """
    steps = np.arange(len(pitches))
    earlier = steps[:, None] - STEPS * np.arange(1, min(len(pitches) // STEPS + 1, _FURTHEST) + 1)
    then = pitches[np.maximum(earlier, 0)]
    differs = (then != pitches[:, None]) | (earlier < 0)[:, :, None]
    recent, decay = np.ones((_KINDS, *differs.shape), np.float32), _DECAY[:, None, None]
    for step in steps[1:]:
        recent[:, step] = decay * recent[:, step - 1] + (1 - decay) * differs[step - 1]
    above = (differs.cumsum(axis=2) - differs) / len(VOICES)
    of_all = recent[0].mean(axis=2, keepdims=True) + 0.4 * above
    of_voice = recent[1] + 0.1 * above
    distances = np.stack([of_all, of_voice], axis=3) + 2 * (earlier < 0)[:, :, None, None]
    nearest = distances.argmin(axis=1)
    pitch = then[steps[:, None, None], nearest, np.arange(len(VOICES))[:, None]]
    distance = np.searchsorted(_DISTANCE_EDGES, distances.min(axis=1))
    return np.where(steps[:, None, None] < STEPS, REST, pitch), distance
