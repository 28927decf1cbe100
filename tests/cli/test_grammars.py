import json
from functools import partial

import pytest

import perform
from perform.errors import PerformError
from perform.piece.piece import parse


@pytest.fixture
def learn(run):
    return partial(run, "learn", "grammar")


@pytest.fixture
def tune(tmp_path):
    perform.render(parse("P -> M transpose(1) M\nM -> 1 3/2 2/2 5 4"), tmp_path / "tune.mid")
    return tmp_path / "tune.mid"


def test_an_exact_grammar_is_written_and_counted(learn, tune, tmp_path):
    out = tmp_path / "tune.grammar"
    report = json.loads(learn(tune, "-o", out, "--exact", "--json").out)
    assert (report["notes"], report["rules"], report["words"]) == (10, 2, 8)
    given = perform.read(tune).works[0].notes
    assert [note[:4] for note in perform.render(out).notes] == [note[:4] for note in given]
    assert learn(tune, "-o", "-", "--exact").out == out.read_text()


def test_without_exact_the_grammar_plays_on(learn, tune, tmp_path):
    out = tmp_path / "style.grammar"
    assert "notes 10" in learn(tune, "-o", out).out
    assert perform.render(out, bars=8, seed=1).notes[-1].beat > 16


def test_progress_is_told(tune):
    told = []
    perform.learn_grammar(tune, exact=True, progress=lambda *each: told.append(each))
    assert any("motifs" in doing for _, _, doing in told)


@pytest.mark.parametrize(("name", "fault"), [("x.mid", ".grammar"), ("no/x.grammar", "write")])
def test_a_bad_output_is_refused_before_reading(tmp_path, name, fault):
    with pytest.raises(PerformError, match=fault):
        perform.learn_grammar("missing.mid", tmp_path / name)


@pytest.mark.parametrize("ending", ["mid", "musicxml"])
def test_a_pickup_keeps_its_beats_and_its_barlines(tmp_path, ending):
    first, second = tmp_path / f"a.{ending}", tmp_path / f"b.{ending}"
    perform.render(parse("meter 3/4\npickup 1/2\nP -> 5/2 1 2 3 4*3"), first)
    perform.render(parse(perform.learn_grammar(first, exact=True).text), second)
    work = perform.read(second).works[0]
    assert [note.beat for note in work.notes] == [0, 0.5, 1.5, 2.5, 3.5]
    assert work.barlines[:2] == (-2.5, 0.5)
