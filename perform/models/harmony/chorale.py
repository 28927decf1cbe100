"""The four voices and their ranges, and a chorale as arrays on a grid of sixteenth notes."""

from math import ceil
from typing import NamedTuple

import numpy as np

from perform.errors import PerformError
from perform.models.numeric import Flags, Ints
from perform.music.key import MusicalKey
from perform.music.work import ScoreBars, Work

VOICES = ("soprano", "alto", "tenor", "bass")
SOPRANO, ALTO, TENOR, BASS = range(4)
LOWEST, HIGHEST = np.array([57, 53, 48, 36]), np.array([81, 74, 69, 64])
REST = 0
STEPS = 4
"""The sixteenths in a beat."""


class Chorale(NamedTuple):
    """A piece for four voices. Each array has a row for every sixteenth."""

    pitches: Ints
    """A column for each voice, from the top."""
    places: Ints
    """See `place_in_bar`."""
    pauses: Flags
    """Whether the melody is on the last note of a phrase."""
    key: MusicalKey

    @staticmethod
    def of(work: Work) -> "Chorale":
        """Put a work on the grid. It must have four parts, each within its voice's range."""
        if len(work.parts) != len(VOICES):
            raise PerformError(f"{work.title} has {len(work.parts)} parts, and a chorale has four")
        steps = ceil(STEPS * max(note.beat + note.length for note in work.notes))
        pitches, pauses = np.full((steps, len(VOICES)), REST), np.zeros(steps, bool)
        voices = {part.name: voice for voice, part in enumerate(work.parts)}
        for note in work.notes:
            voice = voices[note.voice]
            if not LOWEST[voice] <= note.pitch <= HIGHEST[voice]:
                raise PerformError(f"{work.title}: the {VOICES[voice]} leaves its range")
            span = slice(ceil(STEPS * note.beat), ceil(STEPS * (note.beat + note.length)))
            pitches[span, voice] = note.pitch
            if voice == SOPRANO:
                pauses[span] = note in work.fermatas
                last = span
        pauses[last.start :] = True
        bars = ScoreBars.of(work)
        places: list[int] = []
        for beat in range(ceil(steps / STEPS)):
            first = place_in_bar(int(beat - bars.around(beat)[0]), work.meter.top)
            places += range(first, first + STEPS)
        return Chorale(pitches, np.array(places[:steps]), pauses, work.key)


PLACES = (4 + 3) * STEPS


def place_in_bar(beat: int, beats: int) -> int:
    """Number a beat's first sixteenth: 0 to 15 in a bar of four, 16 to 27 in a bar of three."""
    return STEPS * (4 + beat % 3 if beats % 3 == 0 else beat % 4)
