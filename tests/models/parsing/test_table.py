from fractions import Fraction
from math import inf, log
from random import Random

import pytest

import perform
from perform.models.parsing import parser as parsing
from perform.models.parsing.matching import Matching
from perform.models.parsing.parser import Parser
from tests.models.parsing.oracle import melody, rendered

WRAPPERS = [
    *("", "transpose(1)", "shift(-1)", "invert(3)", "reverse", "augment", "replace(1,5)"),
    *("range(c4,d5)", "key(D dorian)", "(same | reverse @2)", "transpose(random(0, 2))"),
]
MOTIFS = ["1", "2", "1 2*2", "3b r 1", "c4 1/2", "2 r"]


def ambiguous(random):
    wrap, motif = (lambda: random.choice(WRAPPERS)), (lambda: random.choice(MOTIFS))
    return f"""Piece -> {wrap()} S
S -> S S @2 | S {wrap()} M S | reverse S | T | {wrap()} M @5
T -> S | {wrap()} {wrap()} M
M -> {motif()} | {motif()} @2 | 1"""


@pytest.mark.parametrize("seed", range(25))
def test_the_table_agrees_with_the_chart(seed, monkeypatch):
    monkeypatch.setattr(parsing, "_FIRST_STEPS", 0)
    piece = perform.parse(ambiguous(Random(seed)))
    tune = melody(rendered(piece, seed=seed)[:12], piece.grammar)
    matching = Matching(lengths=seed % 2 == 0)
    table, chart = Parser(piece.grammar), Parser(piece.grammar, for_fitting=True)
    quick, slow = table.parse(tune, matching), chart.parse(tune, matching)
    assert quick.log_probability == pytest.approx(slow.log_probability)
    assert quick.reached == slow.reached
    best, steps = table.derivation(quick)
    assert best == pytest.approx(chart.derivation(slow)[0])
    assert best == -inf or steps[0].notes == len(tune)


def test_endless_transposition_is_summed_without_listing_its_ways():
    grammar = perform.parse("S -> S S | transpose(1) S | transpose(-1) S | 1").grammar
    parser = Parser(grammar, most_steps=10_000)
    luck = Random(1)
    notes = [(Fraction(n), 1, luck.choice([60, 62, 64, 65, 67, 69, 71])) for n in range(40)]
    parse = parser.find(melody(notes, grammar))
    best, steps = parser.derivation(parse)
    assert best < parse.log_probability
    assert best == pytest.approx(sum(log(step.probability) for step in steps))
    assert [step.first_note for step in steps if step.name == "S.4"] == list(range(40))
