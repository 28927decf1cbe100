"""The variants of remembered music: as played, sequenced in a key, transposed and inverted."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from perform.models.continuator.beat_grid import GridMaterial
from perform.models.continuator.rows import is_drumming, playable
from perform.models.numeric import Floats, Ints

_SEMITONES = np.array([0, -12, 12, -7, 7, -5, 5, -3, 3, -2, 2, -1, 1, -4, 4])
_DEGREES = np.array([0, -1, 1, -2, 2, -3, 3, -4, 4])
_INVERTED_DEGREES = np.array([0, -1, 1, -2, 2])
_TRANSPOSED, _SEQUENCED, _INVERTED = 0.12, 0.5, 0.12  # beside 1 for as played, by default
_THICKEST_INVERTED = 1.15  # notes a chord; upside down, an accompaniment would be the tune
_MIDDLE = 66


class Variants:
    """The pitches of some material in each variant, of which the first is as played.

    `scales` are those to sequence in, as bits. Drums have only the first variant.
    """

    def __init__(self, material: GridMaterial, scales: Sequence[int], develop: float) -> None:
        played = material.rows["pitch"][:, None]
        columns, weights = [played], [np.ones(1)]
        if not is_drumming(material.rows):
            freedom = 0.02 + (2 * develop) ** 2
            columns.append(played + _SEMITONES[1:])
            weights.append(np.full(len(_SEMITONES) - 1, _TRANSPOSED * freedom))
            shares = [np.full(len(_DEGREES), _SEQUENCED * freedom)]
            inverts = material.sizes[material.in_call].mean() <= _THICKEST_INVERTED
            if inverts:
                shares.append(np.full(len(_INVERTED_DEGREES), _INVERTED * freedom * 2 * develop))
            for scale in scales:
                columns.append(_in_scale(material, scale, inverts))
                weights += shares
        self.pitches: Ints = playable(np.hstack(columns))
        """By row and variant."""
        self.top: Ints = np.maximum.reduceat(self.pitches, material.heads)
        """By chord and variant."""
        self.weights: Floats = np.concatenate(weights) / np.concatenate(weights).sum()


def _in_scale(material: GridMaterial, scale: int, inverts: bool) -> Ints:
    """Move each note by steps of `scale`. One that was outside its own key stays as far outside."""
    rows, tones = material.rows, _tones(scale)
    degrees, raised = np.zeros((2, len(rows)), np.int64)
    for own in set(rows["scale"].tolist()):
        source = _tones(own if own.bit_count() == scale.bit_count() else scale)
        among = rows["scale"] == own
        index = source.searchsorted(rows["pitch"][among])
        raised[among] = rows["pitch"][among] - source[index]
        degrees[among] = index + tones.searchsorted(_MIDDLE) - source.searchsorted(_MIDDLE)
    moved = degrees[:, None] + _DEGREES
    if inverts:
        passage = np.repeat(material.passage, material.sizes)
        axes = np.rint(2 * np.bincount(passage, degrees) / np.bincount(passage)).astype(np.int64)
        moved = np.hstack([moved, (axes[passage] - degrees)[:, None] + _INVERTED_DEGREES])
    pitches: Ints = tones.take(moved, mode="clip") + raised[:, None]
    return pitches


@lru_cache(maxsize=256)
def _tones(scale: int) -> Ints:
    """Return the pitches of a scale, from below MIDI's range to above it."""
    pitches = np.arange(-12, 140)
    tones: Ints = pitches[scale >> pitches % 12 & 1 == 1]
    return tones
