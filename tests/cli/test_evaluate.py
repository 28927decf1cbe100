import json
import re
import shutil
from pathlib import Path

import pytest

import perform

GRAMMARS = {
    "steps": "S -> A A A A\nA -> 1 2 3 2 | 3 4 5 4 | 5 6 5 4 | 3 2 1 2",
    "leaps": "S -> A A A A\nA -> 1*2 8 5 | 8*2 3 1 | 5*2 1 8",
    "chords": "S -> c4 (e4 & g4) d4 c4",
    "drums": "S -> kick snare",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tunes")
    for name, text in GRAMMARS.items():
        (folder / name).mkdir()
        (folder / f"{name}.grammar").write_text(text)
        for seed in range(4 if "|" in text else 1):
            perform.render(folder / f"{name}.grammar", folder / name / f"{seed}.mid", seed=seed)
    return folder


@pytest.fixture(autouse=True)
def in_the_folder(run, folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.fixture
def output(run):
    """What a command line that succeeds prints: as data, if it asks for JSON."""

    def output(line):
        status, out, err = run(*line.split())
        assert status == 0, err
        return json.loads(out) if "--json" in line else out

    return output


def test_the_first_prelude(output):
    counts = perform.ngrams("corpus:bach/bwv846", 1)
    assert (counts.notes, counts.sequences[0][:8]) == (528, [60, 64, 67, 72, 76, 67, 72, 76])
    classes = output("ngrams corpus:bach/bwv846 --pitch-classes --json")
    assert classes["unigrams"]["counts"] == [102, 4, 71, 6, 61, 59, 14, 106, 4, 50, 10, 41]


@pytest.mark.parametrize(
    ("flags", "pitches"),
    [
        ("", [60, 62, 60]),
        ("--chords", [60, 64, 67, 62, 60]),
        ("--melody", [60, 67, 62, 60]),
        ("--melody --from 1/2 --to 3", [67, 62]),
        ("--pitch-classes", [0, 2, 0]),
    ],
)
def test_what_ngrams_reads(output, flags, pitches):
    assert output(f"ngrams chords --json {flags}")["sequences"] == [pitches]


def test_ngrams_as_text_and_a_picture(output, folder):
    assert re.search(r"c4 d4 +1 +0\.6667", output("ngrams chords --prior 1 --plot counts.svg"))
    assert "Bigrams" in (folder / "counts.svg").read_text()
    assert re.search(r"after d4.*\nc4 +1 +1\.0000", output("ngrams chords --after d4"))


def test_evaluate_pools_over_notes_and_compares(output):
    report = output("evaluate steps leaps drums --model ngram --against ppm --folds 3 --json")
    each = report["by_melody"]
    assert (report["melodies"], report["notes"], len(report["warnings"])) == (8, 112, 1)
    assert [melody["fold"] for melody in each] == [0, 1, 2, 0, 1, 2, 0, 1]
    pooled = sum(melody["bits_per_note"] * melody["notes"] for melody in each) / 112
    rival = perform.evaluate(["steps", "leaps"], "ppm", folds=3).bits_per_note
    assert report["bits_per_note"] == pytest.approx(pooled)
    assert report["against"]["difference"] == pytest.approx(pooled - rival)
    assert "p = 1.000: that could be luck" in output("evaluate leaps --model ngram --against ngram")


def test_grouped_folds_hide_a_copy(output, folder):
    (folder / "copy.mid").write_bytes((folder / "steps/0.mid").read_bytes())
    line = "evaluate steps/0.mid leaps/0.mid copy.mid --model ngram --json"
    apart, together = output(line), output(f"{line} --group-duplicates")
    assert [melody["fold"] for melody in together["by_melody"]] == [0, 1, 0]
    assert together["near_duplicates"] == 2
    assert together["bits_per_note"] > apart["bits_per_note"] + 1


def test_classify_against_a_style_and_a_grammar(output, monkeypatch):
    monkeypatch.setattr("perform.api.classify._MOST_SAMPLES", 4)
    perform.learn_style("steps", "steps.style")
    report = output("classify steps/0.mid leaps/0.mid --against steps.style leaps.grammar --json")
    stepwise, leaping = report["melodies"]
    assert (stepwise["likeliest"], leaping["likeliest"]) == ("steps.style", "leaps.grammar")
    assert [each["fits"][1]["derived"] for each in (stepwise, leaping)] == [False, True]
    assert stepwise["fits"][1]["bits_per_note"] < 50
    assert leaping["fits"][1]["bits_per_note"] <= (1 + 4 * 1.585) / 12  # four choices of three


def test_classify_derives_a_long_melody_or_says_that_it_gave_up(tmp_path, monkeypatch):
    monkeypatch.setattr("perform.api.classify._MOST_SAMPLES", 4)
    grammar, melody = tmp_path / "tree.grammar", tmp_path / "long.mid"
    grammar.write_text("S -> S S @0.49 | N @0.51\nN -> 1 | 2 | 3 | 5")
    perform.render(perform.parse("S -> repeat(30) (1 2 5 3)"), melody)
    found = perform.classify(melody, [grammar])
    assert found.melodies[0].fits[0].derived and not found.warnings
    monkeypatch.setattr("perform.api.classify._MOST_STEPS", 5000)
    found = perform.classify(melody, [grammar])
    assert not found.melodies[0].fits[0].derived
    assert "long takes too long to parse" in found.warnings[0]


def test_a_confusion_plot_does_not_name_the_users_folders(folder, tmp_path):
    classes = [tmp_path / "alice" / name for name in ("old/jigs", "new/jigs", "reels")]
    for each in classes:
        shutil.copytree(folder / "steps", each)
    perform.cross_classify(classes, ["intervals"], plot=tmp_path / "plot.svg")
    labels = re.findall(r">([^<>]*(?:jigs|reels))<", (tmp_path / "plot.svg").read_text())
    assert set(map(Path, labels)) == {Path("old/jigs"), Path("new/jigs"), Path("reels")}


def test_cross_classify(output, folder):
    line = "cross-classify steps leaps --first 3 --model viewpoints,ngram"
    report = output(f"{line} --json --plot confusion.svg")
    assert [each["confusion"] for each in report["models"]] == [[[3, 0], [0, 3]]] * 2
    assert [each["p_value"] for each in report["models"]] == [None, 1]
    assert "viewpoints: 100.0%" in (folder / "confusion.svg").read_text()
    assert re.search(r"ngram +6 +100\.0% +1\.000", output(line))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ngrams steps --order 0", "from 1 to 16"),
        ("ngrams steps --prior nan", "a prior count"),
        ("ngrams steps --smoothing back-off", "did you mean backoff"),
        ("ngrams steps --from 1/0", "a beat is a number"),
        ("ngrams steps --from 99", "no notes to count in that region"),
        ("ngrams steps --after h4", "a note is a name"),
        ("ngrams steps --after 00601", "a note is a name"),
        ("ngrams steps --plot x.pdf", ".png or .svg"),
        ("evaluate steps --model expert", "did you mean experts"),
        ("evaluate steps --model ppm --context 3", "context is a setting of rbm"),
        ("evaluate steps --model grammar --past-only", "needs rhythm"),
        ("evaluate steps --model ngram --prior 0", "a prior above 0"),
        ("evaluate chords", "there is one"),
        ("evaluate drums", "only drums"),
        ("classify steps --against drums.grammar", "plays no melody"),
        ("cross-classify steps steps", "different classes"),
        ("cross-classify steps chords", "chords: it takes two melodies"),
    ],
)
def test_refusals(run, line, message):
    status, out, err = run(*line.split())
    assert (status, out) == (1, "") and re.search(message, err)
