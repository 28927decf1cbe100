import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import perform
from perform.cli import app
from perform.files.taste import read_taste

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
    folder = tmp_path_factory.mktemp("tunes")
    for name, notes in TUNES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = f'title "{Path(name).stem}"\nS -> {notes}'
        perform.render(perform.parse(text), folder / name, seed=1)
    return folder


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return lambda *words: CliRunner().invoke(
        app, ["learn", "taste", *words], catch_exceptions=False
    )


def test_a_sorted_folder_gives_a_taste_and_a_report(run):
    result = run("sorted", "-o", "mine.taste", "--json", "--key", "C major", "--start", "50")
    report = json.loads(result.stdout)
    assert (report["pairs"], report["informative"], report["consistent"]) == (2, 2, True)
    assert [tune["good"] for tune in report["tunes"]] == [True, True, False]
    assert report["tunes"][-1]["violations"]["LEAP"] == 6
    assert [rank["constraint"] for rank in report["ranking"] if rank["tier"] == 1] == ["LEAP"]
    assert "blip: too few notes" in result.stderr
    assert f"seed {report['seed']}" in result.stderr
    again = perform.learn_taste(
        "sorted/Good",
        bad="sorted/BAD/jump.mid",
        start=50,
        seed=report["seed"],
        hearing=perform.Hearing(key="C major"),
    )
    assert again.taste == read_taste(Path("mine.taste"))


def test_the_table_as_csv(run):
    result = run("sorted/BAD", "sorted/Good", "--csv", "--algorithm", "RCD")
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert (len(rows), rows[0]["constraint"], rows[0]["stratum"]) == (15, "LEAP", "1")
    assert "2 good tunes against 1 bad" in result.stderr


def test_one_melody_is_inconsistent_and_drawn(run):
    result = run("$a$ <b>.mid", "--algorithm", "rcd", "--reach", "3", "--plot", "taste.svg")
    for said in ("84 pairs", "no ranking satisfies them all", "against note 1, c4 to"):
        assert said in result.stdout
    texts = set(ElementTree.parse("taste.svg").getroot().itertext())
    assert {"Melody", "Ranking", "Learning curve", "Tableau", "Summary", "→ $a$ <b>"} <= texts


def test_a_key_is_doubted_unless_it_was_given(run):
    assert "5 of its 12 notes are outside" in run("sharp.mid").stderr
    assert run("sharp.mid", "--key", "C major", "--seed", "1").stderr == ""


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
        ("sorted --algorithm hg", "gla or rcd"),
        ("sorted --reach 7", "1 to 6 semitones"),
    ],
)
def test_mistakes(run, words, message):
    with pytest.raises(perform.PerformError, match=message):
        run(*words.split())
