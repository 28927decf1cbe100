from fractions import Fraction
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perform.music.beat import TICKS_PER_BEAT, to_beats, to_ticks
from perform.music.lengths import meant_lengths

SIXTEENTH = TICKS_PER_BEAT // 4
# A tune with a triplet and two rests, and a long note under it.
WRITTEN = "0:1 1:1/2 3/2:1/2 2:1 4:1/3 13/3:1/3 14/3:1/3 5:3/2 8:2 0:4"


def notes_of(text):
    return [tuple(map(Fraction, note.split(":"))) for note in text.split()]


def meant(notes, grid=None):
    ticks = [(to_ticks(start), to_ticks(length)) for start, length in notes]
    return [to_beats(length) for length in meant_lengths(ticks, grid)]


@pytest.mark.parametrize("grid", [None, SIXTEENTH])
@pytest.mark.parametrize("percent", [55, 70, 95, 100, 110])
def test_a_steady_legato_is_undone_and_rests_are_kept(percent, grid):
    notes = notes_of(WRITTEN)
    played = [(start, length * percent / 100) for start, length in notes]
    assert meant(played, grid) == [length for _, length in notes]


def test_a_short_note_is_staccato_by_hand_but_as_written_on_a_grid():
    notes = notes_of("0:1/4 1:1 2:1")
    assert meant(notes) == [1, 1, 1]
    assert meant(notes, SIXTEENTH) == [Fraction(1, 4), 1, 1]


def test_one_slurred_note_among_detached_ones_stops_at_the_next():
    assert meant(notes_of("0:.6 1:.6 2:1.1 3:.6 4:.6 5:.6")) == [1] * 6


def test_a_sequencers_slight_overlap_is_trimmed():
    assert meant(notes_of("0:9/8 1:9/8 2:1"), SIXTEENTH) == [1, 1, 1]


@given(
    st.lists(st.tuples(st.integers(1, 300), st.integers(0, 100))),
    st.sampled_from([None, SIXTEENTH]),
)
def test_a_line_stays_a_line(steps, grid):
    gaps = [Fraction(gap, 96) for gap, _ in steps]
    sounded = [gap * max(percent, 1) / 100 for gap, (_, percent) in zip(gaps, steps, strict=True)]
    lengths = meant(list(zip(accumulate(gaps, initial=0), sounded, strict=False)), grid)
    assert all(length > 0 for length in lengths)
    assert all(length <= gap for length, gap in zip(lengths[:-1], gaps, strict=False))
