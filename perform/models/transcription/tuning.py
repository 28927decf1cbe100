"""Finds the performer's own tuning, and brings pitches into a scale."""

from collections.abc import Sequence

import numpy as np

from perform.models.sequence import Floats, Ints
from perform.models.tonality import members
from perform.models.transcription.tones import Tone
from perform.music.key import Key

# How closely notes keep to one tuning, from 0 to 1. Errors of a fifth of a semitone give 0.45.
_SCATTERED, _AGREED = 0.35, 0.6
_EITHER_WAY = 0.3  # semitones: so sharp a performance may as well be a flat one


def in_tune(notes: Sequence[Tone], key: Key | None) -> Floats:
    """The pitches, less the fraction of a semitone by which they are all sharp or flat.

    Notes that agree on no tuning are left at concert pitch.
    """
    pitches = np.array([note.pitch for note in notes])
    weights = np.sqrt([note.frames for note in notes])
    mean = np.average(np.exp(2j * np.pi * pitches), weights=weights)
    sharp = np.interp(abs(mean), (_SCATTERED, _AGREED), (0, 1)) * np.angle(mean) / (2 * np.pi)
    tuned: Floats = pitches - sharp
    if key is None or abs(sharp) < _EITHER_WAY:
        return tuned
    scale = members(key.pitch_classes)
    readings: list[Floats] = [tuned, tuned + np.sign(sharp)]
    return max(readings, key=lambda reading: weights @ scale[np.rint(reading).astype(int) % 12])


def into_scale(pitches: Floats, key: Key) -> Ints:
    """The scale tone nearest to each pitch as it was sung, before any rounding."""
    tones = np.flatnonzero(members(key.pitch_classes)[np.arange(128) % 12])
    nearest: Ints = tones[np.searchsorted((tones[:-1] + tones[1:]) / 2, pitches)]
    return nearest
