"""The product of experts: the default model of a melody's pitches.

It may know a note's own rhythm and fermata, and all about the notes before. It is never told the
key of a melody that it predicts, since that is often worked out from later notes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from perform.models.analysis.melody import Melody
from perform.models.numeric import Floats, Ints, normalized
from perform.models.style.combiner import product
from perform.models.style.corpus import Corpus, MelodyPassage
from perform.models.style.key_finder import key_number
from perform.models.style.melody_arrays import MelodyArrays
from perform.models.style.training import TrainedWeights, train

_SMOOTHING = 1e-4  # shared among all pitches, so that none is impossible


@dataclass(frozen=True)
class PitchExperts:
    """The trained product of experts, as a `Predictor`."""

    alphabet: Ints
    corpus: Corpus
    trained: TrainedWeights
    past_only: bool = False

    def predict(self, melodies: Sequence[Melody]) -> list[Floats]:
        """Return an array for each melody: the chance of each pitch, by note and pitch."""
        none = np.zeros((0, len(self.alphabet)))
        return [
            np.vstack([none, *(self._chances(each, self.alphabet) for each in passages)])
            for passages in map(self.corpus.passages, _lines(melodies, self.past_only))
        ]

    def predict_last(self, line: MelodyArrays, pitches: Ints) -> Floats:
        """Return the chance of each of `pitches` at the last note, whose own pitch is ignored."""
        return self._chances(self.corpus.passage(line, line.size - 1), pitches).ravel()

    def _chances(self, passage: MelodyPassage, pitches: Ints) -> Floats:
        features = self.corpus.features(passage, self.trained.echoes, pitches)
        chances = product(self.trained.weights, features).astype(float)
        return normalized(chances + _SMOOTHING / len(pitches))


def learn_experts(
    melodies: Sequence[Melody], alphabet: Ints, *, past_only: bool = False
) -> PitchExperts:
    """Train the product of experts on melodies.

    `alphabet` must hold every pitch that is learned. `past_only` hides all rhythm and marks.
    """
    corpus = Corpus(_lines(melodies, past_only), [key_number(each.key) for each in melodies])
    return PitchExperts(alphabet, corpus, train(corpus, alphabet), past_only)


def _lines(melodies: Sequence[Melody], past_only: bool) -> list[MelodyArrays]:
    lines = [MelodyArrays.of(melody) for melody in melodies]
    return [line.without_rhythm() for line in lines] if past_only else lines
