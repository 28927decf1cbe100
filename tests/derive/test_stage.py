"""A derivation as the stage uses it: in slices, against an open timeline, and forgiving."""

import gc
import sys
from fractions import Fraction
from itertools import product, repeat

import pytest
from hypothesis import given

from perform.derive.timeline import Hold, Move, Redraw, Timeline
from perform.language.knobs import edition, weight_names
from tests.composing import BEAT, derivation, derive, heard
from tests.derive.generated import Composer, quick, randoms


def made_up(random):
    composer = Composer(random, by_chance=True)
    around = random.choice(["", "loop", f"{composer.operator()} repeat(3)"])
    return composer.grammar(f"{around} {composer.item(random.randint(2, 4))}")


def coin(random):
    return random.random() < 0.5


def move(deriving, timeline, name, value, glide=0):
    timeline.events.append(
        Move(deriving.frontier, name, value, edition(deriving.grammar, name), glide)
    )


@quick(500)
@given(randoms)
def test_any_slices_give_the_notes_of_one_render(random):
    text, widest = made_up(random), random.choice([BEAT // 7, BEAT, 3 * BEAT])
    events, changes = derive(derivation(text), 16)
    sliced = derivation(
        text, timeline=Timeline(open=coin(random)), forgiving=coin(random), trace=coin(random)
    )
    slices = iter(lambda: random.randint(1, widest), 0)
    steps = iter(lambda: random.choice([1, 5, 50, None]), 0)
    sliced_events, sliced_changes = derive(sliced, 16, slices, steps)
    assert heard(sliced_events) == heard(events), text
    assert sorted(sliced_changes) == sorted(changes), text
    assert sliced.take_faults() == []


@quick(300)
@given(randoms)
def test_a_performance_is_a_function_of_its_timeline(random):
    text, timeline, events = made_up(random), Timeline(open=True), []
    live = derivation(text, timeline=timeline, forgiving=coin(random), trace=coin(random))
    while live.reached < 12 * BEAT:
        rule, luck = random.choice(list(live.grammar.rules)), random.random()
        if luck < 0.3:
            name = random.choice(["k", random.choice(weight_names(live.grammar))])
            move(live, timeline, name, random.randint(0, 4), random.choice([0, 2 * BEAT]))
        elif luck < 0.4:
            held = Hold(live.frontier, rule, "a", random.choice([None, 5]))
            timeline.events.append(random.choice([held, Redraw(live.frontier, rule)]))
        ends = [live.frontier + random.randint(1, BEAT), (live.frontier // BEAT + 1) * BEAT]
        until = min(12 * BEAT, random.choice(ends))
        events += live.advance(until, random.choice([1, 50, None])).events
    again, _ = derive(derivation(text, timeline=Timeline(timeline.events)), 12)
    assert heard(events) == heard(again), text


@quick(60)
@given(randoms)
def test_notes_are_handed_over_in_time_order(random):
    events, _ = derive(derivation(made_up(random)), 16, repeat(BEAT // 3), repeat(20))
    assert [event[:5] for event in events] == sorted(event[:5] for event in events)


@pytest.mark.parametrize(
    ("piece", "expected"),
    [
        ("loop degree(k)", [60, 60, 62, 62, 62, 62]),
        ("loop transpose(k - 1) (1 1 1)", [60, 60, 60, 62, 62, 62]),
        ("loop reverse repeat(3) degree(k)", [60, 60, 60, 62, 62, 62]),
        ("loop (1 @(2 - k) | 2 @(k - 1))", [60, 60, 62, 62, 62, 62]),
        ("r r skip(2) loop degree(k)", [62, 62, 62, 62]),
    ],
)
def test_a_knob_is_read_where_its_choice_or_operator_starts(piece, expected):
    timeline = Timeline(open=True)
    live = derivation(f"knob k = 1 in 1..2\nS -> {piece}", timeline=timeline)
    events, _ = derive(live, 2)
    move(live, timeline, "k", 2)
    assert [event[2] for event in events + derive(live, 6)[0]] == expected


def on_stage(piece, timeline=None):
    text = f"voice a\nvoice b\nknob k = 0\nS -> {piece}\nGood -> voice(b) (3 4 5 6)"
    return derivation(text, timeline=timeline, forgiving=True, trace=True)


def perform(live, beats):
    """Derive a quarter of a beat at a time, and check that Good's notes never come late."""
    events = []
    while (start := live.frontier) < beats * BEAT:
        passage = live.advance(start + BEAT // 4, 12_000)
        assert all(event[0] >= start for event in passage.events if event[1] == 1)
        events += passage.events
    return events


FAILING = {
    "1 degree(1/k)": "division by zero",
    "tie (1 2 degree(1/k))": "division by zero",
    "1 Spin(1)\nSpin(n) if n > 0 -> Spin(n + 1)": "steps within one beat",
    "1 [Bad] Bad": "lines are playing",
    "1 (Bad & Bad)": "lines are playing",
    "1 Bad/2": "in rule Bad",
}


@pytest.mark.parametrize(
    ("around", "bad"),
    [
        *product(["Bad & loop Good", "[loop Good] Bad"], FAILING),
        *product(["loop (Bad & Good)", "loop ([Bad] Good)"], list(FAILING)[:2]),
    ],
)
def test_the_other_lines_play_on_note_for_note_and_on_time(around, bad):
    live = on_stage(f"{around}\nBad -> {bad}")
    events = perform(live, 12)
    assert heard(events, voice=1) == heard(derive(on_stage("loop Good"), 12)[0])
    assert any(FAILING[bad] in fault.message for fault in live.take_faults())


def test_a_line_that_never_comes_to_be_whole_holds_up_no_other():
    events = perform(on_stage("reverse loop 1 & loop Good"), 4)
    assert [event[2] for event in events] == [64, 65, 67, 69]


@pytest.mark.parametrize(
    "piece",
    [
        "loop {+ - 1 + degree(1/k) r r} & loop Good",
        "Bad & loop Good\nBad -> {1 + degree(1/k) r r} Bad",
        "loop (Bad & Good)\nBad -> 1 + degree(1/k)",
        "(Bad & repeat(9) Good) 7\nBad -> {1 + degree(1/k) r r} Bad",
    ],
)
def test_a_failing_line_rests_until_each_barline_and_plays_once_it_is_mended(piece):
    timeline = Timeline(open=True)
    live = on_stage(piece, timeline)
    events = perform(live, 10)
    assert [fault.message for fault in live.take_faults()] != []
    move(live, timeline, "k", 1)
    events += perform(live, 20)
    played = [(note[0], note[2]) for note in heard(events, voice=0)]
    assert played == [(0, 60), (4, 60), (8, 60), (12, 60), (13, 62), (16, 60), (17, 62)]
    assert live.take_faults() == []


def test_a_side_that_tries_again_ends_with_its_section():
    timeline = Timeline(open=True)
    live = on_stage("(Bad & repeat(2) Good) Good\nBad -> degree(1/k) Bad", timeline)
    events = perform(live, 2)
    move(live, timeline, "k", 1)
    events += perform(live, 16)
    assert [note[0] for note in heard(events, voice=0)] == [4, 5, 6, 7]
    assert [note[0] for note in heard(events, voice=1)] == list(range(12))


def test_failed_branches_do_not_pile_up():
    timeline = Timeline(open=True)
    live = on_stage("loop ([degree(1/k)] Good)", timeline)
    perform(live, 39)
    move(live, timeline, "k", 1)
    assert [note[0] for note in heard(perform(live, 48), voice=0)] == [40, 40, 44]


def test_on_stage_lasts_cuts_or_pads_and_says_so():
    live = on_stage("lasts(2) 1 lasts(3/2) (2 3 4) 5")
    assert [(note[0], note[3]) for note in heard(perform(live, 8))] == [
        (0, 1),
        (2, 1),
        (3, Fraction(1, 2)),
        (Fraction(7, 2), 1),
    ]
    assert "should last 2 beats, but lasts 1 beat" in live.take_faults()[0].message


FOR_EVER = [
    "loop (1 | 2)",
    "1 S",
    "(1 | 2) 3 invert S",
    "1 transpose(1) shift(-2) octave(1) invert(1) S",
    "1 range(c4, b4) transpose(1) S",
    "1 3 invert range(c4, b4) shift(1) S",
    "1 V S\nV -> transpose(1) | invert | range(c4, b4) | transpose(-1)",
    "1 {+ - S}",
    "1 [N N] (N N & S)\nN -> 1 | 2",
    "$m = (1 2 3) E\nE -> $m = V $m $m E\nV -> invert | reverse | rotate(1)",
    "$r = (1 1/2) rhythm($r) tie loop (1 | 2)",
    'loop ($c = ("C" | "F") over($c) revoice(1) (N & N))\nN -> 1 | 3',
    "loop ([degree(1/k)] (1 degree(1/k) & 1 2))\nknob k = 0",
]


@pytest.mark.parametrize("trace", [False, True])
@pytest.mark.parametrize("piece", FOR_EVER)
def test_constant_memory_and_steady_work(piece, trace):
    live = derivation(f"S -> {piece}", trace=trace, forgiving=True)

    def play(beats):
        steps, faults = live.steps, []
        for _ in range(beats // 8):
            assert live.advance(live.frontier + 8 * BEAT).events
            faults = live.take_faults() or faults
        assert bool(faults) == ("1/k" in piece)
        gc.collect()
        return sys.getallocatedblocks(), live.steps - steps

    gc.freeze()  # so that collecting looks only at what this test made
    try:
        play(800)
        (early_blocks, early_steps), (blocks, steps) = play(800), play(3200)
    finally:
        gc.unfreeze()
    assert blocks - early_blocks < 2000
    assert steps < 4 * early_steps * 1.25
