"""Every bar adds up, and holds the notes that it was given."""

from fractions import Fraction
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import perform
from perform.files.notation import content, musicxml
from perform.files.write.export import write
from perform.music.beat import to_ticks
from perform.music.key import C_MAJOR, SCALES, key_of
from perform.music.notes import Heading, Meter, Section
from perform.music.pitch import read_note
from tests.derive.generated import quick
from tests.files.notation.scores import (
    DRUMS,
    PIANO,
    of_notes,
    of_text,
    passage,
    played,
    texts,
    written,
)

meters = st.builds(Meter, st.integers(1, 13), st.sampled_from([1, 2, 4, 4, 8, 8, 16, 64]))


def on_a_grid(division):
    beats = st.integers(0, 5 * division).map(lambda steps: Fraction(steps, division))
    note = st.tuples(beats, beats.filter(bool), st.integers(13, 127))
    return st.lists(note, max_size=10, unique_by=lambda each: each[2])


@quick(14)
@given(
    st.sampled_from([1, 2, 3, 4, 5, 6, 7, 8, 12]).flatmap(on_a_grid).filter(bool),
    meters.filter(lambda meter: meter.bottom <= 8),
    st.sampled_from([".musicxml", ".mxl", ".xml"]),
)
def test_the_same_notes_come_back(tmp_path_factory, notes, meter, suffix):
    out = tmp_path_factory.mktemp("score") / f"a{suffix}"
    assert write(out, Heading("Back", (PIANO,), 72, meter), [passage(notes)]) == []
    (work,) = perform.read(out).works
    assert sorted(note[:3] for note in work.notes) == sorted(notes)
    assert (work.title, work.tempo, work.meter) == ("Back", 72, meter)


def test_overlapping_notes_of_one_pitch_keep_their_own_ties(tmp_path):
    perform.render(perform.parse("S -> 1*8 & r 1*6"), tmp_path / "a.musicxml")
    (work,) = perform.read(tmp_path / "a.musicxml").works
    assert [note[:2] for note in work.notes] == [(0, 8), (1, 6)]


times = st.builds(Fraction, st.integers(0, 200), st.sampled_from([24, 26, 35, 44, 54, 64, 97]))


@quick(30)
@given(
    st.lists(st.tuples(times, times.filter(bool), st.integers(36, 44)), max_size=12),
    meters,
    st.sampled_from([PIANO, DRUMS]),
)
def test_any_rhythm_is_written_exactly_or_remarked_on(notes, meter, voice):
    score, remarks = of_notes(notes, voice, meter=meter)
    heard = played(score)
    for beat, _, pitch in notes:
        assert any(abs(beat - b) <= Fraction(1, 3) and pitch == p for b, _, p in heard)
    if not remarks and voice is PIANO:
        assert set(heard) == set(notes)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("S -> 1 2*2 3", "quarter half quarter"),
        ("S -> 1*3/2 2 3*3/2", "quarter. eighth~ eighth quarter."),
        ("S -> r 1*4", "(quarter) half.~ quarter (quarter) (half)"),
        ("meter 3/4\nS -> 1*3/2 2*3/2", "quarter. eighth~ quarter"),
        ("meter 6/8\nS -> 1 2 3", "quarter eighth~ eighth quarter"),
        ("meter 7/8\nS -> 1*7/2", "quarter~ quarter~ quarter."),
        ("meter 2/4\nS -> (1 2 3)*2/3", "quarter/3 quarter/3 quarter/3"),
        ("meter 1/4\nS -> (1*2 2 r*2)/5", "eighth/5 16th/5 (eighth/5)"),
        ("S -> legato(1/2) (1 2) legato(2) 3*2", "quarter quarter half"),
        ("meter 1/4\nswing 2/3\nS -> (1 2)/2", "eighth eighth"),
        ("meter 2/4\nS -> (kick r r kick snare/4)/4", "(quarter) quarter eighth. 16th (quarter)"),
    ],
)
def test_note_values_show_the_meter(text, values):
    def value(note):
        word = note.findtext("type") + "." * len(note.findall("dot"))
        word += "".join(f"/{each}" for each in texts(note, "actual-notes"))
        word += "~" * len(note.findall("tie[@type='start']"))
        return word if note.find("rest") is None else f"({word})"

    notes = of_text(text).iter("note")
    assert " ".join(value(note) for note in notes if note.findtext("type")) == values


@pytest.mark.parametrize(
    ("heading", "mark"),
    [
        ("meter 3/4", ["quarter", "120"]),
        ("meter 6/4", ["half", "dot", "40"]),
        ("meter 6/8\npickup 1/2", ["quarter", "dot", "80"]),
        ("meter 4/4\npickup 3/4", ["quarter", "120"]),
    ],
)
def test_a_compound_meters_tempo_is_counted_in_dotted_notes(heading, mark):
    rendering = perform.render(perform.parse(f"{heading}\nS -> 1*8"), seed=1)
    score, _ = written(rendering.heading, rendering.passages())  # `of_text` reads no pickups
    assert [each.text or "dot" for each in score.find(".//metronome")] == mark


