"""Spelling, clefs, instruments, and the marks around the notes."""

import pytest

import perform
from tests.files.notation.scores import of_text, played, texts, written


@pytest.mark.parametrize(
    ("key", "notes", "spelled"),
    [
        ("D minor", "c#4 d4 c#4 c4 bb4 b4", "C# D C# C Bb B"),
        ("G# minor", "g4 g#4", "F## G#"),
        ("F# major", "f4 f#4", "E# F#"),
        ("Gb major", "b4 bb4", "Cb Bb"),
        ("D# major", "1 3 5", "Eb G Bb"),
        ("E phrygian", "1 2 3", "E F G"),
        ("C blues", "1 2 3 4 3 6", "C Eb F Gb F Bb"),
        ("C major", "c4 c#4 d4 c#4 c4", "C C# D Db C"),
        ("C major", "(g#3 & c4 & d#4) (e4 & g#4 & b4) (b3 & d#4 & f#4)", "Ab C Eb E G# B B D# F#"),
    ],
)
def test_spelling(key, notes, spelled):
    def name(pitch):
        alter = int(pitch.findtext("alter"))
        return pitch.findtext("step") + "#" * alter + "b" * -alter

    assert " ".join(map(name, of_text(f"key {key}\nS -> {notes}").iter("pitch"))) == spelled


def test_a_mode_has_its_own_signature():
    assert texts(of_text("key E dorian\nS -> 1"), "key/*") == ["2", "dorian"]


def test_accidentals_last_a_bar_and_are_restated_after_a_tie():
    notes = of_text("key G major\nS -> f#4 f4 f4 c#5*2 c#5 f#4 c5").iter("note")
    shown = [note.findtext("accidental") for note in notes]
    assert shown == [None, "natural", None, "sharp", None, "sharp", None, "natural"]


@pytest.mark.parametrize(
    ("instrument", "notes", "clefs"),
    [
        ("flute", "c5 c6 g6", ["G2"]),
        ("cello", "c2 g3", ["F4"]),
        ("viola", "c3 c5", ["C3"]),
        ("bass", "e1 e2", ["F4-1"]),
        ("guitar", "e2 g3 e4", ["G2-1"]),
        ("piano", "c2 c6", ["G2", "F4"]),
    ],
)
def test_clefs(instrument, notes, clefs):
    score = of_text(f"voice one instrument={instrument}\nS -> {notes}")
    assert ["".join(each.itertext()) for each in score.iter("clef")] == clefs


def test_each_voice_that_plays_is_a_part_with_its_instrument():
    voices = "voice a instrument=oboe\nvoice b\nvoice c instrument=cello"
    score = of_text(f'title "<A & \x07B>"\n{voices}\nS -> 1 & voice(c) 1,')
    assert texts(score, "work-title") == ["<A &  B>"]
    assert texts(score, "part-name") == ["a", "c"]
    assert texts(score, "instrument-name") == ["Oboe", "Cello"]
    assert texts(score, "midi-program") == ["69", "43"]


def test_tempos_are_all_played_and_printed_once_a_bar(tmp_path):
    text = "tempo 60\nswing 2/3\nS -> 1*4 (1*4 & r tempo(120) r tempo(30) r) 1"
    score = of_text(text)
    assert texts(score, "per-minute") == ["60", "120"]
    assert [each.get("tempo") for each in score.findall(".//sound[@tempo]")] == ["60", "120", "30"]
    assert "Swing" in texts(score, "words")
    perform.render(perform.parse(text), tmp_path / "a.musicxml")
    (work,) = perform.read(tmp_path / "a.musicxml").works
    assert [note.start for note in work.played] == [0, 4, 9.5]


def test_compound_time_counts_dotted_quarters():
    score = of_text("meter 6/8\ntempo 90\nS -> 1")
    assert texts(score, "metronome/*") == ["quarter", None, "60"]


def test_dynamics_mark_only_what_is_noticeable():
    bars = "velocity(50) 1*4 velocity(57) 1*4 velocity(90) (legato(1/3) 1 1 accent(30) 1 1)"
    score = of_text(f"S -> {bars}")
    assert [each.tag for each in score.findall(".//dynamics/*")] == ["p", "f"]
    assert [each.tag for each in score.findall(".//articulations/*")] == ["staccato", "accent"]


@pytest.mark.parametrize("piece", ["blues", "canon", "plant", "techno"])
def test_shipped_pieces_keep_every_stroke(piece):
    rendering = perform.render(piece, bars=6, seed=1)
    score, remarks = written(rendering.heading, rendering.passages())
    assert {note[::2] for note in played(score)} == {note[:3:2] for note in rendering.notes}
    assert remarks == []
