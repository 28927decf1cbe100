import numpy as np
import pytest

from perform.models.harmony.chorale import BASS, HIGHEST, STEPS, Chorale
from perform.models.harmony.experts import WEIGHTS, HarmonyExperts
from perform.models.harmony.features import CHOICES, INPUTS, features_of, pasts
from perform.models.harmony.side_info import listener_info
from perform.models.harmony.training import surprises, train
from perform.music.key import SCALES, key_of
from perform.music.work import ScoreBars
from tests.harmony_rig import few_works, small_harmonizer


@pytest.fixture(scope="module")
def chorale():
    return Chorale.of(few_works()[0])


def input_of(voice, pitches, places):
    return features_of(voice, pasts(pitches), listener_info(pitches, places))


def predictions(pitches, places):
    experts = small_harmonizer().experts
    by_voice = [experts.log_chances(voice, input_of(voice, pitches, places)) for voice in range(4)]
    return np.exp(np.stack(by_voice, axis=1))


def test_each_distribution_sums_to_one_within_its_voices_range(chorale):
    chances = predictions(chorale.pitches, chorale.places)
    assert np.allclose(chances.sum(axis=2), 1, atol=1e-5)
    assert not chances[:, HIGHEST[:, None] < CHOICES].any()


@pytest.mark.parametrize(("step", "voice"), [(0, 0), (2, 1), (36, 0), (70, 2), (129, 3)])
def test_a_token_sees_neither_itself_nor_anything_later(chorale, step, voice):
    token, changed = 4 * step + voice, chorale.pitches.copy()
    changed.ravel()[token:] += 1
    before, after = (
        predictions(pitches, chorale.places).reshape(changed.size, -1)
        for pitches in (chorale.pitches, changed)
    )
    assert np.array_equal(before[: token + 1], after[: token + 1])
    assert not np.array_equal(before[token + 1], after[token + 1])


def test_the_figure_uses_neither_key_nor_fermatas_nor_length(chorale):
    experts = small_harmonizer().experts
    other_key = key_of(chorale.key.tonic, SCALES["phrygian"])
    opening = Chorale(chorale.pitches[:50], chorale.places[:50], ~chorale.pauses[:50], other_key)
    assert np.allclose(surprises(experts, opening), surprises(experts, chorale)[:50], atol=1e-4)


def test_it_learns_more_than_that_notes_are_held(chorale):
    experts = small_harmonizer().experts
    beats = chorale.pitches.reshape(-1, STEPS, 4)
    shuffled = np.random.default_rng(0).permuted(beats[:, :1], axis=0).repeat(STEPS, axis=1)
    scrambled = chorale._replace(pitches=shuffled.reshape(-1, 4))
    assert surprises(experts, chorale).mean() < 0.8 * surprises(experts, scrambled).mean()


def test_training_is_the_same_every_time_and_tells_of_its_progress(chorale):
    told = []
    first = train([chorale], lambda done, total, _: told.append(done / total), epochs=1)
    assert np.array_equal(first.weights, train([chorale], epochs=1).weights)
    assert told == sorted(told) and 0 < told[-1] < 1


def test_the_gradient_is_the_slope_of_the_surprise(chorale, monkeypatch):
    for share in ("_DROPOUT", "_INPUT_DROPOUT"):
        monkeypatch.setattr(f"perform.models.harmony.experts.{share}", 0)
    random = np.random.default_rng(0)
    features = input_of(BASS, chorale.pitches, chorale.places)
    assert features.inputs.min() >= 0 and features.inputs.max() < INPUTS
    count = len(chorale.pitches)
    sung, shares = np.arange(count) % 20, np.full(count, 1 / count, np.float32)
    untrained = HarmonyExperts.untrained(random)
    gradient = untrained.gradient(np.full(count, BASS), features, sung, shares, random)
    assert gradient.shape == (WEIGHTS,)

    def surprise(weights):
        return -HarmonyExperts(weights).log_chances(BASS, features)[np.arange(count), sung].mean()

    nudge = 0.01 * gradient / np.linalg.norm(gradient)
    rise = surprise(untrained.weights + nudge) - surprise(untrained.weights - nudge)
    assert rise == pytest.approx(2 * gradient @ nudge, rel=0.01)


def test_a_repeat_sign_within_a_bar_does_not_start_a_new_one():
    work = few_works()[0]
    assert 20 in work.barlines
    assert ScoreBars.of(work).around(20) == (17, 21)
    assert ScoreBars.of(work).around(0) == (-3, 1)
