from fractions import Fraction
from itertools import accumulate, pairwise
from random import Random

import pytest

from perform.models.analysis.grid import on_grid
from perform.models.analysis.quantize import work_on_grid
from perform.music.key import C_MAJOR
from perform.music.notes import Meter, Note, Phrase, PlayedNote, Voice
from perform.music.work import Work


def gridded(*notes, bar=4):
    played = Phrase(tuple(PlayedNote(*note, 80) for note in notes))
    figure = on_grid(played, lambda seconds: seconds * 2, bar)
    return [(str(note.beat), str(note.length)) for note in figure.notes], figure.beats


def test_loose_eighths_and_triplets_find_their_places():
    starts = [3.98, 4.26, 4.51, 4.66, 4.84]
    notes, beats = gridded(*[(start, 0.2, 60) for start in starts])
    assert [beat for beat, _ in notes] == ["0", "1/2", "1", "4/3", "5/3"]
    assert beats == 4


def test_a_phrase_keeps_its_place_in_the_bar_and_is_padded():
    assert gridded((2.5, 0.5, 60), (3, 1, 62), bar=3) == ([("2", "1"), ("3", "2")], 6)


def test_a_chord_across_a_grid_line_stays_a_chord():
    notes, _ = gridded((0.05, 0.5, 60), (0.075, 0.5, 64))
    assert notes[0][0] == notes[1][0]


def test_a_straggler_joins_the_chord_that_it_is_held_with_but_a_run_does_not():
    assert [beat for beat, _ in gridded((0, 0.5, 60), (0.06, 0.45, 64))[0]] == ["0", "0"]
    assert [beat for beat, _ in gridded((0, 0.08, 60), (0.06, 0.45, 62))[0]] == ["0", "1/8"]


def test_a_late_release_adds_no_bar():
    assert gridded((0, 2.1, 60)) == ([("0", "4")], 4)


def test_no_phrase_is_a_bar_of_rest():
    assert gridded(bar=Fraction(7, 2)) == ([], Fraction(7, 2))


def recording(beats, held=0.9):
    """A file at 120 whose notes start at these beats."""
    beats = [Fraction(round(960 * beat), 960) for beat in beats]
    lengths = [Fraction(round(960 * held * (b - a)), 960) for a, b in pairwise(beats)]
    times = list(zip(beats, lengths, strict=False))
    return Work(
        "take",
        (Voice("keys", 1),),
        tuple(Note(beat, length, 60, 80, "keys", 1, "") for beat, length in times),
        tuple(PlayedNote(float(beat) / 2, float(length) / 2, 60, 80) for beat, length in times),
        C_MAJOR,
        Meter(),
        120,
        recording=(),
    )


LENGTHS = [Fraction(twelfths, 12) for twelfths in (12, 6, 6, 9, 3, 12, 4, 4, 4, 12, 24)] * 4
BEATS = [0, *accumulate(LENGTHS)]


@pytest.mark.parametrize(
    "beats", [BEATS, [n / 7 for n in range(30)], [n // 2 + 0.57 * (n % 2) for n in range(30)]]
)
def test_a_sequenced_file_stays_as_it_is(beats):
    work = recording(beats)
    assert work_on_grid(work) is work


@pytest.mark.parametrize(("tempo", "slowing"), [(120, 0), (97, 0), (83, 0.002)])
def test_playing_finds_its_rhythm_with_or_without_the_click(tempo, slowing):
    luck = Random(1)
    played = [4 + 120 / tempo * b * (1 + slowing * b) + luck.gauss(0, 0.02) for b in BEATS]
    work = work_on_grid(recording(played))
    assert [note.beat - work.notes[0].beat for note in work.notes] == BEATS[:-1]
    assert [note.length for note in work.notes[:-1]] == LENGTHS[:-1]
    assert work.notes[0].beat % 4 == 0
    assert abs(work.tempo * (1 + 32 * slowing) - tempo) < 3
    assert work_on_grid(work) is work


def test_a_slow_tune_of_eighths_is_not_taken_at_twice_its_tempo():
    luck, beats = Random(1), accumulate([0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 1] * 6, initial=0)
    work = work_on_grid(recording([1 + 120 / 74 * b + luck.gauss(0, 0.02) for b in beats]))
    assert abs(work.tempo - 74) < 3


@pytest.mark.parametrize("beats", [[], [0.37, 1], [0.37, 0.38, 0.39, 2]])
def test_next_to_nothing_is_still_put_on_a_grid(beats):
    notes = work_on_grid(recording(beats)).notes
    assert all(note.beat.denominator <= 8 and note.length > 0 for note in notes)
