from functools import cache
from itertools import combinations

import numpy as np
import pytest

from tests.sound.ears import DRUMS, between, centroid, decibels, note, play, spectrum

KEYS = range(35, 82)
KICK, SNARE, CLOSED_HAT, PEDAL_HAT, OPEN_HAT, CRASH = 36, 38, 42, 44, 46, 49


def hit(key, start=0.0, length=0.01):
    return note(key, start, length, channel=DRUMS)


@cache
def alone(key):
    return play(hit(key), seconds=0.3)


def test_every_drum_is_heard_and_is_its_own():
    for key in KEYS:
        assert 0.03 < np.abs(alone(key)).max() < 0.6, key
    for one, other in combinations(KEYS, 2):
        quieter = min(decibels(alone(one)), decibels(alone(other)))
        assert decibels(alone(one) - alone(other)) > quieter - 10, (one, other)


def test_drums_lie_where_they_should_in_the_spectrum():
    assert centroid(alone(KICK)) < 100
    assert 800 < centroid(alone(SNARE)) < 6000
    assert centroid(alone(CLOSED_HAT)) > 7000
    toms = [spectrum(alone(key))[1].argmax() for key in (41, 43, 45, 47, 48, 50)]
    assert toms == sorted(set(toms))


def test_a_drum_rings_on_however_short_its_note():
    assert np.array_equal(play(hit(CRASH, length=0)), play(hit(CRASH, length=1)))


@pytest.mark.parametrize("key", [CLOSED_HAT, PEDAL_HAT])
def test_closing_the_hi_hat_chokes_it(key):
    ringing, choked = play(hit(OPEN_HAT)), play(hit(OPEN_HAT), hit(key, 0.1))
    assert decibels(between(choked, 0.3, 0.4)) < decibels(between(ringing, 0.3, 0.4)) - 30


def test_a_key_outside_the_set_is_silent():
    assert not play(hit(20), hit(100)).any()
