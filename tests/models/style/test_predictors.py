"""PPM and the experts: that they learn, and that they cannot cheat."""

from dataclasses import replace
from functools import cache, partial
from random import Random

import numpy as np
import pytest

from perform.models.baselines.ppm import learn_ppm
from perform.models.evaluation.folds import pitch_bits
from perform.models.style.experts import learn_experts
from perform.models.style.melody_arrays import PASSAGE, MelodyArrays
from tests.style_rig import folk_style, key, melody, tune

ALPHABET = np.arange(58, 75)
LEARNERS = {
    "ppm": learn_ppm,
    "experts": learn_experts,
    "past": partial(learn_experts, past_only=True),
}
TUNES = [tune(seed) for seed in range(30)]
LEARNED, HELD_OUT = TUNES[:24], TUNES[24:]
LONG = melody(
    [pitch for each in TUNES[:8] for pitch in each.pitches],
    [length for each in TUNES[:8] for length in each.lengths],
)
every_model = pytest.mark.parametrize("name", LEARNERS)


@cache
def model(name):
    return LEARNERS[name](LEARNED, ALPHABET)


def bits_a_note(predictor, melodies):
    return pitch_bits(predictor, melodies).sum() / sum(map(len, melodies))


def entropy(melodies):
    counts = np.unique([pitch for each in melodies for pitch in each.pitches], return_counts=True)
    shares = counts[1] / counts[1].sum()
    return -shares @ np.log2(shares)


@every_model
def test_each_row_is_a_distribution(name):
    melodies = [HELD_OUT[0], melody([74]), melody([]), LONG]
    for each, rows in zip(melodies, model(name).predict(melodies), strict=True):
        assert rows.shape == (len(each), len(ALPHABET))
        assert (rows > 0).all()
        np.testing.assert_allclose(rows.sum(axis=1), 1, atol=1e-12)


@every_model
@pytest.mark.parametrize("place", [0, 1, 2, 15, PASSAGE, 2 * PASSAGE + 5])
def test_later_pitches_and_the_key_change_no_prediction(name, place):
    later = Random(place).choices(ALPHABET.tolist(), k=len(LONG) - place)
    changed = replace(LONG, pitches=(*LONG.pitches[:place], *later), key=key("F#", "minor"))
    [before], [after] = model(name).predict([LONG]), model(name).predict([changed])
    np.testing.assert_allclose(before[: place + 1], after[: place + 1], atol=1e-9)
    assert not np.allclose(before[place + 1 :], after[place + 1 :])


@every_model
def test_shuffled_pitches_score_no_better_than_their_entropy(name):
    pitches = [pitch for each in TUNES for pitch in each.pitches]
    Random(1).shuffle(pitches)
    shuffled = [replace(each, pitches=tuple(pitches.pop() for _ in each.pitches)) for each in TUNES]
    predictor = LEARNERS[name](shuffled[:20], ALPHABET)
    assert bits_a_note(predictor, shuffled[20:]) >= entropy(shuffled[20:])


def test_the_experts_beat_ppm_which_beats_the_unigram():
    ppm, experts, past = (bits_a_note(model(name), HELD_OUT) for name in LEARNERS)
    assert experts < past < ppm < entropy(HELD_OUT) - 0.5


def test_a_repeated_phrase_is_expected():
    tune = HELD_OUT[0]
    [rows] = model("experts").predict([tune])
    chances = rows[np.arange(len(tune)), ALPHABET.searchsorted(tune.pitches)]
    assert chances[[16 < onset < 24 for onset in tune.onsets]].min() > 0.7


def test_past_pitches_alone_means_no_rhythm():
    plain = melody(HELD_OUT[0].pitches)
    np.testing.assert_array_equal(*model("past").predict([HELD_OUT[0], plain]))
    assert not np.allclose(*model("experts").predict([HELD_OUT[0], plain]))


@pytest.mark.parametrize("place", [0, 1, 30, PASSAGE, 2 * PASSAGE + 5])
def test_a_live_prediction_is_the_same_though_later_rhythm_is_unknown(place):
    live = model("experts").predict_last(MelodyArrays.of(LONG).cut(slice(place + 1)), ALPHABET)
    np.testing.assert_allclose(live, model("experts").predict([LONG])[0][place], atol=1e-5)


@every_model
@pytest.mark.parametrize("learned", [[], [melody([60])], [melody([]), melody([60, 62])]])
def test_next_to_nothing_can_be_learned(name, learned):
    assert bits_a_note(LEARNERS[name](learned, ALPHABET), HELD_OUT[:1]) < 5


@pytest.mark.parametrize("semitones", [3, -31, 50])
def test_a_style_follows_a_tune_in_any_key_and_register(semitones):
    moved = [replace(each, pitches=tuple(np.add(each.pitches, semitones))) for each in HELD_OUT]
    assert bits_a_note(folk_style().predictor, moved) < entropy(HELD_OUT)
