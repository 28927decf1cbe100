import json
from pathlib import Path
from random import Random

import mido
import numpy as np
import pytest

import perform
from perform.api import harmonize
from perform.errors import PerformError
from tests.harmony_rig import crossings, install_small_harmonizer, parts_of
from tests.singing import RATE, sung

TUNES = "X:1\nM:3/4\nL:1/4\nK:G\nD|G2B|(3c/B/A/ G F|G2|\n\nX:2\nM:4/4\nL:1/4\nK:Dm\nDEFE|D4|\n"


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    install_small_harmonizer(monkeypatch, tmp_path)
    monkeypatch.chdir(tmp_path)
    Path("tunes.abc").write_text(TUNES)


def rendered(notes):
    perform.render(perform.parse(f"S -> {notes}"), "tune.mid")
    return "tune.mid"


def plain(notes):
    return [note[:4] for note in notes]


def test_a_midi_file_has_four_voices_and_the_scores_barlines(run):
    result = run("harmonize", "tunes.abc", "-o", "out.mid", "--seed", "3")
    assert result.status == 0 and "the first of 2 works" in result.err
    written = perform.read("out.mid").works[0]
    assert [part.name for part in written.parts] == ["soprano", "alto", "tenor", "bass"]
    assert plain(parts_of(written.notes)[0]) == plain(perform.read("tunes.abc").works[0].notes)
    assert sorted(plain(written.notes)) == sorted(
        plain(perform.harmonize("tunes.abc", seed=3).notes)
    )
    meters = [each for each in mido.MidiFile("out.mid").tracks[0] if each.type == "time_signature"]
    assert [each.numerator for each in meters] == [1, 3]


def test_json_lines_come_with_the_key_and_the_seed(run):
    result = run("harmonize", "tunes.abc", "--work", "2", "-o", "-")
    notes = [json.loads(line) for line in result.out.splitlines()]
    assert [note["pitch"] for note in notes if note["voice"] == "soprano"] == [62, 64, 65, 64, 62]
    assert result.err.startswith("key D minor\nseed ")


def test_a_key_can_be_given():
    harmonized = perform.harmonize(rendered("e4"), hearing=perform.Hearing(key="A minor"), seed=0)
    assert str(harmonized.key) == "A minor" and len(harmonized.notes) == 4


def test_the_voices_keep_a_players_own_time():
    luck, track = Random(0), mido.MidiTrack()
    for pitch in [64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 62, 60]:
        track.append(mido.Message("note_on", note=pitch, velocity=70, time=luck.randint(20, 60)))
        track.append(mido.Message("note_off", note=pitch, time=luck.randint(540, 600)))
    mido.MidiFile(tracks=[track]).save("played.mid")
    harmonized = perform.harmonize("played.mid", seed=0)
    soprano, *lower = parts = parts_of(harmonized.notes)
    assert plain(soprano) == plain(perform.read("played.mid").works[0].notes)
    assert {note.beat for note in soprano} <= {note.beat for part in lower for note in part}
    assert str(harmonized.key) == "C major" and crossings(parts) == 0


def test_a_melody_with_no_room_under_it_is_warned_of():
    assert "no room for three voices" in perform.harmonize(rendered("c2 d2 c2")).warnings[0]


@pytest.mark.parametrize(
    ("notes", "asked", "message"),
    [
        ("kick snare", {}, "no pitched notes"),
        ("1 2 3 4 5", {}, "at most 4 notes, not 5"),
        ("1 r*50000 2", {}, "at most 40,000 beats"),
        ("1", {"work": 2}, "there is no work 2"),
        ("1", {"out": "tune.mid"}, "is an input"),
        ("1", {"out": "out.txt"}, "cannot write"),
        ("1", {"out": "missing/out.mid"}, "cannot write"),
    ],
)
def test_mistakes_are_refused_before_any_training(monkeypatch, notes, asked, message):
    monkeypatch.setattr(harmonize, "MOST_NOTES", 4)
    monkeypatch.setattr(harmonize, "default_harmonizer", None)
    with pytest.raises(PerformError, match=message):
        perform.harmonize(rendered(notes), **asked)


def test_the_melody_keeps_its_changes_of_tempo():
    melody = perform.read(rendered("1 2 tempo(60) 3 r tempo(180) 2 1*2")).works[0]
    perform.harmonize("tune.mid", "out.mid", seed=0)
    soprano = perform.read("out.mid", part="soprano").works[0]
    for written, given in zip(soprano.played, melody.played, strict=True):
        assert written[:2] == pytest.approx(given[:2], abs=0.001)


def test_a_sung_melody_has_one_tempo():
    soundfile = pytest.importorskip("soundfile")
    samples = np.concatenate([sung([60, 62, 64], gap=0.1), sung([65, 62, 60], gap=0.16)])
    soundfile.write("hum.wav", samples, RATE)
    assert perform.read("hum.wav").works[0].tempo_changes()
    perform.harmonize("hum.wav", "out.mid", seed=0)
    assert sum(each.type == "set_tempo" for each in mido.MidiFile("out.mid").tracks[0]) == 1
