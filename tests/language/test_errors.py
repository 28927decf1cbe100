"""What is refused at load, and how it is told."""

from contextlib import suppress

import pytest
from hypothesis import given

from perform.language.parse import LONGEST_TEXT, parse
from perform.language.source import GrammarError
from tests.composing import notes
from tests.derive.generated import Composer, quick, randoms

# Each text has ‸ where the caret should be.
MISTAKES = {
    "S -> 1 ‸Subjct\nSubject -> 1": "unknown rule Subjct: did you mean Subject?",
    "S -> ‸Invert 1": "did you mean invert? Built-in words are lower case",
    "S -> 1\n‸Bb3 -> 2": "Bb3 spells a note",
    "‸piece -> 1": "starts with a capital: write Piece",
    "S -> ‸0": "degrees start at 1",
    "S -> 1 ‸-1": "degrees start at 1",
    "S -> ‸f# 1": "needs an octave, as in f#4",
    "S -> ‸snair": "did you mean snare?",
    'S -> ‸"H7"': 'unknown chord "H7"',
    'S -> ‸"C 1': 'no closing "',
    "S -> ‸(1 2": "never closed",
    "S -> (1 2‸]": "expected ) to close the ( at 1:6",
    "S -> 1 2‸)": "closes nothing",
    "S ->‸": "for silence, write r or nothing",
    "S -> 1\n  A ‸-> 2": "a second arrow",
    "S -> 1\n‸2 3": "a line that continues is indented",
    "S -> 1 @2 ‸3": "after a weight",
    "S -> 1 @‸-1": "cannot be below 0",
    "S -> 1‸/0": "division by zero",
    "S -> ‸transpose (2) 1": "with no space before the bracket",
    "S -> ‸reverse(1 2)": "takes no arguments",
    "S -> ‸euclid(1, 2, 3) 1": "too many arguments: write euclid(k, n)",
    "S -> ‸A\nA(n) -> 1": "A takes 1 argument, not 0: write A(n)",
    "S -> A(1, 2)\n‸A(n, n) -> 1": "named twice",
    "‸S(n) -> 1": "the first rule is the piece",
    "S -> 1 ‸V\nV -> invert | reverse": "V is an operator with no item after it",
    "S -> V 1\nV -> ‸invert | nothing": "write same for no change",
    "S -> 1 ‸$x =": "$x = needs an item",
    "S -> ($x = 1 2) ‸$x": "$x is not bound here",
    "S -> ($x = 1 A) | A @0.001\nA -> ‸$x": "when A is reached from S",
    "S -> $theme = 1 ‸$them": "did you mean $theme?",
    "S -> transpose(‸up) 1": "unknown knob or parameter up",
    "S -> degree(‸eval(1))": "unknown function eval",
    "S -> degree(1 < 2 ‸< 3)": "join two comparisons with and",
    "voice bass\nS -> voice(‸base) 1": "did you mean bass?",
    "S -> ‸range(c4, g4) 1": "at least twelve pitches",
    "S -> ‸cc(128, 1)": "from 0 to 127",
    "S -> A\nA -> B 1\nB -> [‸A]": "A always comes back to itself",
    "S -> 1 & ‸S": "S always comes back to itself",
    "S -> V 1\nV -> invert ‸V": "V always comes back to itself",
    "S -> fit(1) repeat(1) ‸S 1": "S always comes back to itself",
    "S -> V ‸S 1\nV -> truncate(1/2) | augment": "S always comes back to itself",
    "S -> V 1\nV -> ‸V fit(0)": "V always comes back to itself",
    "S -> 1\nA < S ‸-> 1": "only a growth rule has neighbours",
    "‸temp 90": "did you mean tempo?",
    "tempo 90\n‸tempo 80": "set twice",
    "tempo ‸0": "a tempo is from",
    "meter 4/‸3": "a meter's bottom",
    "swing ‸1": "between 0 and 1",
    "key C ‸dorain": "did you mean dorian?",
    "key C ‸0 4 2": "rise",
    "voice a channel=‸17": "from 1 to 16",
    "voice a instrument=‸celo": "did you mean cello?",
    "knob size = ‸4": "outside its range",
    "‸# only a comment": "there is no rule to play",
    "S -> 1‸\0": "not plain text",
}


