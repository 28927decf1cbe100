"""The sequence core and the sampler, against working everything out the long way."""

from collections import Counter
from random import Random

import numpy as np
import pytest

from perform.models.continuator.markov import Level, SequenceModel, TimedSequenceModel, Transition
from perform.models.continuator.sampler import PathSpan, Sampler

TUNE = [0, 1, 2, 0, 1, 3, 1, 2, 3]
OPENS = np.array([place in (0, 6) for place in range(9)])
CLOSES = np.roll(OPENS, -1)
WEIGHTS = [0.5] * 6 + [1.0] * 3
TAKES = np.array([1, 1, 2, 1, 1, 2, 1, 1, 1])
VIEWS = {"pitch": np.array(TUNE), "register": np.array(TUNE) // 2}
LEVELS = [
    Level("pitch", 2, 0.5),
    Level("pitch", 1, 0.4),
    Transition(CLOSES, OPENS, 0.5),
    Level("register", 1, 0.3),
]
MODEL = SequenceModel(VIEWS, OPENS, np.array(WEIGHTS), LEVELS)


def context(level, end):
    start = end - level.order + 1
    if start < 0 or OPENS[start + 1 : end + 1].any():
        return None
    return list(VIEWS[level.view][start : end + 1])


def leads(level, place, event):
    if isinstance(level, Transition):
        return CLOSES[place] and OPENS[event]
    own = context(level, place)
    return own is not None and not OPENS[event] and own == context(level, event - 1)


def longhand_following(place):
    chances, left = np.zeros(9), 1.0
    for level in LEVELS:
        weights = np.array([WEIGHTS[event] * leads(level, place, event) for event in range(9)])
        if weights.any():
            share = left * (1 - level.escape) * min(1, weights.sum())
            chances += share * weights / weights.sum()
            left -= share
    return chances + left * np.array(WEIGHTS) / sum(WEIGHTS)


FOLLOWING = [longhand_following(place) for place in range(9)]


def test_the_model_backs_off_as_defined():
    values = np.arange(9.0) ** 2
    assert np.allclose([MODEL.following(place) for place in range(9)], FOLLOWING)
    assert np.allclose(np.sum(FOLLOWING, axis=1), 1)
    assert np.allclose(MODEL.expected(values), FOLLOWING @ values)
    assert list(np.flatnonzero(MODEL.closest_following(1))) == [2, 5]


def sampler_of(allowed, may_close):
    length = len(allowed)
    closing = {time: (length - time == TAKES) & may_close for time in allowed}
    return Sampler(TimedSequenceModel(MODEL, TAKES), PathSpan(allowed, closing))


def every_path(allowed, path=(), time=0, chance=1.0):
    for event in range(9):
        end = time + TAKES[event]
        onward = chance * FOLLOWING[path[-1][1] if path else 1][event] * allowed[time][event]
        if onward and end == len(allowed) and CLOSES[event]:
            yield (*path, (time, event)), onward
        elif onward and end < len(allowed):
            yield from every_path(allowed, (*path, (time, event)), end, onward)


def copies_three(path):
    return len(path) > 2 and bytes(TUNE[place] for _, place in path[-3:]) in bytes(TUNE)


@pytest.mark.parametrize("veto", [None, copies_three])
def test_frequencies_match_exhaustive_enumeration(veto):
    allowed = {time: (VIEWS["pitch"] != time) * (1 + (VIEWS["pitch"] == 2)) for time in range(6)}
    exact = {
        path: chance
        for path, chance in every_path(allowed)
        if not (veto and any(veto(path[: end + 1]) for end in range(len(path))))
    }
    sampler, random = sampler_of(allowed, CLOSES), Random(1)
    drawn = (sampler.draw(MODEL.following(1), random, veto) for _ in range(12_000))
    counts = Counter(tuple(path) for path in drawn if path)
    draws = counts.total()
    assert draws > 11_000
    assert set(counts) <= set(exact)

    expected = np.array(list(exact.values())) * draws / sum(exact.values())
    seen = np.array([counts[path] for path in exact])
    common = expected >= 5
    expected, seen = (np.append(each[common], each[~common].sum()) for each in (expected, seen))
    freedom = len(seen) - 1
    assert freedom > 40
    assert ((seen - expected) ** 2 / expected).sum() < freedom + 3.5 * (2 * freedom) ** 0.5


def test_an_impossible_span_is_known_at_once():
    sampler = sampler_of(dict.fromkeys(range(3), ~CLOSES), CLOSES)
    assert not sampler.can_follow(MODEL.following(0))


def test_a_very_unlikely_span_does_not_underflow():
    only_first = dict.fromkeys(range(600), np.arange(9) == 0)
    sampler = sampler_of(only_first, True)
    assert sampler.draw(MODEL.following(0), Random(1)) == [(time, 0) for time in range(600)]
