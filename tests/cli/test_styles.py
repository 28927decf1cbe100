import json
import re
from fractions import Fraction
from functools import reduce
from operator import getitem
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import perform
from perform.files.learned.style_melodies import read_style, write_style
from perform.music.notes import Meter
from tests.cli.tunes import write_tunes
from tests.style_rig import folk_style, key, tune

TUNES = {
    "tunes/up.mid": "1 2 3 4 5*2 5*2 6 6 6 6 5*4 4 4 4 4 3*2 3*2 2 2 2 2 1*4",
    "tunes/down.mid": "5 4 3 2 1*2 1*2 2 3 4 2 3*4 5 4 3 2 1*4",
    "tunes/drums.mid": "kick snare kick snare",
    "$odd$ <b>.mid": "1 2 3 4 5/2 f#6/2 5 4 3",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = write_tunes(tmp_path_factory.mktemp("styles"), TUNES)
    perform.learn_style(folder / "tunes", folder / "mine.style")
    return folder


@pytest.fixture(autouse=True)
def in_the_folder(run, folder, monkeypatch):
    monkeypatch.chdir(folder)


def test_learning_reports_warns_and_gives_the_same_file_again(run):
    result = run("learn", "style", "tunes", "-o", "again.style")
    assert result.out == "again.style: 2 melodies, 38 notes\n"
    assert "drums has no melody" in result.err
    assert Path("again.style").read_bytes() == Path("mine.style").read_bytes()


def test_the_wrong_note_is_the_most_surprising(run):
    report = json.loads(run("surprise", "$odd$ <b>.mid", "--style", "mine.style", "--json").out)
    notes = report["melodies"][0]["notes"]
    wrong = max(notes, key=lambda note: note["bits"])
    assert (wrong["beat"], wrong["length"], wrong["pitch"]) == ("9/2", "1/2", 90)
    assert report["notes"] == len(notes) == 9
    assert report["bits_per_note"] == pytest.approx(np.mean([n["bits"] for n in notes]), abs=1e-3)


def test_surprise_prints_a_table_and_draws_it(run):
    result = run("surprise", "$odd$ <b>.mid", "--style", "mine.style", "--plot", "s.svg")
    assert result.out.splitlines()[7].split()[:2] == ["9/2", "f#6"]
    assert "$odd$ <b>" in "".join(ElementTree.parse("s.svg").getroot().itertext())


def test_a_given_key_is_the_key_that_is_learned(run):
    run("learn", "style", "tunes/up.mid", "-o", "minor.style", "--key", "A minor")
    assert list(read_style("minor.style").keys) == [9 + 12]


def test_a_learned_style_is_the_continuator_s_memory_too(folder):
    assert perform.load_style(folder / "mine.style").notes_learned == 42


def test_a_style_with_only_phrases_measures_and_improvises(folder):
    old = folder / "old.style"
    perform.continue_music(folder / "tunes", seed=1, style_out=old)
    known, odd = (perform.surprise(folder / name, old) for name in ("tunes", "$odd$ <b>.mid"))
    assert known.bits_per_note < 2 < odd.bits_per_note
    assert len(read_style(old).improvise(1, Fraction(8), key(), Meter()).notes) > 2


def test_a_style_is_the_same_after_saving(tmp_path):
    write_style(tmp_path / "folk.style", folk_style(), [])
    saved, own = read_style(tmp_path / "folk.style"), folk_style()
    chances = [each.predictor.predict([tune(99)])[0] for each in (saved, own)]
    np.testing.assert_allclose(*chances, atol=1e-4)
    assert saved.improvise(1, 16, key(), Meter()) == own.improvise(1, 16, key(), Meter())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("learn style missing.mid -o x.mid", "end its name with .style"),
        ("learn style missing.mid -o nowhere/x.style", "cannot write nowhere"),
        ("learn style tunes/drums.mid -o x.style", "only drums"),
        ("surprise tunes --style mine.style --plot x.gif", ".png or .svg"),
        ("surprise tunes --style missing.style", "cannot read it"),
        ("surprise tunes --style tunes/up.mid", "not a style file"),
    ],
)
def test_mistakes_are_named(run, words, message):
    status, out, err = run(*words.split())
    assert (status, out) == (1, "") and re.search(message, err)


def test_phrases_of_drums_know_no_melody(folder):
    perform.continue_music(folder / "tunes/drums.mid", seed=1, style_out=folder / "kit.style")
    with pytest.raises(perform.PerformError, match="no pitched notes"):
        read_style(folder / "kit.style")


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["edition"], 2, "learn the style again"),
        (["melodies"], [], "needs an edition, weights and melodies"),
        (["melodies"], [0] * 20_001, "at most 20,000 melodies"),
        (["melodies", 0, "pitches"], [60] * 500_000, "at most 500,000 notes"),
        (["melodies", 0], "tune", "needs a key"),
        (["melodies", 0, "key"], 24, "from 0 to 23"),
        (["melodies", 0, "meter"], [4, 0], "meter"),
        (["melodies", 0, "pitches", 0], 128, "from 0 to 127"),
        (["melodies", 0, "pitches", 0], 60.5, "pitches"),
        (["melodies", 0, "pitches", 0], [60], "pitches"),
        (["melodies", 0, "lengths"], [48], "wrong shape"),
        (["melodies", 0, "onsets", 0], 10**6, "out of order"),
        (["melodies", 0, "onsets", 0], 10**30, "onsets"),
        (["weights", "plain", 0], float("nan"), "plain"),
        (["weights", "gates", 0], None, "gates"),
        (["weights"], {}, "echoes"),
    ],
)
def test_a_damaged_model_is_refused(folder, tmp_path, place, value, message):
    style = json.loads((folder / "mine.style").read_text())
    reduce(getitem, place[:-1], style["models"]["melody"])[place[-1]] = value
    (tmp_path / "bad.style").write_text(json.dumps(style))
    with pytest.raises(perform.PerformError, match=message):
        read_style(tmp_path / "bad.style")
