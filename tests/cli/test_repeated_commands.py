"""A command that is run again never destroys what cannot be made again."""

from pathlib import Path

import pytest

import perform
from tests.live.conductor.night import phrases_in
from tests.live.conductor.stage import Stage

TUNE = "S -> repeat(6) Cell\nCell -> 1 2 3 | 5 4 3 2"
COMMANDS = [
    "learn grammar tune.mid -o mine.grammar",
    "learn weights tune.grammar tune.mid -o mine.grammar",
    "learn style tune.mid -o mine.style",
    "learn taste tune.mid -o mine.taste",
    "keep -o mine.mid",
]


@pytest.fixture(autouse=True)
def tune(run, tmp_path):
    Path("tune.grammar").write_text(TUNE)
    perform.render("tune.grammar", "tune.mid", seed=1)
    Stage(tmp_path, TUNE).wait(2).finish()


@pytest.mark.parametrize("command", COMMANDS)
def test_the_old_file_is_kept_and_one_line_says_so(run, command):
    (out := Path(command.split()[-1])).write_text("a week's work")
    result = run(*command.split())
    kept = out.with_stem("mine-2")
    assert (result.status, kept.read_text()) == (0, "a week's work")
    assert out.read_bytes() != kept.read_bytes()
    assert result.err.count(f"the earlier {out} is kept as {kept}\n") == 1


@pytest.mark.parametrize("command", [*COMMANDS, "render canon -o mine.mid"])
def test_a_write_protected_file_is_refused(run, command):
    (out := Path(command.split()[-1])).write_text("a week's work")
    out.chmod(0o444)
    result = run(*command.split())
    assert (result.status, result.err) == (1, f"cannot write {out}: it is read-only\n")
    assert (out.read_text(), list(Path().glob("mine*"))) == ("a week's work", [out])


def test_a_render_is_simply_replaced(run):
    assert run("render", "canon", "-o", "tune.mid", "--bars", 1).status == 0
    assert list(Path().glob("*.mid")) == [Path("tune.mid")]


def test_continuing_adds_to_a_style_and_adds_nothing_twice(run):
    perform.render(perform.parse("S -> 8 9 10 11"), "other.mid")
    saving = ("-o", "more.mid", "--save-style", "mine.style")
    assert run("continue", "tune.mid", *saving).status == 0
    first = phrases_in("mine.style")
    for _ in range(2):
        assert run("continue", "other.mid", "--style", "mine.style", *saving).status == 0
        assert phrases_in("mine.style") == [*first, [72, 74, 76, 77]]
