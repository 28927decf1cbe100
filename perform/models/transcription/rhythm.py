"""Gives a tempo, beats and note values to a melody that was played freely."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from perform.models.pulse import beats_of
from perform.music.playing import PlayedNote

_LONE_NOTE_TEMPO = 100
_LEAST_STEP = Fraction(1, 8)
_BREATH, _HELD = 0.15, 0.7  # a note is legato if it stops within so many seconds, or such a share


class Rhythm(NamedTuple):
    """The first note is within the first beat."""

    tempo: int
    beats: list[Fraction]
    lengths: list[Fraction]


def rhythm_of(notes: Sequence[PlayedNote]) -> Rhythm:
    """The notes are in order and do not overlap, and stay so."""
    starts = [note.start for note in notes]
    found = beats_of(starts, np.ones(len(notes), np.int64))
    beats = list(accumulate(found, lambda last, beat: beat if beat > last else last + _LEAST_STEP))
    gaps, steps = np.diff(starts), np.diff(np.array(beats, float))
    tempo = round(60 * np.median(steps / gaps)) if len(gaps) else _LONE_NOTE_TEMPO
    lengths = [Fraction(max(1, round(4 * note.length * tempo / 60)), 4) for note in notes]
    for index, gap in enumerate(gaps):
        room = beats[index + 1] - beats[index]
        is_legato = notes[index].length >= min(gap - _BREATH, _HELD * gap)
        lengths[index] = room if is_legato else min(lengths[index], room)
    return Rhythm(tempo, beats, lengths)
