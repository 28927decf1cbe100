from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perform.errors import PerformError
from perform.models.taste.candidates import Examples
from perform.models.taste.demotion import demote
from perform.models.taste.gradual import GradualLearner
from perform.models.taste.learner import learn
from perform.models.taste.pairs import Pairs
from tests.models.taste.tunes import CASES, minded, tune

TWINKLE = tune(CASES["melodies"][0]["midi"], "twinkle")
LEARNERS = pytest.mark.parametrize("gradual", [GradualLearner(), None], ids=["gla", "rcd"])


def test_demotion_finds_the_published_strata():
    case = CASES["rcd_published"]
    contests = [([winner], losers) for winner, *losers in case["tableaux_winner_first"].values()]
    demotion = demote(Pairs.of(contests, len(case["constraints"])))
    assert demotion.strata == case["strata_top_first"]
    assert not demotion.unresolved.any()


def test_gradual_learning_finds_the_published_gaps():
    case = CASES["gla_published"]
    contests = [([pair["winner"]] * pair["weight"], [pair["loser"]]) for pair in case["pairs"]]
    gradual = GradualLearner(case["steps"], case["plasticity"], case["noise"], case["start"])
    values = [gradual.learn(Pairs.of(contests, 3), seed)[-1].values for seed in range(5)]
    gesture, nm, tp = np.median(values, axis=0)
    gaps = {"gesture_minus_nm": gesture - nm, "tp_minus_gesture": tp - gesture}
    for name, (least, most) in case["gaps_seen_over_20_seeds"].items():
        assert least <= gaps[name] <= most
    assert [gesture, nm, tp] == pytest.approx(case["published_values"], abs=0.7)


def test_without_noise_a_tie_is_the_only_error():
    pairs = Pairs.of([([[0, 1, 0]], [[2, 0, 0]])], 3)
    assert GradualLearner(7, 0.25, 0, 10).learn(pairs, -1)[-1] == (7, 0, (10.25, 9.75, 10))


ROWS = st.lists(st.tuples(*[st.integers(0, 2)] * 4), min_size=1, max_size=4)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(ROWS, ROWS)
def test_demotion_resolves_all_exactly_when_some_order_does(winners, losers):
    differing = [(winner, loser) for winner, loser in product(winners, losers) if winner != loser]

    def satisfies(order):
        return all([w[c] for c in order] < [x[c] for c in order] for w, x in differing)

    pairs = Pairs.of([(winners, losers)], 4)
    demotion = demote(pairs)
    order = [index for stratum in demotion.strata for index in stratum]
    assert (pairs.total, pairs.informative) == (len(winners) * len(losers), len(differing))
    assert sorted(order) == [0, 1, 2, 3]
    possible = any(map(satisfies, permutations(range(4))))
    assert possible == satisfies(order) == (not demotion.unresolved.any())


def test_pairs_are_counted_across_blocks():
    pairs = Pairs.of([([[count % 3] for count in range(300)], [[1]] * 400)], 1)
    assert (pairs.total, *pairs.votes()) == (120_000, [40_000], [40_000])


@LEARNERS
def test_neighbours_are_inconsistent_and_still_ranked(gradual):
    lesson = learn(Examples([TWINKLE]), gradual, 1)
    assert lesson.pairs == 4 * 14
    assert "inconsistent" in lesson.summary()[-1]
    assert len(lesson.unresolved_pairs) == lesson.unresolved > 0
    assert all(pair.for_loser for pair in lesson.unresolved_pairs)
    assert lesson.won > 0.7 * lesson.informative
    assert {"NON-SCALE", "NONSTEP"} <= set().union(*minded(lesson.taste)[:3])
    assert not {"REPEAT", "PEAK-EARLY"} & set().union(*minded(lesson.taste))
    assert learn(Examples([TWINKLE]), gradual, 1).taste == lesson.taste


@LEARNERS
def test_a_winner_that_is_better_in_every_way_still_teaches(gradual):
    examples = Examples([tune([60, 62, 64, 62, 60])], [tune([60, 62, 66, 62, 60])])
    lesson = learn(examples, gradual, 1)
    assert lesson.consistent
    assert minded(lesson.taste) == [{"NONSTEP", "NON-SCALE"}]


def test_lengths_can_be_allowed_for():
    good, bad = [tune([60, 64, 62, 60] * 4)], [tune([60, 64, 60, 64])]
    for per_note, votes in ((False, (0, 1)), (True, (1, 0))):
        ranking = learn(Examples(good, bad, per_note=per_note), None, 1).ranking
        assert [rank[-2:] for rank in ranking if rank.constraint == "NONSTEP"] == [votes]


@pytest.mark.parametrize(
    "setting", [{"steps": 0}, {"plasticity": 0}, {"noise": float("nan")}, {"start": float("inf")}]
)
def test_settings_are_checked(setting):
    with pytest.raises(PerformError, match=next(iter(setting))):
        GradualLearner(**setting)
