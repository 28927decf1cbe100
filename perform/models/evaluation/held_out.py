"""How many bits a model needs for melodies that it has not learned."""

from collections.abc import Iterable, Sequence

import numpy as np

from perform.models.evaluation.folds import parted
from perform.models.melody import Melody
from perform.models.predictor import Learner, Predictor
from perform.models.sequence import Floats, Ints


def alphabet_of(melodies: Iterable[Melody]) -> Ints:
    return np.array(sorted({pitch for melody in melodies for pitch in melody.pitches}), np.int64)


def pitch_bits(predictor: Predictor, melodies: Sequence[Melody]) -> Floats:
    """The bits for all the pitches of each melody."""
    chances = (
        rows[np.arange(len(melody)), predictor.alphabet.searchsorted(melody.pitches)]
        for melody, rows in zip(melodies, predictor.predict(melodies), strict=True)
    )
    return np.array([-np.log2(each).sum() for each in chances])


def held_out_bits(learn: Learner, melodies: Sequence[Melody], fold_of: Ints, fold: int) -> Floats:
    """The bits for each melody of one fold, after learning all the others."""
    learned, held_out = parted(melodies, fold_of, fold)
    return pitch_bits(learn(learned, alphabet_of(melodies)), held_out)
