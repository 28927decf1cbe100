from collections import Counter
from itertools import pairwise, product
from math import prod, sqrt
from pathlib import Path
from zlib import crc32

import pytest
from hypothesis import given

import perform
from tests.composing import notes, pitches
from tests.derive.generated import quick, randoms

COIN = "N -> 1 | 2\n"
HEADS_AND_TAILS = {60: 1 / 2, 62: 1 / 2}


def assert_drawn_from(draws, odds):
    """By a chi-squared test, at four standard deviations."""
    counts, freedom = Counter(draws), len(odds) - 1
    assert counts.keys() <= odds.keys()
    expected = {outcome: chance * len(draws) for outcome, chance in odds.items()}
    squares = sum((counts[each] - count) ** 2 / count for each, count in expected.items())
    assert squares < freedom + 4 * sqrt(2 * freedom) + 4


def jointly(odds, times):
    return {run: prod(odds[each] for each in run) for run in product(odds, repeat=times)}


def in_groups(draws, size):
    return list(zip(*[iter(draws)] * size, strict=True))


def test_weights_give_their_frequencies():
    text = "knob k = 0.5\nS -> repeat(20000) A\nA -> 1 @5 | 2 @k | 3 | 4 @0\nA -> 5 @(3*k)"
    assert_drawn_from(pitches(text), {60: 5 / 8, 62: 1 / 16, 64: 1 / 8, 67: 3 / 16})


def test_many_alternatives_are_equally_likely():
    text = "key C chromatic\nS -> repeat(8000) (" + " | ".join(map(str, range(1, 41))) + ")"
    assert_drawn_from(pitches(text), dict.fromkeys(range(60, 100), 1 / 40))


def test_random_includes_both_ends():
    text = "key C chromatic\nS -> repeat(5000) degree(random(1, 5))"
    assert_drawn_from(pitches(text), dict.fromkeys(range(60, 65), 1 / 5))


@pytest.mark.parametrize(
    "piece",
    [
        "repeat(3000) (N N N N)",
        "repeat(3000) ((1 | 2) (1 | 2) N degree(random(1, 2)))",
        "repeat(12000) N",
        "repeat(3000) repeat(2) repeat(2) N",
        "truncate(12000) loop N",
        "truncate(12000) A\nA -> N A",
        "repeat(3000) Twice Twice N\nTwice -> repeat(2)",
        "repeat(12000) (same | transpose(1)) 1",
        "grow(13) N\nN => N N",
        "grow(13) N\nN => N N\nN < N => N N",
    ],
)
def test_sibling_and_successive_choices_are_independent(piece):
    draws = pitches(f"S -> {piece}\n{COIN}")
    assert_drawn_from(in_groups(draws, 4), jointly(HEADS_AND_TAILS, 4))


def test_nested_choices_are_independent():
    text = "S -> repeat(9000) A\nA -> 1 B | 2 B\nB -> 1 (1 N | 2 N) | 2 (1 N | 2 N)\n" + COIN
    assert_drawn_from(in_groups(pitches(text), 4), jointly(HEADS_AND_TAILS, 4))


def test_successive_seeds_are_independent():
    piece = perform.parse(COIN)
    draws = [perform.render(piece, seed=seed).notes[0].pitch for seed in range(1500)]
    assert_drawn_from(list(pairwise(draws)), jointly(HEADS_AND_TAILS, 2))


def test_thin_drops_each_note_by_itself():
    kept = {(note.beat, note.pitch) for note in notes("S -> thin(1/4) repeat(4000) ((1 & 3) 1)")}
    fates = [
        ((beat, 60) in kept, (beat, 64) in kept, (beat + 1, 60) in kept)
        for beat in range(0, 8000, 2)
    ]
    assert_drawn_from(fates, jointly({True: 3 / 4, False: 1 / 4}, 3))


@quick(30)
@given(randoms)
def test_a_raised_weight_only_attracts(random):
    weights = [random.randint(1, 5) for _ in range(4)]
    text = "key C chromatic\nS -> repeat(200) A\nA -> 1 @{} | 2 @{} | 3 @{} | 4 @{}".format(
        *weights
    )
    raised, seed = random.randrange(4), random.randrange(1000)
    before = pitches(text, seed=seed)
    after = pitches(text, seed=seed, settings={f"A.{raised + 1}": weights[raised] * 3})
    assert {new for old, new in zip(before, after, strict=True) if new != old} == {60 + raised}


def test_a_set_weight_is_the_same_as_a_written_one():
    text = "S -> repeat(50) A\nA -> 1 @%s | 2 | 3"
    assert pitches(text % 1, settings={"A.1": 4}) == pitches(text % 4)


def test_the_seed_of_the_text_gives_way_to_a_given_one():
    text = "S -> repeat(40) (1 | 2 | 3)"
    assert pitches(f"seed 7\n{text}", seed=None) == pitches(text, seed=7) != pitches(text, seed=8)
    assert pitches(f"seed 7\n{text}", seed=8) == pitches(text, seed=8)


# If one of these fails, every seed that a user has kept now gives other music.
PINNED = {
    "eight": 130331222,
    "growth": 747980612,
    "context": 4091124318,
    "drums": 84390068,
    "parameters": 2871215823,
}


@pytest.mark.parametrize(("name", "checksum"), PINNED.items())
def test_a_seed_keeps_its_music(name, checksum):
    path = Path(__file__).parents[2] / "benchmarks" / "grammars" / f"{name}.grammar"
    played = perform.render(path, seed=7, bars=16).notes
    assert crc32(" ".join(str(each) for note in played for each in note[:5]).encode()) == checksum
