from collections import Counter
from itertools import pairwise
from statistics import fmean

import pytest

import perform
from perform.models.analysis.chords import chord_openings
from tests.playing import SHARED_FILES, longest_copy, needs_shared_files, pitches


def gaps(work):
    starts = [note.start for note in work.played]
    onsets = [start for start, opens in zip(starts, chord_openings(starts), strict=True) if opens]
    return [later - earlier for earlier, later in pairwise(onsets)]


@needs_shared_files
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", ["partitura-mozart-k265", "julia-uwe-line"])
def test_600_notes_keep_the_style_of_a_performance_without_copying_it(name, seed, tmp_path):
    path = SHARED_FILES / "playing" / f"{name}.mid"
    perform.continue_music(path, tmp_path / "new.mid", notes=600, seed=seed)
    source, new = perform.read([path, tmp_path / "new.mid"]).works
    heard, played = pitches(source), pitches(new)
    assert len(played) == 600

    before, after = (Counter(pitch % 12 for pitch in each) for each in (heard, played))
    assert sum(abs(before[tone] / len(heard) - after[tone] / 600) for tone in range(12)) / 2 < 0.2
    assert 600 / len(gaps(new)) == pytest.approx(len(heard) / len(gaps(source)), rel=1 / 4)
    assert fmean(gaps(new)) == pytest.approx(fmean(gaps(source)), rel=1 / 3)
    assert longest_copy(played, heard) <= 32
    known = set(pairwise(heard))
    assert fmean(pair in known for pair in pairwise(played)) > 0.8


def test_bars_that_continue_a_chorale_keep_its_beat():
    new = [perform.continue_music("corpus:bwv66.6", bars=4, seed=seed) for seed in range(3)]
    beats = [note.beat for each in new for note in each.notes]
    assert {beat.denominator for beat in beats} <= {1, 2}
    assert fmean(beat.denominator == 1 for beat in beats) > 0.7
