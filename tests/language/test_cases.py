"""The examples that define the language, through the public function."""

import io
import json
import tomllib
from pathlib import Path

import pytest

import perform

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text())["case"]


def cases(having):
    chosen = [case for case in CASES if having in case]
    return pytest.mark.parametrize("case", chosen, ids=[case["name"] for case in chosen])


def render(case, folder):
    path, out = folder / "case.grammar", io.BytesIO()
    path.write_text(case["grammar"])
    perform.render(path, out, bars=case.get("bars"))
    return [json.loads(line) for line in out.getvalue().splitlines()]


@cases("notes")
def test_it_gives_its_notes(case, tmp_path):
    played = [f"{each['beat']}:{each['length']}:{each['pitch']}" for each in render(case, tmp_path)]
    assert sorted(played) == sorted(case["notes"].split())


@cases("error_line")
def test_it_is_refused_at_its_line(case, tmp_path):
    with pytest.raises(perform.GrammarError) as caught:
        render(case, tmp_path)
    first_line = str(caught.value).splitlines()[0]
    assert f"case.grammar:{case['error_line']}:" in first_line
    assert case["error_mentions"] in first_line
