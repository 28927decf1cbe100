from fractions import Fraction

import pytest
from hypothesis import given

from perform.language.parse import parse
from tests.composing import pitches, score
from tests.derive.generated import Composer, quick, randoms


def heading(statements):
    return parse(f"{statements}\nS -> 1").heading


def test_the_defaults():
    grammar = parse("S -> 1", "songs/air.grammar")
    found = grammar.heading
    assert (found.title, found.tempo, str(found.meter)) == ("air", 120, "4/4")
    assert (str(found.key), found.swing, grammar.seed) == ("C major", Fraction(1, 2), None)
    assert found.voices == (("main", 1, None),)


def test_the_settings():
    grammar = parse('title "No. #1 -> on"\ntempo 96.5\nmeter 6/8\nswing 2/3\nseed 7\nS -> 1')
    found = grammar.heading
    assert (found.title, found.tempo, found.meter) == ("No. #1 -> on", Fraction(193, 2), (6, 8))
    assert (found.swing, grammar.seed) == (Fraction(2, 3), 7)


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("f# MINOR", "F# minor"),
        ("B♭", "Bb major"),
        ("Am", "A minor"),
        ("D harmonic minor", "D harmonic-minor"),
        ("C 0 2 3 7 8", "C 0 2 3 7 8"),
    ],
)
def test_keys(written, name):
    assert str(heading(f"key {written}").key) == name


def test_voices_take_the_next_free_channel_but_ten():
    voices = heading("".join(f"voice v{n}\n" for n in range(10)) + "voice last channel=2").voices
    assert [voice.channel for voice in voices] == [1, 3, 4, 5, 6, 7, 8, 9, 11, 12, 2]


@pytest.mark.parametrize("name", ["cello", "Cello", "violoncello", '"Cello"', "43"])
def test_instruments(name):
    assert heading(f"voice a instrument={name} channel=3").voices == (("a", 3, 42),)


def test_a_knob_moves_in_whole_steps_only_with_a_range_of_whole_numbers():
    knobs = parse("knob a = 4 in 1..16\nknob b = 1\nknob c = 1.0 in 0..4\nS -> 1").knobs.values()
    assert [(knob.lowest, knob.highest, knob.whole) for knob in knobs] == [
        (1, 16, True),
        (0, 1, False),
        (0, 4, False),
    ]


def test_lines_that_continue():
    assert score("S -> 1 # one\n\n# aside\n  f#4\n& 5\n| 2 @0") == "0:1:60 0:1:67 1:1:66"


def test_what_a_word_processor_puts_in():
    assert parse("\ufeffS\u00a0→ 3♭ f♯4 2’ “Dm7” – 1×2").rules["S"].alternatives == (
        parse('S -> 3b f#4 2\' "Dm7" - 1*2').rules["S"].alternatives
    )


def test_the_order_of_binding():
    loose = "S -> 2 @0 | transpose(1) 1*2 3 & 5"
    assert score(loose) == score("S -> ((transpose(1) (1*2)) 3) & 5") == "0:2:62 0:1:67 2:1:64"


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3", 7),
        ("10 - 4 - 3", 3),
        ("1/3 * 3", 1),
        ("(0.1 + 0.2) * 10", 3),
        ("-7 % 3", 2),
        ("min(3, n, 9) + max(1, 2)", 4),
        ("abs(-n) + floor(7/2)", 5),
        ("(n < 3) + (n >= 2) + (n != 2) + (n = 2)", 3),
        ("not n > 2 and (n = 1 or n = 2)", 1),
        ("n = 2 or 1/(n - 2)", 1),
        ("random(n, n)", 2),
    ],
)
def test_expressions(expression, value):
    assert pitches(f"key C chromatic\nS -> A(2)\nA(n) -> degree({expression})") == [59 + value]


@quick(60)
@given(randoms)
def test_wording_reads_back_as_the_same_rules_whatever_the_layout(random):
    composer = Composer(random, by_chance=True)
    text = composer.grammar(composer.item(3))
    rules = parse(text).rules
    heading, rest = text.split("Piece", 1)
    spread = "".join(char + "\t# (aside\r\n " * (char in "|&[") for char in rest)
    assert parse(f"{heading}Piece{spread}").rules.keys() == rules.keys()
    wording = "\n".join(rule.wording for rule in parse(f"{heading}Piece{spread}").rules.values())
    again = parse(heading + wording).rules
    assert [each.alternatives for each in again.values()] == [
        each.alternatives for each in rules.values()
    ]