def test_beams_follow_the_pulse():
    beams = texts(of_text("meter 6/8\nS -> (1 2 3)/2 4*3/4 5/4 r/2"), "beam")
    assert beams == ["begin", "continue", "end", "begin", "end", "backward hook"]


def test_five_against_seven_in_one_voice_is_exact():
    notes = [(Fraction(n, of), Fraction(1, of), 60 + of) for of in (5, 7) for n in range(of)]
    score, remarks = of_notes(notes)
    assert (played(score), remarks) == (sorted(notes), [])


def test_a_tune_over_a_held_note_has_its_stems_up():
    notes = of_text("S -> 1*4 & r 5 6 5").findall(".//note[pitch]")
    stems = {(note.findtext("pitch/step"), note.findtext("stem")) for note in notes}
    assert stems == {("G", "up"), ("A", "up"), ("C", "down")}


def test_more_than_four_overlapping_notes_share_four_voices():
    notes = [(Fraction(n, 2), 4, 60 + 2 * n) for n in range(7)]
    score, _ = of_notes(notes)
    assert played(score) == notes
    assert set(texts(score, "voice")) == {"1", "2", "3", "4"}


def test_human_playing_is_written_as_it_was_meant():
    third, random = Fraction(1, 3), Random(1)
    lengths = [1, Fraction(1, 2), Fraction(1, 2), third, third, third, 1] * 4
    line = [(sum(lengths[:n]), length, 64 + n % 5) for n, length in enumerate(lengths)]
    meant = sorted([*line, *((beat, 1, 60) for beat, _, _ in line[::7])])
    loose = [
        (
            max(0, beat + Fraction(random.randint(-30, 30), 1009)),
            length * Fraction(random.randint(80, 112), 101),
            pitch,
        )
        for beat, length, pitch in meant
    ]
    score, (remark,) = of_notes(loose)
    assert played(score) == meant
    assert remark.startswith("piano: notation cannot hold the timing of 32 of its 32 notes")


def test_every_drum_plays_back():
    strokes = [(Fraction(drum // 3, 3), Fraction(1, 3), drum) for drum in range(30, 90)]
    score, remarks = of_notes(strokes, DRUMS)
    assert sorted(each[::2] for each in played(score)) == [each[::2] for each in strokes]
    assert remarks == []
    assert (texts(score, "clef/sign"), texts(score, "fifths")) == (["percussion"], [])
    assert set(texts(score, "midi-channel")) == {"10"}


def test_sections_change_the_meter_and_key_even_within_a_bar():
    d_minor = key_of(read_note("d"), SCALES["minor"])
    later = Section(to_ticks(4), Meter(6, 8), d_minor), Section(to_ticks(9), Meter(), C_MAJOR)
    notes = [(3, 2, 61), (8, 2, 70)]
    score, _ = of_notes(notes, later=later)
    assert played(score) == notes
    assert texts(score, "time/*") == [*"44", *"68", *"24", *"44"]
    assert texts(score, "fifths") == ["0", "-1", "0"]


def test_a_short_first_bar_is_a_pickup(tmp_path):
    waltz = Section(to_ticks(1), Meter(3, 4), C_MAJOR)
    heading = Heading("Up", (PIANO,), meter=Meter(1, 4), later=(waltz,))
    notes = [(0, 1, 72), (1, 3, 36), (1, 3, 79)]
    write(tmp_path / "a.musicxml", heading, [passage(notes)])
    (work,) = perform.read(tmp_path / "a.musicxml").works
    assert sorted(note[:3] for note in work.notes) == notes
    assert (work.meter, work.barlines) == (Meter(3, 4), (-2, 1))


def test_only_the_bars_that_need_it_are_rounded():
    fives = [(Fraction(n, 5), Fraction(1, 5), 60) for n in range(5)]
    odd = [(4 + Fraction(49 * n, 97), Fraction(49, 97), 60) for n in range(4)]
    score, _ = of_notes(fives + odd)
    assert played(score) == fives + [(4 + Fraction(n, 2), Fraction(1, 2), 60) for n in range(4)]


def test_silence_is_a_bar_of_rest():
    assert len(of_text("S -> nothing").findall(".//rest")) == 1


def test_notes_below_musicxmls_octaves_are_raised():
    score, remarks = of_notes([(0, 1, 0), (1, 1, 11)])
    assert played(score) == [(0, 1, 12), (1, 1, 23)]
    assert remarks == ["piano: notes below C0 are written an octave higher"]


def test_limits(monkeypatch):
    with pytest.raises(perform.PerformError, match=r"up to 10,000 bars.*--bars"):
        of_notes([(0, 10**9, 60)])
    monkeypatch.setattr(musicxml, "MOST_MEGABYTES", 0)
    with pytest.raises(perform.PerformError, match="up to 0 MB"):
        of_text("S -> 1")
    monkeypatch.setattr(content, "SCORE_LIMITS", content.SCORE_LIMITS._replace(notes=10))
    with pytest.raises(perform.PerformError, match="up to 10 notes"):
        of_text("S -> loop 1")
