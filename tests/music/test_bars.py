from fractions import Fraction
from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perform.music.bars import BarGrid
from perform.music.beat import to_ticks
from perform.music.key import C_MAJOR
from perform.music.notes import Heading, Meter, Section

EIGHTH = to_ticks(Fraction(1, 2))
METERS = st.builds(Meter, st.integers(1, 12), st.sampled_from([2, 4, 8]))


@st.composite
def grids(draw):
    meters = draw(st.lists(METERS, min_size=1, max_size=4))
    starts = accumulate(draw(st.integers(1, 40)) * EIGHTH for _ in meters)
    return BarGrid(tuple(Section(at, m, C_MAJOR) for at, m in zip(starts, meters, strict=True)))


def walked(grid, end):
    """The barlines, found one bar at a time."""
    lines = []
    stops = [*(section.start for section in grid.sections[1:]), end]
    for section, stop in zip(grid.sections, stops, strict=True):
        lines += range(section.start, stop, section.meter.bar)
    return lines


@given(grids())
def test_every_question_agrees_with_walking_the_bars(grid):
    lines = walked(grid, 300 * EIGHTH)
    assert [bar.start for bar in grid.until(300 * EIGHTH)] == lines
    for number, (start, end) in enumerate(pairwise(lines)):
        bar = grid.bar(number)
        assert (bar.start, bar.end) == (start, end)
        assert grid.bar_at(start) == grid.bar_at(end - 1) == bar
        assert grid.bar_at_beat(start / to_ticks(1)) == bar
        assert (grid.barline_from(start), grid.barline_from(start + 1)) == (start, end)
        assert grid.span(end, -number - 1) == lines[0] - end
        assert grid.span(start, Fraction(1, 2)) * 2 == end - start


@given(grids(), st.integers(1, 9))
def test_the_first_meter_reaches_back(grid, bars):
    start, meter, _ = grid.sections[0]
    assert grid.bar_at(start - bars * meter.bar).number == -bars


def test_a_pickup_is_a_written_bar():
    heading = Heading("", (), meter=Meter(3, 4), pickup=1)
    assert [BarGrid.written(heading).barline(n) for n in range(3)] == [0, to_ticks(1), to_ticks(4)]
    assert BarGrid.played(heading).barline(1) == to_ticks(3)


@pytest.mark.parametrize(
    ("meters", "is_compound", "pulse"),
    [
        ("3/8 6/8 9/8 12/8", True, "3/2"),
        ("6/4 9/4", True, "3"),
        ("3/16 6/16", True, "3/4"),
        ("3/4 4/4 5/4", False, "1"),
        ("2/2 3/2", False, "2"),
        ("4/8 7/8", False, "1/2"),
    ],
)
def test_the_pulse_is_dotted_in_compound_meters(meters, is_compound, pulse):
    for text in meters.split():
        meter = Meter(*map(int, text.split("/")))
        assert (meter.is_compound, meter.pulse) == (is_compound, to_ticks(Fraction(pulse)))
