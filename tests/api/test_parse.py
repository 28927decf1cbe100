import json
import re
from math import log

import pytest

import perform


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def played(*texts):
    for number, text in enumerate(texts):
        perform.render(perform.parse(text), f"{number}.mid", seed=number)
    return [f"{number}.mid" for number in range(len(texts))]


def parsed(grammar, text, **options):
    return perform.parse_melody(perform.parse(grammar), played(text), **options).melodies[0]


def learned(grammar, *texts, **options):
    return perform.learn_weights(perform.parse(grammar), played(*texts), **options)


def test_lengths_count_if_they_can():
    grammar = "S -> (1*2 | 1 r @3) 2"
    strict, loose = parsed(grammar, "S -> 1*2 2"), parsed(grammar, "S -> legato(0.8) (1*2 2)")
    assert (strict.probability, strict.lengths) == (pytest.approx(0.25), True)
    assert (loose.probability, loose.lengths) == (pytest.approx(1), False)
    assert "without regard to note lengths" in loose.summary


def test_a_melody_is_moved_to_the_key_and_the_first_bar():
    found = parsed("S -> 1 3 5 8 7 5 1", "key E major\nS -> r*8 1 3 5 8 7 5 1")
    assert (found.semitones, found.delay, found.lengths, found.probability) == (-4, "-8", True, 1)


@pytest.mark.parametrize(
    "text", ["swing 2/3\nS -> (1 2 3 4)/2 (5 4 3)/3", "S -> (1 2 3)/7 1*4/7 1 1"]
)
def test_swing_and_the_rounding_of_tuplets_are_taken_out(text):
    found = parsed(text, text)
    assert (found.probability, found.lengths) == (1, True)


def test_a_melody_that_stops_early_is_an_opening():
    assert "try --opening" in parsed("S -> 1 (2 | 4) 3", "S -> 1 2").summary
    assert parsed("S -> 1 (2 | 4) 3", "S -> 1 2", opening=True).probability == pytest.approx(0.5)


def test_knobs_and_weights_can_be_set():
    found = parsed("knob k = 0\nS -> 1 @k | 2", "S -> 1", settings={"k": 1, "S.2": 3})
    assert found.log_probability == pytest.approx(log(1 / 4))


def test_only_the_weights_change():
    text = "# two ways\r\nS  ->  1 (2|3)   # first\r\n    | 5 @(1/2)\r\nIdle -> 1 | 2 @7\r\n"
    fit = learned(text, "S -> 1 2", "S -> 1 2", "S -> 1 3", "S -> 5", "S -> 1 6", prior=0)
    assert fit.text == (
        "# two ways\r\nS  ->  1 (2 @0.667|3 @0.333) @0.75   # first\r\n"
        "    | 5 @0.25\r\nIdle -> 1 | 2 @7\r\n"
    )
    assert (fit.parsed, fit.unparsed) == (4, ["4"])
    assert "as far as note 1 of 2, but nothing gives note 2, a4 on beat 1" in fit.warnings[0]


def test_numbers_are_fitted_round_a_knob_and_the_unseen_stay_possible():
    grammar, music = "knob k = 0.5\nS -> 1 @k | 2 | 3 | 4 @0", ["S -> 1", *["S -> 2"] * 3]
    assert learned(grammar, *music, prior=0).text.endswith("1 @k | 2 @1.5 | 3 @0 | 4 @0")
    assert learned(grammar, *music, prior=1).text.endswith("1 @k | 2 @1 | 3 @0.25 | 4 @0")


def test_an_alternative_is_not_blamed_for_draws_that_its_guard_kept_it_from():
    grammar = "S -> A(0) A(1)\nA(n) -> 1\nA(n) if n -> 2"
    assert re.findall(r"@\S+", learned(grammar, "S -> 1 1", "S -> 1 2").text) == ["@0.5", "@0.5"]


def test_weights_are_recovered_through_ambiguity_and_operator_rules():
    known = (
        "S -> repeat(20) (V M)\nM -> 1 2*2 4 @0.6 | 2 3*2 5 @0.25 | N N @0.15\n"
        "N -> 3 @0.2 | 7, @0.8\nV -> same @0.5 | transpose(1) @0.3 | reverse @0.2"
    )
    fit = learned(re.sub(r" @\S+", "", known), *[known] * 100)
    true, fitted = ([float(n) for n in re.findall(r"@(\S+)", text)] for text in (known, fit.text))
    assert fitted == pytest.approx(true, abs=0.04)
    assert fit.bits_after < fit.bits_before


def test_a_recursive_operator_rule_is_fitted_through_its_cycles():
    fit = learned("S -> V (1 2)\nV -> same | reverse | V V", *["S -> 1 2"] * 3, "S -> 2 1", prior=0)
    best = -(3 * log(3 / 4) + log(1 / 4)) / log(2) / 8
    assert fit.bits_after == pytest.approx(best, abs=1e-4)


def test_it_is_an_error_if_nothing_parses():
    with pytest.raises(perform.PerformError, match="derives none of the melodies"):
        learned("S -> 1 1 | 2 2", "S -> 1 5 1")


def test_the_commands(run, tmp_path):
    (tmp_path / "g.grammar").write_text("S -> A invert A\nA -> 1 2 @3 | 3 5")
    music = played("S -> 1 2 3 1")[0]
    tree = run("parse", "g.grammar", music, "--plot", "tree.svg").out.splitlines()
    assert tree[0].startswith("0: 4 notes, probability 0.1875")
    assert " ".join(tree[-1].split()) == "│ │ A.2 -> 3 5 0.25 notes 3-4 e4 c4"
    assert ">invert<" in (tmp_path / "tree.svg").read_text()
    assert "1 of 1" in run("learn", "weights", "g.grammar", music, "-o", "fit.grammar").out
    report = json.loads(run("parse", "fit.grammar", music, "--json").out)
    assert report["melodies"][0]["probability"] == pytest.approx(0.25)
    assert "is an input" in run("learn", "weights", "g.grammar", music, "-o", "g.grammar").err
