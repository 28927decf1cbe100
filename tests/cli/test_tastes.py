import csv
import json
import re
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest

import perform
from perform.files.learned.taste import read_taste
from tests.cli.tunes import write_tunes

TUNES = {
    "sorted/Good/rise.mid": "1 2 3 4 5 4 3 2 1",
    "sorted/Good/fall.mid": "5 4 3 4 3 2 1",
    "sorted/BAD/jump.mid": "1 8 2 7 1 9 3",
    "sorted/BAD/blip.mid": "1",
    "half/good/rise.mid": "1 2 3",
    "other/bad/rise.mid": "1 2 3",
    "sharp.mid": "c4 c#4 d#4 f#4 g#4 a#4 d4 e4 g4 a4 b4 f4",
    "drums.mid": "kick snare kick snare",
    "$a$ <b>.mid": "1 1 5 5 6 6 5 4 4 3 3 2 2 1",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_tunes(tmp_path_factory.mktemp("tunes"), TUNES)


@pytest.fixture
def learn(run, folder, monkeypatch):
    monkeypatch.chdir(folder)
    return partial(run, "learn", "taste")


def test_a_sorted_folder_gives_a_taste_and_a_report(learn):
    result = learn("sorted", "-o", "mine.taste", "--json", "--key", "C major", "--start", "50")
    report = json.loads(result.out)
    assert (report["pairs"], report["informative"], report["consistent"]) == (2, 2, True)
    assert [tune["good"] for tune in report["tunes"]] == [True, True, False]
    assert report["tunes"][-1]["violations"]["LEAP"] == 6
    assert [rank["constraint"] for rank in report["ranking"] if rank["tier"] == 1] == ["LEAP"]
    assert "blip: too few notes" in result.err and len(report["warnings"]) == 1
    assert f"seed {report['seed']}" in result.err
    again = perform.learn_taste(
        "sorted/Good",
        bad="sorted/BAD/jump.mid",
        start=50,
        seed=report["seed"],
        hearing=perform.Hearing(key="C major"),
    )
    assert again.taste == read_taste(Path("mine.taste"))


def test_the_table_as_csv(learn):
    result = learn("sorted/BAD", "sorted/Good", "--csv", "--algorithm", "RCD")
    rows = list(csv.DictReader(result.out.splitlines()))
    assert (len(rows), rows[0]["constraint"], rows[0]["stratum"]) == (15, "LEAP", "1")
    assert "2 good tunes against 1 bad" in result.err


def test_one_melody_is_inconsistent_and_drawn(learn):
    result = learn("$a$ <b>.mid", "--algorithm", "rcd", "--reach", "3", "--plot", "taste.svg")
    for said in ("84 pairs", "no ranking satisfies them all", "against note 1, c4 to"):
        assert said in result.out
    texts = set(ElementTree.parse("taste.svg").getroot().itertext())
    assert {"Melody", "Ranking", "Learning curve", "Tableau", "Summary", "→ $a$ <b>"} <= texts


def test_a_key_is_doubted_unless_it_was_given(learn):
    assert "5 of its 12 notes are outside" in learn("sharp.mid").err
    assert learn("sharp.mid", "--key", "C major", "--seed", "1").err == ""


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("half", "half has good/ but no bad/ folder"),
        ("other", "no good/ folder"),
        ("other/bad", "only bad tunes"),
        ("sorted/BAD/blip.mid", "too few notes"),
        ("drums.mid", "with a pitch, and this has 0"),
        ("half --bad sorted/BAD/blip.mid", "too few notes: a bad tune"),
        ("half other", "no informative pairs"),
        ("sorted -o mine.json", r"end its name with \.taste"),
        ("sorted -o nowhere/mine.taste", "cannot write"),
        ("sorted --algorithm hg", "choose from gla, rcd"),
        ("sorted --reach 7", "1 to 6 semitones"),
    ],
)
def test_mistakes(learn, words, message):
    status, out, err = learn(*words.split())
    assert (status, out) == (1, "") and re.search(message, err)
