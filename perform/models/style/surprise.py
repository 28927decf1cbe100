"""Measures how unexpected each note of a melody is in a style."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from perform.models.analysis.melody import Melody
from perform.models.numeric import entropy
from perform.models.style.style import Style


class NoteSurprise(NamedTuple):
    """A note, and how unexpected its pitch and its timing were."""

    beat: Fraction
    length: Fraction
    pitch: int
    bits: float
    """The information content of its pitch: minus the log of the chance that it had."""
    entropy: float
    """How unsure the model was beforehand, in bits."""
    expected: int
    """The pitch that had the best chance."""
    rhythm_bits: float
    """The information content of the gap since the note before."""


class MelodySurprise(NamedTuple):
    """The surprise of each note of a melody, and the mean for its pitches."""

    title: str
    bits_per_note: float
    notes: list[NoteSurprise]


def surprise_of(melody: Melody, style: Style) -> MelodySurprise:
    """Measure each note of `melody` against the style's predictions."""
    [chances] = style.predictor.predict([melody])
    bits = -np.log2(chances[np.arange(len(melody)), melody.pitches])
    notes = map(
        NoteSurprise,
        melody.onsets,
        melody.lengths,
        melody.pitches,
        bits.round(4).tolist(),
        entropy(chances).round(4).tolist(),
        chances.argmax(axis=1).tolist(),
        style.rhythm.bits(melody).round(4).tolist(),
    )
    return MelodySurprise(melody.title, round(float(bits.mean()), 4), list(notes))
