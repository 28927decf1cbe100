from fractions import Fraction

from perform.models.grid import on_grid
from perform.music.playing import Phrase, PlayedNote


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


def test_a_late_release_adds_no_bar():
    assert gridded((0, 2.1, 60)) == ([("0", "4")], 4)


def test_no_phrase_is_a_bar_of_rest():
    assert gridded(bar=Fraction(7, 2)) == ([], Fraction(7, 2))
