"""Other programs read our MIDI files, and find the same notes."""

import csv
import shutil
import subprocess
from fractions import Fraction

import mido
import music21
import pytest

import perform

PIECE = """
title "Für Ada"
tempo 90
meter 6/8
key Eb minor
voice lead instrument=flute
voice bass channel=5 instrument=cello
S -> repeat(6) Bar tempo(120) Bar r*3
Bar -> cc(7, 100) (Cell Cell (1 2 3)/3 & voice(bass) octave(-2) 1*3 & (kick r hat))
Cell -> (1 2)/2 | velocity(100) (3 5 4 2)/4 | "V7"
"""


def written(folder, text=PIECE):
    path = folder / "piece.mid"
    return path, perform.render(perform.parse(text), path, seed=3).notes


def expected(notes):
    return sorted(
        (note.beat, note.length, note.pitch, note.velocity, note.channel) for note in notes
    )


def paired(messages, per_beat):
    """Notes from ``(time, is_on, channel from 0, pitch, velocity)``, a track after another."""
    down, notes = {}, []
    for time, is_on, channel, pitch, velocity in messages:
        beat = Fraction(time, per_beat)
        if is_on:
            assert (channel, pitch) not in down
            down[channel, pitch] = beat, velocity
        else:
            start, velocity = down.pop((channel, pitch))
            notes.append((start, beat - start, pitch, velocity, channel + 1))
    assert not down
    return sorted(notes)


def timed(track):
    time = 0
    for message in track:
        time += message.time
        yield time, message


def test_mido_reads_the_same_notes(tmp_path):
    path, notes = written(tmp_path)
    file = mido.MidiFile(path)
    messages = [
        (time, each.type == "note_on", each.channel, each.note, each.velocity)
        for track in file.tracks
        for time, each in timed(track)
        if each.type.startswith("note")
    ]
    assert paired(messages, file.ticks_per_beat) == expected(notes)


@pytest.mark.skipif(not shutil.which("midicsv"), reason="midicsv is not installed")
def test_midicsv_reads_the_same_notes(tmp_path):
    path, notes = written(tmp_path)
    lines = subprocess.check_output(["midicsv", path], encoding="latin-1").splitlines()
    header, *rows = csv.reader(lines, skipinitialspace=True)
    messages = [
        (int(row[1]), row[2] == "Note_on_c", *map(int, row[3:]))
        for row in rows
        if row[2].startswith("Note_")
    ]
    assert paired(messages, int(header[5])) == expected(notes)


def test_music21_reads_the_same_notes(tmp_path):
    path, notes = written(tmp_path)
    score = music21.converter.parse(path, forceSource=True)
    found = [
        (Fraction(each.offset), Fraction(each.quarterLength), pitch.midi)
        for part in score.parts[:2]
        for each in part.stripTies().flatten().notes
        for pitch in each.pitches
    ]
    assert sorted(found) == [note[:3] for note in expected(notes) if note[4] != 10]


def test_the_heading_and_a_named_track_for_each_voice(tmp_path):
    file = mido.MidiFile(written(tmp_path)[0], charset="utf-8")
    beat = file.ticks_per_beat

    def every(kind, *fields):
        return [
            (time / beat, *(getattr(each, field) for field in fields))
            for track in file.tracks
            for time, each in timed(track)
            if each.type == kind
        ]

    assert (file.type, [track.name for track in file.tracks]) == (
        1,
        ["Für Ada", "lead", "bass", "drums"],
    )
    assert every("time_signature", "numerator", "denominator") == [(0, 6, 8)]
    assert every("key_signature", "key") == [(0, "Ebm")]
    assert every("set_tempo", "tempo") == [(0, 666_667), (18, 500_000)]
    assert every("program_change", "channel", "program") == [(0, 0, 73), (0, 4, 42)]
    assert every("control_change", "control", "value") == [(3 * bar, 7, 100) for bar in range(7)]
    assert every("end_of_track") == [(24,)] * 4


def test_a_rest_too_long_for_one_delta_time(tmp_path):
    file = mido.MidiFile(written(tmp_path, "S -> 1 r*99999 2")[0])
    assert max(each.time for each in file.tracks[1]) <= 0x0FFFFFFF
    ons = [time for time, each in timed(file.tracks[1]) if each.type == "note_on"]
    assert ons == [0, 100_000 * file.ticks_per_beat]


def test_a_piece_of_nothing_is_a_valid_file(tmp_path):
    assert mido.MidiFile(written(tmp_path, "S -> nothing")[0]).length == 0
