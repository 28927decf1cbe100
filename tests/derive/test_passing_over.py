from perform.derive.trace import Trace
from perform.music.beat import to_ticks
from tests.composing import derivation, heard

TEXT = "voice a\nS -> voice(a) loop (Bar & Bar)\nBar -> $m = (1 | 2 | 3)*2 $m invert $m"


def test_passing_over_saves_the_tracing_and_changes_no_note():
    plain, hasty = (derivation(TEXT, trace=True, forgiving=True) for _ in range(2))
    hasty.pass_over(to_ticks(1000))
    expected, events = (each.advance(to_ticks(1004)).events for each in (plain, hasty))
    assert heard(events) == heard(expected)
    assert not isinstance(events[len(events) // 2][5], Trace)
    ways = [[step.cause for step in each[-1][5].steps()] for each in (events, expected)]
    assert ways[0] == ways[1]
