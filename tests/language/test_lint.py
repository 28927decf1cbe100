import pytest

from perform.language.lint import lint_warnings
from perform.language.parse import parse

# Each text has ‸ where the caret should be.
DOUBTFUL = {
    "S -> 1\n‸Spare -> 2": "unused rule Spare",
    "knob ‸k = 1\nS -> 1": "unused knob k",
    "voice a\nS -> ‸voice(a) 1 2 3": "takes only the first note",
    "S -> loop 1 ‸2": "never plays",
    "S -> ‸$x = 1 2": "never played",
    "S -> A\nA -> 1\n‸A => A A": "only inside grow(n)",
    "S -> ‸1*0": "gives nothing",
    "S -> velocity(‸200) 1": "within 1 to 127",
    "voice a channel=1 instrument=flute\nvoice ‸b channel=1 instrument=oboe\nS -> 1": "share",
}


@pytest.mark.parametrize(("marked", "said"), DOUBTFUL.items())
def test_what_is_rarely_meant_gets_a_warning(marked, said):
    ((at, message),) = lint_warnings(parse(marked.replace("‸", "")))
    assert said in message
    assert at == marked.index("‸")


def test_what_is_well_meant_gets_none():
    text = "voice a\nknob k = 1\nS -> $x = A voice(a) (1 2) truncate(k) loop $x 3\nA -> 1"
    assert lint_warnings(parse(text)) == []
