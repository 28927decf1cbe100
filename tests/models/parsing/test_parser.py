from collections import Counter
from fractions import Fraction
from math import comb, exp, inf, log, sqrt
from random import Random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import perform
from perform.models.parsing.coverage import UnparsableError
from perform.models.parsing.matching import Matching
from perform.models.parsing.parser import BudgetError, Parser
from perform.models.parsing.tree import unrolled
from tests.models.parsing.made_up import made_up
from tests.models.parsing.oracle import enumerated, melody, rendered


def parsed(text, notes, **options):
    grammar = perform.parse(text).grammar
    parser = Parser(grammar, **options)
    return parser, parser.find(melody(notes, grammar))


def quarters(*pitches):
    return [(Fraction(beat), Fraction(1), pitch) for beat, pitch in enumerate(pitches)]


def chance(parser, notes, **matching):
    return exp(parser.parse(melody(notes, parser.grammar), Matching(**matching)).log_probability)


def starts(notes):
    return [(beat, pitch) for beat, _, pitch in notes]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**9))
def test_inside_probabilities_equal_exhaustive_enumeration(seed):
    piece = perform.parse(made_up(Random(seed)))
    outcomes, unlisted = enumerated(piece, most_paths=24)
    assume(unlisted < 1e-9)
    parser = Parser(piece.grammar)
    for notes in [each for each in outcomes if len(dict(starts(each))) == len(each)][:5]:
        alike = sum(share for other, share in outcomes.items() if starts(other) == starts(notes))
        assert chance(parser, notes) == pytest.approx(outcomes[notes])
        assert chance(parser, notes, lengths=False) == pytest.approx(alike)


@pytest.mark.parametrize(
    "text",
    [
        "S -> S S | 1 @2 | nothing",
        "S -> (S S)/2 | 1 @2 | r",
        "S -> transpose(1) S 1 | 1",
        "S -> 1 + S | 1 - S | {+ 2} 1 @2",
        "S -> reverse T fit(2) T\nT -> 1 + T | 2*2 @2 | r",
        "S -> $a = M V $a $a\nM -> 1 2*2 | 3b r 5\nV -> invert | transpose(1) | V V",
        "S -> V (1 2*2 4)\nV -> reverse | invert | augment | V V",
        "S -> degree(random(1, 3)) Up(random(1, 2)) 1\nUp(n) -> transpose(n) | same @n",
    ],
)
def test_every_render_parses_about_as_often_as_it_is_played(text):
    piece, samples = perform.parse(text), 100
    parser = Parser(piece.grammar)
    for notes, count in Counter(rendered(piece, seed=n) for n in range(samples)).most_common(8):
        expected = samples * chance(parser, notes)
        assert expected > 0
        assert abs(count - expected) < 4 * sqrt(expected) + 1


@pytest.mark.parametrize(
    ("text", "pitch", "expected"),
    [
        ("S -> degree(2 / random(0, 2))", 62, 1 / 3),
        ("S -> degree(2 / random(0, 1))", 62, 1 / 2),
        ("S -> degree(random(0, 1) and 1 / random(0, 1))", 60, 1 / 4),
        ("S -> A(1 / random(0, 1))\nA(n) -> degree(n)", 60, 1 / 2),
        ("S -> diminish(random(0, 1)) 1", 60, 1 / 2),
        ("S -> V 1\nV -> diminish(random(0, 1))", 60, 1 / 2),
        ("S -> V(1 / random(0, 1)) 1\nV(n) -> transpose(n)", 62, 1 / 2),
        ("S -> A(random(0, 1))\nA(n) -> 2 @(1 / n)", 62, 1 / 2),
    ],
)
def test_a_random_value_that_fails_takes_away_only_its_own_chance(text, pitch, expected):
    assert chance(Parser(perform.parse(text).grammar), quarters(pitch)) == pytest.approx(expected)


def test_every_bracketing_is_counted():
    _, parse = parsed("S -> S S | 1 @3", quarters(*[60] * 30))
    catalan = comb(58, 29) // 30
    assert parse.log_probability == pytest.approx(log(catalan) + 29 * log(1 / 4) + 30 * log(3 / 4))
    assert parse.is_exact


def test_a_cycle_is_summed_however_likely_it_is():
    parser, parse = parsed("S -> A | 1\nA -> S @999 | B\nB -> A @9999 | 2", quarters(62))
    escapes = 1e-7 / (1 - 1e-3 * 0.9999)
    assert exp(parse.log_probability) == pytest.approx(escapes / (1 + escapes))
    assert [step.name for step in parser.derivation(parse)[1]] == ["S.1", "A.2", "B.2"]


