"""N-grams, the Boltzmann machine, and what compares and classifies with them."""

from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from math import log2
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perform.models.analysis.melody import Melody
from perform.models.baselines.ngram import Ngrams, learn_ngram
from perform.models.baselines.rbm import learn_rbm, learn_rbm_mixture
from perform.models.evaluation.classifiers import CLASSIFIERS, chain_bits
from perform.models.evaluation.folds import alphabet_of, families, held_out_bits, pitch_bits
from perform.models.evaluation.significance import bootstrap_interval, mcnemar_test, sign_flip_test
from perform.music.key import C_MAJOR
from perform.music.notes import Meter

SMOOTHINGS = ("none", "backoff", "interpolation")


def melody(pitches, lengths=None):
    lengths = tuple(map(Fraction, lengths or [1] * len(pitches)))
    onsets = tuple(accumulate(lengths[:-1], initial=Fraction(0)))
    in_bar = tuple(onset % 4 for onset in onsets)
    unmarked = (False,) * len(pitches)
    return Melody("", C_MAJOR, Meter(), tuple(pitches), onsets, lengths, in_bar, unmarked)


def noise(seed, notes=40, pitches=(60, 62, 64, 67)):
    return Random(seed).choices(pitches, k=notes)


@pytest.mark.parametrize(
    ("smoothing", "prior", "expected"),
    [
        ("none", 0, [0, 1, 0]),
        ("none", 1, [1 / 5, 3 / 5, 1 / 5]),
        ("backoff", 0, [2 / 9, 2 / 3, 1 / 9]),
        ("interpolation", 0, [2 / 15, 12 / 15, 1 / 15]),
        ("interpolation", 1, [3 / 24, 19 / 24, 2 / 24]),
    ],
)
def test_bigrams_worked_by_hand(smoothing, prior, expected):
    counts, chances = Ngrams(np.arange(3), [[0, 1, 0, 1, 2]], 2, prior, smoothing).after([[0]])
    assert counts.tolist() == [[0, 2, 0]]
    assert chances[0] == pytest.approx(expected)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.integers(0, 3), max_size=12), min_size=1, max_size=3).filter(any),
    st.integers(1, 4),
    st.sampled_from([0, 0.5]),
    st.sampled_from(SMOOTHINGS),
)
def test_the_table_of_ngrams_agrees_with_plain_counting(lines, order, prior, smoothing):
    model = Ngrams(np.arange(4), lines, order, prior, smoothing)
    runs = [line[at : at + order] for line in lines for at in range(len(line) - order + 1)]
    seen = list(model.seen())
    assert sorted(gram for gram, count, _ in seen for _ in range(count)) == sorted(runs)
    for gram, _, chance in seen[:3]:
        assert model.after([gram[:-1]])[1][0, gram[-1]] == pytest.approx(chance)
    assert model.along([[3, 3, 2, 0, 1]])[0].sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("learn", [learn_ngram, learn_rbm_mixture])
def test_models_cannot_cheat(learn):
    learned = [melody(noise(seed)) for seed in range(10)]
    predictor, first = learn(learned, alphabet_of(learned)), melody(noise(20))
    second = replace(first, pitches=(*first.pitches[:9], *noise(21, 31)))
    rows, others = predictor.predict([first, second])
    assert rows.sum(axis=1) == pytest.approx(1)
    assert rows[:10] == pytest.approx(others[:10])
    assert pitch_bits(predictor, [melody(noise(22, 1000))])[0] / 1000 > 1.99


def test_the_machine_learns_what_durations_foretell():
    def tune(seed):
        lengths = noise(seed, 100, (1, 2))
        return melody([60, *(60 + length for length in lengths[:-1])], lengths)

    tunes = [tune(seed) for seed in range(6)]
    blind, sighted = (
        pitch_bits(learn_rbm(tunes[1:], alphabet_of(tunes), context=1, durations=sees), tunes[:1])
        for sees in (False, True)
    )
    assert sighted[0] < 30 < 95 < blind[0]


def test_a_fold_is_not_learned():
    tunes = [melody([60] * 4), melody([62] * 2)]
    bits = held_out_bits(lambda *both: learn_ngram(*both, order=1), tunes, np.arange(2), 1)
    assert bits == pytest.approx([2 * log2(6)])


def test_near_duplicates_survive_transposition_repeats_and_a_changed_note():
    tune, other = noise(1, 50, range(60, 72)), noise(2, 50, range(60, 72))
    varied = [pitch + 5 for pitch in (*tune[:10], *tune[9:30], 80, *tune[31:])]
    medley = [*tune, *other]
    assert families([melody(each) for each in (tune, other, varied, [60])]).tolist() == [0, 1, 0, 2]
    assert families([melody(each) for each in (tune, other, medley)]).tolist() == [0, 0, 0]


def test_paired_tests():
    assert sign_flip_test(np.arange(1.0, 6)) == 2 / 32
    assert sign_flip_test(np.zeros(3)) == 1
    assert sign_flip_test(np.repeat([1.0, -1], [14, 6])) == pytest.approx(0.1153, abs=0.01)
    right = np.arange(20) < 14
    assert mcnemar_test(right, ~right) == pytest.approx(0.1153, abs=1e-4)
    assert mcnemar_test(right, right) == 1
    low, high = bootstrap_interval(np.tile([0.0, 20], 50), np.full(100, 10.0))
    assert (low, high) == pytest.approx((0.8, 1.2), abs=0.03)


def test_each_class_has_its_own_chain():
    bits = chain_bits([[np.array([5, 7, 5])], [np.array([7, 7])]], [np.array([5, 7])], 1)
    chances = [(4 / 7) * (1 + 2 * 3 / 7) / 3, (1 / 4) * (3 / 4)]
    assert bits[0] == pytest.approx(-np.log2(chances))


def test_a_refrain_is_no_new_evidence():
    def bits(times):
        known, asked = np.tile([1, 2, 3], times), np.tile([3, 2], times)
        return chain_bits([[known]], [asked], 1, repeats=False)

    assert bits(2) == pytest.approx(bits(9))


def test_viewpoints_tell_classes_apart_by_rhythm_alone():
    classes = [
        [melody(noise(seed), rhythm * 20) for seed in range(3)] for rhythm in ([1, 1], [1.5, 0.5])
    ]
    costs = CLASSIFIERS["viewpoints"]([each[1:] for each in classes], [c[0] for c in classes])
    assert costs.argmin(axis=1).tolist() == [0, 1]
