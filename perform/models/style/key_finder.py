"""Guesses a melody's key as it goes, from the notes so far."""

from collections.abc import Sequence

import numpy as np

from perform.models.analysis.keys import is_minor
from perform.models.numeric import Ints, normalized
from perform.models.style.melody_arrays import MelodyArrays, previous
from perform.music.key import MusicalKey

_KEYS = 24
# What is believed before any corpus: the triad, then the scale, then the rest.
_DEGREES = np.array([[6, 0, 3, 0, 5, 3, 0, 5, 0, 3, 0, 2], [6, 0, 3, 5, 0, 3, 0, 5, 2, 1, 2, 1]])
_OPENING, _STRESSES = 12, 3
_TRUST = 0.7  # notes repeat, so each tells less than it seems to


def key_number(key: MusicalKey) -> int:
    """Return the key as a number: the tonic's pitch class, plus 12 if the third is minor."""
    return key.tonic.semitone % 12 + 12 * is_minor(key)


class KeyFinder:
    """A model of key, from how often each is used and how each degree leads to the next."""

    def __init__(self, lines: Sequence[MelodyArrays], keys: Sequence[int]) -> None:
        counts = np.zeros((2, _STRESSES, _OPENING + 1, 12))
        for line, key in zip(lines, keys, strict=True):
            degrees = (line.pitches - key) % 12
            np.add.at(counts[key // 12], (_stress(line), previous(degrees, _OPENING), degrees), 1)
        alone = normalized(counts.sum((1, 2), keepdims=True) + _DEGREES[:, None, None] + 0.3)
        in_turn = normalized(counts.sum(1, keepdims=True) + 5 * alone)
        by_degree = normalized(counts + 10 * in_turn).swapaxes(0, 1)
        before, tone, every = np.ogrid[: _OPENING + 1, :12, :_KEYS]
        degree_before = np.where(before == _OPENING, _OPENING, (before - every) % 12)
        # By stress, the tone before, the tone, and the key.
        self._fits = _TRUST * np.log(by_degree[:, every // 12, degree_before, (tone - every) % 12])
        self._usage = np.log(np.bincount(keys, minlength=_KEYS) + 0.5)

    def keys_before(self, line: MelodyArrays) -> Ints:
        """Return, for each note, the likeliest `key_number` given only the notes before it."""
        tones = line.pitches % 12
        fits = self._fits[_stress(line), previous(tones, _OPENING), tones]
        keys: Ints = np.vstack([self._usage, fits[:-1]]).cumsum(axis=0).argmax(axis=1)
        return keys


def _stress(line: MelodyArrays) -> Ints:
    return np.where(line.fermatas, 2, line.in_bar == 0)