@pytest.mark.parametrize("text", ["S -> 1 S | 1 @999", "S -> S 1 | 1 @999"])
def test_a_long_melody_neither_underflows_nor_takes_many_steps(text):
    parser, parse = parsed(text, quarters(*[60] * 1500), most_steps=100_000)
    best, steps = parser.derivation(parse)
    assert parse.log_probability == pytest.approx(1499 * log(0.001) + log(0.999))
    assert (best, len(steps)) == (pytest.approx(parse.log_probability), 1500)


def test_a_rule_that_ends_with_itself_is_shown_level():
    parser, parse = parsed("S -> N S | N\nN -> 1", quarters(*[60] * 20))
    assert {step.depth for step in unrolled(parser.derivation(parse)[1])} == {0, 1}


def test_trailing_rests_are_summed_over_and_leading_ones_count():
    parser, _ = parsed("S -> (r | nothing @3) 1 R\nR -> r R | nothing | 2", [])
    assert chance(parser, quarters(60)) == pytest.approx(3 / 4 * 1 / 2)


def test_an_endless_piece_gives_the_chance_of_opening_so():
    _, parse = parsed("S -> loop (1 2*2 | 1 3 @3 | 5 @4)", quarters(67, 60, 62))
    assert (exp(parse.log_probability), parse.matching.opening) == (pytest.approx(1 / 16), True)


def test_a_binding_is_drawn_where_it_is_heard():
    piece = perform.parse(
        "S -> $a = repeat(40) N  $b = invert $a  reverse $b $a\nN -> 1 | 2 | 3 | 4 | 5"
    )
    _, parse = parsed(piece.grammar.source.text, rendered(piece, seed=1), most_steps=50_000)
    assert parse.log_probability == pytest.approx(40 * log(1 / 5))


def test_the_derivation_tells_what_covers_each_note():
    text = "S -> M V M\nM -> 1 2 @3 | (3 | 5)*2  # low\nV -> same | reverse"
    parser, parse = parsed(text, quarters(60, 62, 62, 60))
    assert [step[:6] for step in parser.derivation(parse)[1]] == [
        (0, "S", "M V M", 1, 0, 4),
        (1, "M.1", "1 2", pytest.approx(0.75), 0, 2),
        (1, "V.2", "reverse", 0.5, 2, 2),
        (2, "M.1", "1 2", pytest.approx(0.75), 2, 2),
    ]


def test_no_derivation_is_minus_infinity_and_says_how_far_it_got():
    parser, parse = parsed("S -> 1 2 (3 | 4) 5", quarters(60, 62, 65, 66))
    assert (parse.log_probability, parse.reached) == (-inf, 3)
    assert parser.find(melody(quarters(61), parser.grammar)).log_probability == -inf


def test_a_runaway_meets_the_budget_at_its_place():
    with pytest.raises(BudgetError, match=r":\d+:\d+: parsing 3 notes takes more than 20,000"):
        parsed("S -> tie loop (1 | 2)", quarters(60, 62, 60), most_steps=20_000)


def test_all_that_it_cannot_handle_is_named_with_its_place():
    text = 'S -> (1 & 3) thin(1/2) A\nA -> "C" | 1 @(random(1, 2))\nUnused -> kick'
    with pytest.raises(UnparsableError) as caught:
        parsed(text, [])
    named = [line for line in str(caught.value).splitlines() if not line.startswith(" ")]
    assert [line.split()[5].strip(":") for line in named] == ["lines", "thin", "a", "random"]
    assert named[1].startswith("<grammar>:1:14: the parser cannot handle thin")


@pytest.mark.parametrize(
    "text",
    [
        "S -> invert (shift(36) Tune | 5)\nTune -> 1 2 | 1 2 3",
        "S -> invert Up(3)\nUp(n) if n > 0 -> shift(12) Up(n - 1)\nUp(n) if n = 0 -> 1 (2 | 3)",
        "S -> $a = shift(-15) (1 | 2)  invert shift(-15) ($a (3 | 5))",
        "S -> invert reverse invert (shift(15) (1 | 2) shift(-5) 3)",
    ],
)
def test_invert_finds_a_first_note_that_was_shifted_far(text):
    piece = perform.parse(text)
    outcomes, _ = enumerated(piece, most_paths=24)
    for notes, share in outcomes.items():
        assert chance(Parser(piece.grammar), notes) == pytest.approx(share)


def test_a_shift_too_far_to_guess_is_not_called_impossible():
    _, parse = parsed("S -> invert octave(-12) shift(144) (1 (2 | 3))", quarters(60, 59))
    assert parse.is_derived or not parse.is_exact
