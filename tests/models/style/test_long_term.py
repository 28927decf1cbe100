import numpy as np

from perform.models.style import context_counts
from perform.models.style.corpus import Corpus
from perform.models.style.echoes import INITIAL_ECHO_WEIGHTS
from perform.models.style.melody_arrays import PITCHES, MelodyArrays
from tests.style_rig import tune

LINES = [MelodyArrays.of(tune(seed)) for seed in range(4)]


def features(corpus):
    return corpus.features(corpus.passage(LINES[0], 0), INITIAL_ECHO_WEIGHTS, PITCHES).pitches


def test_counting_a_little_at_a_time_gives_the_same(monkeypatch):
    whole = features(Corpus(LINES, [0] * 4))
    monkeypatch.setattr(context_counts, "_AT_ONCE", 7)
    monkeypatch.setattr(context_counts, "_MOST_BUCKET_BITS", 10)
    np.testing.assert_array_equal(features(Corpus(LINES, [0] * 4)), whole)
