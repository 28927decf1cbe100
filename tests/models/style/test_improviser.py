from collections import Counter
from fractions import Fraction
from itertools import pairwise
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perform.models.style.rhythm import GAPS, RhythmState, RhythmStep
from perform.models.style.style import Style
from perform.music.key import SCALES
from perform.music.notes import FigureNote, Meter
from tests.style_rig import folk_style, key, melody, tune

METERS = [Meter(*each) for each in ((4, 4), (3, 4), (6, 8), (7, 8), (2, 2), (5, 16), (1, 64))]
EARLIER = st.builds(
    FigureNote,
    st.fractions(-40, 1, max_denominator=1000),
    st.fractions(0, 9, max_denominator=7),
    st.integers(0, 127),
    st.just(80),
    st.booleans(),
)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    st.fractions(Fraction(1, 100), 9, max_denominator=100),
    st.builds(key, st.sampled_from(["C", "F#", "Bb"]), st.sampled_from([*SCALES])),
    st.sampled_from(METERS),
    st.fractions(0, Fraction(6, 7), max_denominator=7),
    st.lists(EARLIER, max_size=4),
)
def test_a_line_is_in_key_and_fills_its_beats(beats, in_key, meter, share_of_bar, so_far):
    in_bar = share_of_bar * Fraction(4 * meter.top, meter.bottom)
    notes, length = folk_style().improvise(1, beats, in_key, meter, in_bar, so_far)
    assert (length, notes[0].beat) == (beats, 0)
    for note, end in zip(notes, [*(each.beat for each in notes[1:]), beats], strict=True):
        assert note.beat < note.beat + note.length <= end
        assert 0 <= note.pitch < 128
        assert note.pitch % 12 in in_key.pitch_classes


def test_a_seed_decides_the_line():
    first, again, other = (folk_style().improvise(seed, 16, key(), Meter()) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("meter", METERS[:4], ids=str)
def test_every_bar_opens_with_a_note_even_in_a_strange_meter(meter):
    bar = Fraction(4 * meter.top, meter.bottom)
    notes = folk_style().improvise(3, 8 * bar - 1, key(), meter, 1).notes
    assert {note.beat + 1 for note in notes} >= {count * bar for count in range(1, 8)}
    assert all(note.beat.denominator <= 2 for note in notes)


def test_a_minor_style_sounds_in_a_major_key_and_closes_on_its_tonic():
    notes = folk_style("minor").improvise(1, 64, key("G"), Meter()).notes
    degrees = Counter((note.pitch - 7) % 12 for note in notes)
    assert degrees[0] + degrees[4] + degrees[7] > len(notes) / 2
    assert notes[-1].pitch % 12 == 7
    assert notes[-1].beat + notes[-1].length == 64


def test_bar_by_bar_it_keeps_its_manner_and_register_and_never_loops():
    notes = []
    for bar in range(64):
        notes = [note._replace(beat=note.beat - 4) for note in notes]
        notes += folk_style().improvise(bar, 4, key("D"), Meter(), 0, notes).notes
    pitches = [note.pitch for note in notes]
    assert fmean(abs(b - a) <= 2 for a, b in pairwise(pitches)) > 0.65
    assert abs(fmean(pitches[:60]) - fmean(pitches[-60:])) < 3
    assert len({tuple(pitches[at : at + 8]) for at in range(len(pitches))}) > 0.7 * len(pitches)


@pytest.mark.parametrize("pitch", [38, 62, 98])
def test_it_carries_on_in_the_voice_s_own_octave(pitch):
    so_far = [FigureNote(beat, 1, pitch + step, 80) for beat, step in ((-3, 4), (-2, 2), (-1, 0))]
    notes = folk_style().improvise(1, 8, key("D"), Meter(), 0, so_far).notes
    assert all(abs(note.pitch - pitch) <= 12 for note in notes)


@pytest.mark.parametrize("pitch", [0, 60, 127])
def test_one_note_is_enough_of_a_style(pitch):
    notes = Style.of([melody([pitch])]).improvise(1, 8, key(), Meter()).notes
    assert all(abs(note.pitch - pitch) <= 14 for note in notes)


def test_the_next_gap_has_a_distribution_that_knows_the_bar():
    walk, rhythm = RhythmState(Meter(), 0), folk_style().rhythm
    walk.take(RhythmStep(72, 72))
    chances = rhythm.next_gaps(walk)
    assert chances.sum() == pytest.approx(1)
    assert chances.min() > 0
    assert GAPS[chances.argmax()] == 24


def test_a_foreign_rhythm_costs_more():
    own = folk_style().rhythm.bits(tune(99))
    foreign = folk_style().rhythm.bits(melody([60] * 12, [Fraction(2, 3), Fraction(1, 3)] * 6))
    assert (len(own), own[0]) == (len(tune(99)), 0)
    assert own.mean() < 1 < 5 < foreign.mean() < np.inf