def refusal(text):
    with pytest.raises(GrammarError) as caught:
        parse(text, "x.grammar")
    return caught.value


@pytest.mark.parametrize(("marked", "said"), MISTAKES.items())
def test_a_mistake_is_named_and_located(marked, said):
    error = refusal(marked.replace("‸", ""))
    assert said in error.message
    assert error.at == marked.index("‸")


def test_the_report_shows_the_line_with_a_caret():
    assert str(refusal("# air\r\nS -> 1 Sx\r\n")).splitlines() == [
        "x.grammar:2:8: unknown rule Sx: did you mean S?",
        "  S -> 1 Sx",
        "         ^",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "S -> fit(0) S 1",
        "knob k = 0\nS -> fit(k) S 1",
        "S -> repeat(1/2) S 1",
        "S -> euclid(1, 1/2) S 1",
        "S -> (fit(0) | truncate(0)) S 1",
        "S -> V S 1\nV -> invert W\nW -> repeat(0)",
        "S -> V(0) S 1\nV(n) -> augment(n)",
        "S -> V 2 1\nV -> W V\nW -> truncate(0)",
    ],
)
def test_a_rule_may_use_itself_under_an_operator_that_skips_it(text):
    assert notes(text) == notes("S -> 1")


def test_control_characters_do_not_reach_the_terminal():
    assert "\x1b" not in str(refusal('S -> "\x1b[2J"'))


ABSURD = {
    "brackets": "S -> " + "(" * 10_000 + "1" + ")" * 10_000,
    "full brackets": "S -> " + "($x = 1 $x | $y = reverse " * 118 + "1" + " $y)*2" * 118,
    "a sum": "S -> degree(" + "1+" * 10_000 + "1)",
    "signs": "S -> degree(" + "-" * 10_000 + "1)",
    "an arrow's shaft": "S " + "-" * 300_000,
    "a name": "S -> " + "A" * 300_000,
    "a number": "S -> 1*" + "9" * 5_000,
    "a product": "S -> 1" + ("*" + "9" * 99) * 20,
    "its length": "S -> " + "1 " * LONGEST_TEXT,
}


@pytest.mark.parametrize("text", ABSURD.values(), ids=ABSURD)
def test_the_absurd_gets_a_short_located_error(text):
    error = refusal(text)
    assert str(error).startswith("x.grammar:1:")
    assert len(str(error)) < 800


@pytest.mark.parametrize(
    "level",
    ["(%s)", "[A & tie %s]", "($x = reverse %s $x | 1 @0)*1", "{A & invert %s/1}", "V (%s)*(k)"],
)
def test_the_deepest_nesting_that_loads_also_plays(level):
    def nested(depth):
        item = "A"
        for _ in range(depth):
            item = level % item
        return f"knob k = 1\nS -> grow(1) {item}\nA -> 1\nA < A => A\nV -> same"

    for depth in range(121, 30, -1):
        with suppress(GrammarError):
            parse(nested(depth))
            break
    assert notes(nested(depth))


@quick(300)
@given(randoms)
def test_a_mangled_grammar_loads_or_gets_an_error_inside_its_text(random):
    composer = Composer(random, by_chance=True)
    text = list(composer.grammar(composer.item(2)))
    for _ in range(2):
        text[random.randrange(len(text))] = random.choice([*'()[]{}|&@$"#=<>,.*/-0\n²é', ""])
    try:
        assert parse("".join(text)).rules
    except GrammarError as error:
        assert 0 <= error.at <= len(text)
