import subprocess
import sys
from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest

import perform
from perform.models.taste.candidates import Examples
from perform.models.taste.constraints import NAMES
from perform.models.taste.gradual import GradualLearner
from perform.models.taste.learner import learn
from perform.models.taste.marks import Marks
from perform.models.taste.taste import Taste
from perform.music.key import C_MAJOR
from tests.models.taste.tunes import LEAPING, STEPWISE, minded, ranking, tune, walk


def best(taste, *draws):
    return min(draws, key=lambda draw: taste.cost(draw, C_MAJOR))


def leaps(pitches):
    return sum(abs(after - before) >= 7 for before, after in pairwise(pitches))


@pytest.fixture(scope="module")
def leaps_left():
    piece = perform.parse("S -> loop Note\nNote -> 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8")
    pitches = [note.pitch for note in perform.render(piece, bars=2 * 32 * 16, seed=1).notes]
    draws = [pitches[first : first + 8] for first in range(0, len(pitches), 8)]

    def share(taste):
        chosen = [best(taste, *draws[first : first + 32]) for first in range(0, len(draws), 32)]
        return 32 * sum(map(leaps, chosen)) / sum(map(leaps, draws))

    return share


@pytest.mark.parametrize("gradual", [GradualLearner(), None], ids=["gla", "rcd"])
def test_stepwise_against_leaping_cuts_the_leaps_to_a_quarter(gradual, leaps_left):
    for seed in range(16):
        chance, each = Random(seed), 1 + seed % 6
        tunes = ([tune(walk(chance, moves)) for _ in range(each)] for moves in (STEPWISE, LEAPING))
        assert leaps_left(learn(Examples(*tunes), gradual, seed).taste) <= 0.25


@pytest.mark.parametrize("good", [True, False])
def test_the_first_mark_is_enough(good, leaps_left):
    for seed in range(4):
        phrase = walk(Random(seed), STEPWISE if good else LEAPING)
        assert leaps_left(Marks().with_mark(phrase, C_MAJOR, good=good).taste) <= 0.25


def test_the_neutral_taste_prefers_nothing():
    assert Taste().cost([60, 73, 54], C_MAJOR) == Taste().cost([64, 62, 60], C_MAJOR)
    assert len({Taste(), Taste()}) == 1


def test_a_higher_constraint_outweighs_any_number_of_lower_faults():
    once_outside, repetitive = [60, 61, 62, 64, 65], [60, 60, 60, 60, 60]
    assert best(ranking(NON_SCALE=110, REPEAT=105), once_outside, repetitive) == repetitive
    assert best(ranking(NON_SCALE=105, REPEAT=110), repetitive, once_outside) == once_outside
    assert best(ranking(NON_SCALE=105, REPEAT=106), once_outside, [60, 60, 62, 64, 65]) == (
        once_outside
    )
    assert best(ranking(NON_SCALE=106, REPEAT=105), repetitive, once_outside) == once_outside


def test_being_short_is_no_merit():
    long = [60, 67, 65, 64, 62, 64, 65, 72, 71, 69, 67, 65]
    assert best(ranking(LEAP=110), [], [60], [60, 62], [60, 67, 65], long) == long


def test_a_leap_is_graver_than_a_skip_unless_the_examples_dispute_it():
    assert minded(ranking(LEAP=110, NONSTEP=111)) == [{"LEAP"}, {"NONSTEP"}]
    apart = ranking(LEAP=105, NONSTEP=110)
    assert minded(apart) == [{"NONSTEP"}, {"LEAP"}]
    assert minded(replace(apart, lifted=frozenset({NAMES.index("LEAP")})))[0] == {"LEAP"}


def test_a_mark_blames_what_sets_the_phrase_apart_from_those_heard():
    usual, odd = [60, 67, 60, 67, 62, 69, 62, 60], [60, 68, 61, 68, 61, 69, 62, 60]
    marks = Marks().with_heard(usual, C_MAJOR).with_heard(odd, C_MAJOR)
    assert minded(marks.with_mark(odd, C_MAJOR, good=False).taste)[0] == {"NON-SCALE"}


def test_a_few_marks_overturn_a_loaded_ranking():
    repeating, leaping = [60, 60, 62, 62, 64, 64, 62, 62], [60, 67, 62, 69, 64, 71, 62, 60]
    marks = Marks(ranking(REPEAT=900, LEAP=-500, NONSTEP=-400))
    assert best(marks.taste, repeating, leaping) == leaping
    for _ in range(2):
        marks = marks.with_mark(repeating, C_MAJOR, good=True).with_mark(
            leaping, C_MAJOR, good=False
        )
    assert best(marks.taste, leaping, repeating) == repeating


def test_marks_can_be_changed_and_memory_is_bounded():
    chance, marks = Random(1), Marks()
    assert marks.with_mark([60, 62], C_MAJOR, good=True) is marks
    for _ in range(40):
        phrase = walk(chance, LEAPING)
        marks = marks.with_mark(phrase, C_MAJOR, good=True).with_mark(phrase, C_MAJOR, good=False)
    assert (len(marks.good), len(marks.bad)) == (0, 16)


def test_the_stage_needs_no_numpy():
    code = (
        "import perform.files.learned.taste, perform.models.taste.marks, sys; print(*sys.modules)"
    )
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
