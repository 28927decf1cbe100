import json
import os
import subprocess
import sys
from fractions import Fraction

import pytest

import perform

TUNE = "X:1\nM:3/4\nL:1/8\nK:G\nGABcd2|e2d2B2|c2A2F2|G6|\n"


@pytest.fixture
def run(tmp_path):
    perform.render(perform.parse("meter 3/4\nS -> 1 2 3 5 3 2 1*3"), tmp_path / "played.mid")

    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-c", "from perform.cli import main; main()", *arguments],
            cwd=tmp_path,
            env={**os.environ, "XDG_CACHE_HOME": str(tmp_path / ".cache")},
            capture_output=True,
            text=True,
        )

    return run


def lines(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_notes_prints_a_folder_and_warns_of_a_bad_file(run, tmp_path):
    (tmp_path / "air.abc").write_text(TUNE)
    (tmp_path / "bad.mid").write_text("words")
    result = run("notes", ".")
    air, played = lines(result)[1], lines(result)[-1]
    assert (air["beat"], air["pitch"], air["title"], "seconds" in air) == ("1/2", 69, "air", False)
    assert (played["beat"], played["length"], played["seconds"]) == ("6", "3", 3.0)
    assert result.stderr.startswith("warning: bad.mid: this is not a MIDI file")


def test_continue_fills_bars_and_saves_a_style_that_it_can_use(run):
    result = run("continue", "played.mid", "-o", "-", "--bars", "4", "--save-style", "my.style")
    last = lines(result)[-1]
    assert 9 < Fraction(last["beat"]) + Fraction(last["length"]) <= 12
    assert result.stderr.startswith("seed ")
    again = run("continue", "played.mid", "-o", "-", "--notes", "9", "--style", "my.style")
    assert len(lines(again)) == 9


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("continue played.mid -o played.mid", 1, "is an input"),
        ("continue played.mid -o x.mid --notes 3 --bars 3", 2, "not both"),
        ("notes plaied.mid", 1, "did you mean played.mid"),
    ],
)
def test_mistakes(run, arguments, status, message):
    result = run(*arguments.split())
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr
