from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perform import Hearing, PerformError
from perform.models.transcription.notes import rhythm_of
from perform.models.transcription.spectra import HOP, chunks
from perform.models.transcription.transcriber import transcribe
from perform.music.notes import PlayedNote
from tests.playing import pitches
from tests.singing import RATE, sung

TUNE = [60, 62, 64, 64, 67, 65, 64, 60]


def heard(samples, **hearing):
    return transcribe([samples.astype(np.float32)], Hearing(**hearing), "hum")


def noise(count, slope=0):
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=count))
    samples = np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1) ** slope, count)
    return samples / samples.std()


def test_a_tune_has_its_notes_times_key_and_beats():
    work = heard(sung(TUNE, gap=0.3))
    assert pitches(work) == TUNE
    assert [note.start for note in work.played] == pytest.approx(0.1 + 0.3 * np.arange(8), abs=0.03)
    assert str(work.key) == "C major"
    assert work.tempo == pytest.approx(100, abs=3)
    assert [note.beat for note in work.notes] == [Fraction(n, 2) for n in range(8)]
    assert {note.length for note in work.notes} == {Fraction(1, 2)}


@pytest.mark.parametrize("preset", ["other", "voice"])
def test_no_note_changes_octave_even_outside_the_preset(preset):
    leaps = [28, 40, 52, 84, 96, 100, 108]
    assert pitches(heard(sung(leaps, gap=0.4), preset=preset)) == leaps


def test_a_weak_fundamental_does_not_raise_a_low_note():
    assert pitches(heard(sung([36, 41, 43], 0.4, partials=(0.03, 1, 1, 0.7, 0.5)))) == [36, 41, 43]


def test_repeated_notes_with_no_gap_are_split_and_vibrato_is_not():
    assert pitches(heard(sung([69] * 4, held=1))) == [69] * 4
    time = np.arange(2 * RATE) / RATE
    phase = 2 * np.pi * np.cumsum(440 * 2 ** (0.6 * np.sin(2 * np.pi * 5.5 * time) / 12)) / RATE
    assert pitches(heard(0.3 * np.sin(phase) + 0.1 * np.sin(2 * phase))) == [69]


def test_a_singer_keeps_their_own_tuning():
    off = np.array([0.3, 0.55, 0.35, 0.35, 0.6, 0.3, 0.4, 0.35])
    assert pitches(heard(sung(TUNE + off))) == TUNE
    assert pitches(heard(sung(TUNE + off + 0.2), key="C major")) == TUNE


def test_snapping_goes_to_the_nearer_scale_tone():
    samples = sung([60, 60.8, 64, 66.2, 67, 72])
    assert pitches(heard(samples, key="C major")) == [60, 61, 64, 66, 67, 72]
    assert pitches(heard(samples, key="C major", snap=True)) == [60, 60, 64, 67, 67, 72]


def test_velocity_follows_loudness():
    work = heard(sung([60, 64, 67], levels=[1, 0.25, 0.5]))
    assert [note.velocity for note in work.notes] == pytest.approx([103, 51, 73], abs=5)


def test_short_notes_are_left_out():
    samples = np.r_[sung([60], 0.5), sung([64], 0.15), sung([67], 0.5)]
    assert pitches(heard(samples)) == [60, 64, 67]
    assert pitches(heard(samples, shortest_note=0.25)) == [60, 67]
    with pytest.raises(PerformError, match="shorter than the minimum of 900 ms"):
        heard(samples, shortest_note=0.9)


SPOILERS = {
    "quiet": lambda x: x / 500,
    "clipped": lambda x: np.clip(8 * x, -1, 1),
    "off centre": lambda x: x / 20 + 0.5,
    "noisy": lambda x: x + 0.06 * noise(len(x)),
    "humming": lambda x: x + 0.02 * np.sin(2 * np.pi * 50 * np.arange(len(x)) / RATE),
    "echoing": lambda x: x + 0.3 * np.r_[np.zeros(700), x[:-700]],
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_a_poor_recording_gives_the_same_notes(spoiler):
    assert pitches(heard(SPOILERS[spoiler](sung([60, 64, None, None, 67])))) == [60, 64, 67]


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(RATE), "silent"),
        (np.full(RATE, 0.2), "silent"),
        (0.1 * noise(RATE), "noise"),
        (0.1 * noise(2 * RATE, slope=1), "noise"),
        (np.zeros(0), "too short"),
        (noise(400), "too short"),
    ],
)
def test_a_recording_with_no_notes_is_told_why(samples, cause):
    with pytest.raises(PerformError, match=cause):
        heard(samples)


def test_a_note_across_two_stretches_is_one():
    work = heard(np.r_[np.zeros(round(9.2 * RATE)), sung([57, 60], gap=1.5)])
    assert pitches(work) == [57, 60]
    assert work.played[0].length == pytest.approx(1.2, abs=0.08)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(1, 35 * RATE), st.integers(1, 9))
def test_stretches_tile_the_sound_however_it_comes(count, blocks):
    samples = np.arange(count, dtype=np.float32)
    found = list(chunks(np.array_split(samples, blocks)))
    assert [frame for each in found for frame in each.core] == list(range(count // HOP + 1))
    assert all(each.samples[0] == each.first * HOP for each in found)
    assert max(len(each.samples) for each in found) < 12 * RATE


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.floats(0.01, 30), min_size=1, max_size=10))
def test_any_timing_gives_one_note_at_a_time(gaps):
    starts = np.cumsum([0, *gaps]).tolist()
    notes = [PlayedNote(start, gap / 2, 60, 80) for start, gap in zip(starts, gaps, strict=False)]
    tempo, beats, lengths = rhythm_of(notes)
    assert 30 <= tempo <= 240 and 0 <= beats[0] < 1 and min(lengths) > 0
    assert all(a + length <= b for (a, b), length in zip(pairwise(beats), lengths, strict=False))


@pytest.mark.parametrize(
    ("hearing", "message"),
    [
        ({"preset": "violen"}, "did you mean violin"),
        ({"shortest_note": float("nan")}, "from 0 to 5 seconds"),
        ({"key": "C majr"}, "did you mean major"),
        ({"key": ""}, "not a key"),
        ({"key": "C major 7"}, "not a key"),
    ],
)
def test_a_wrong_hearing_is_refused(hearing, message):
    with pytest.raises(PerformError, match=message):
        Hearing(**hearing)
