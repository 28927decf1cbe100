import json

import pytest

import perform
from perform import PerformError
from tests.playing import phrase


def style_with(note):
    models = {"continuator": {"phrases": [{"tempo": None, "notes": [note]}]}}
    return json.dumps({"kind": "perform-style", "version": 1, "models": models})


def test_a_saved_style_answers_as_before_and_is_not_forgotten(tmp_path):
    continuator = perform.load_style()
    continuator.learn(phrase([60, 62, (64, 67), 65]), phrase([67, 65, 64, 62])._replace(tempo=90))
    perform.save_style(continuator, tmp_path / "mine.style")
    loaded = perform.load_style(tmp_path / "mine.style")
    assert not loaded.forget_last()
    assert loaded.answer(1, 20) == continuator.answer(1, 20)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\x80\x04pickle", "not a style file"),
        ('{"kind": "perform-taste", "version": 1, "models": {}}', "not a style file"),
        ('{"kind": "perform-style", "version": 2, "models": {}}', "version 2"),
        ('{"kind": "perform-style", "version": 1, "models": {"ppm": {}}}', "holds no phrases"),
        (style_with([0, 1, 60, 80, 1])[:-9], "damaged"),
        (style_with([0, 1, 128, 80, 1]), "phrase 1 is damaged: a pitch is from 0 to 127, not 128"),
        (style_with([0, float("nan"), 60, 80, 1]), "a length is"),
        (style_with([0, 1, "60", 80, 1]), "a pitch is"),
        (style_with([0, 1]), "a note is"),
        pytest.param(f"[{'{},' * 2_000_000}0]", "at most 128 MB and", id="a heap of objects"),
    ],
)
def test_a_bad_style_is_refused(tmp_path, text, message):
    (tmp_path / "x.style").write_text(text)
    with pytest.raises(PerformError, match=f"x.style: .*{message}"):
        perform.load_style(tmp_path / "x.style")
