from fractions import Fraction

import pytest
from hypothesis import given

from perform.errors import PerformError
from perform.language.edits import with_values
from perform.language.knobs import checked_value, edition, find_setting, weight_names
from perform.language.parse import parse
from tests.derive.generated import Composer, quick, randoms

TEXT = (
    "\ufeffknob daring = 0.3   # keep\r\n"
    "knob size = −4 in -8..16\r\n"
    "knob wide = 1.5 in 0..4\r\n"
    "S →  Vary 1   @3  # first\r\n"
    "   | (2 | 3 @5)    # second\r\n"
    "Vary -> invert @(daring * 2)\r\n"
    "Vary -> same @1/2\r\n"
)
GRAMMAR = parse(TEXT)


@pytest.mark.parametrize(
    ("name", "value", "old", "new"),
    [
        ("daring", Fraction(3, 4), "0.3 ", "0.75 "),
        ("size", 12, "−4", "12"),
        ("wide", Fraction(2), "1.5", "2.0"),
        ("S.1", Fraction(1, 3), "@3", "@1/3"),
        ("S.2", 0, "@5)", "@5) @0"),
        ("S.2", 1, "", ""),
        ("Vary.1", 2, "@(daring * 2)", "@2"),
        ("Vary.2", 7, "@1/2", "@7"),
    ],
)
def test_only_that_number_changes(name, value, old, new):
    edited = with_values(GRAMMAR, {name: value})
    assert edited == TEXT.replace(old, new)
    assert [knob.whole for knob in parse(edited).knobs.values()] == [False, True, False]


@quick(60)
@given(randoms)
def test_weights_read_back_and_the_music_is_untouched(random):
    composer = Composer(random, by_chance=True)
    grammar = parse(composer.grammar(composer.item(3)))
    names = weight_names(grammar)
    values = {name: Fraction(random.randrange(30), random.randint(1, 12)) for name in names}
    edited = parse(with_values(grammar, values))
    for name in names:
        assert find_setting(edited, name).weight.value == values[name]
        assert find_setting(edited, name).item == find_setting(grammar, name).item


def test_values_are_exact_and_a_stepped_knob_rounds_down():
    assert checked_value(GRAMMAR, "daring", 0.1) == Fraction(1, 10)
    assert checked_value(GRAMMAR, "Vary.2", "1/3") == Fraction(1, 3)
    assert checked_value(GRAMMAR, "size", "2.9") == 2


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("darin", 1, "did you mean daring"),
        ("Vary.3", 1, "Vary has 2 alternatives"),
        ("daring", 2, "goes from 0 to 1"),
        ("S.1", -1, "goes from 0"),
        *[("daring", text, "takes a number") for text in ("much", "1/0", "nan", "1e999999999")],
    ],
)
def test_a_wrong_setting_is_refused(name, value, said):
    with pytest.raises(PerformError, match=said):
        checked_value(GRAMMAR, name, value)


def test_an_edition_ignores_layout_and_other_rules():
    assert edition(parse(TEXT.replace("   @3  # first", " @3")), "S.1") == edition(GRAMMAR, "S.1")
    edited = parse(TEXT.replace("same", "reverse"))
    assert edition(edited, "S.1") == edition(GRAMMAR, "S.1")
    assert edition(edited, "Vary.1") != edition(GRAMMAR, "Vary.1")
