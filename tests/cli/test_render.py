"""`render`, `check`, `expand` and `list`, as a user runs them."""

import gc
import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import mido
import pytest

from perform.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def pitches(self):
        return [json.loads(line)["pitch"] for line in self.out.splitlines()]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command beside the file ``a.grammar``, which holds `text`."""
    monkeypatch.chdir(tmp_path)
    thresholds = gc.get_threshold()

    def run(command, text="S -> 1"):
        Path("a.grammar").write_bytes(text if isinstance(text, bytes) else text.encode())
        monkeypatch.setattr(sys, "argv", ["perform", *command.split()])
        with pytest.raises(SystemExit) as leaving:
            main()
        return Result(leaving.value.code, *capsys.readouterr())

    yield run
    gc.set_threshold(*thresholds)


def test_a_new_seed_is_shown_and_gives_the_same_notes_again(run):
    text = "S -> repeat(30) (1 | 2 | 3)"
    first = run("render a.grammar -o -", text)
    assert run(f"render a.grammar -o - --{first.err}", text) == (0, first.out, "")


def test_a_fault_while_running_is_followed_by_its_seed(run):
    first, *_, last = run("render a.grammar -o -", "S -> lasts(2) 1").err.splitlines()
    assert (first[:14], last[:5]) == ("a.grammar:1:6:", "seed ")


def test_set_and_bars(run):
    text = "knob up = 0 in 0..7\nS -> transpose(up) loop A\nA -> 1*3 | 5*3"
    assert run("render a.grammar -o - --bars 1 --set up=2 --set A.2=0", text).pitches == [64, 64]


def test_an_endless_piece_says_where_it_stops(run):
    result = run("render a.grammar -o a.mid", "S -> loop 1")
    assert "stops at 64 bars" in result.err
    assert (result.status, mido.MidiFile("a.mid").length) == (0, pytest.approx(128))


def test_count_writes_a_file_for_each_seed(run):
    result = run("render a.grammar -o a.jsonl --seed 4 --count 2", "S -> repeat(30) (1 | 2)")
    assert result.out.split() == ["a-4.jsonl", "a-5.jsonl"]
    assert Path("a-4.jsonl").read_text() != Path("a-5.jsonl").read_text()


@pytest.mark.parametrize("out", ["old.mid", "-"])
@pytest.mark.parametrize(
    ("arguments", "text", "said"),
    [
        ("a.grammar", b"\x89PNG\r\n", "a.grammar:1:1: "),
        ("a.grammar", "S -> " + "(" * 10_000, "a.grammar:1:126: nested"),
        ("a.grammar", "S -> repeat(9000) 1 lasts(2) 1", "a.grammar:1:21: this should last"),
        ("a.grammar", "S -> 1 [S] S", "(in rule S)"),
        ("missing.grammar", "", "missing.grammar"),
        ("~draft.grammar", "", "no such file"),
        ("a.grammar --set S.2=1", "S -> 1", "S has 1 alternative"),
    ],
    ids=["binary", "brackets", "late", "runaway", "missing", "tilde", "setting"],
)
def test_a_mistake_is_one_message_and_nothing_is_written(run, arguments, text, said, out):
    Path("old.mid").write_bytes(b"old")
    result = run(f"render {arguments} -o {out}", text)
    assert (result.status, result.out) == (1, "")
    assert said in result.err.splitlines()[0]
    assert Path("old.mid").read_bytes() == b"old"
    assert sorted(path.name for path in Path().iterdir()) == ["a.grammar", "old.mid"]


def test_wrong_usage_is_status_2(run):
    assert run("render a.grammar -o - --bars 0").status == 2


def test_check(run):
    assert run("check a.grammar") == (0, "a.grammar: ok\n", "")
    warned = run("check a.grammar", "S -> 1\nSpare -> 2")
    assert warned.status == 0
    assert warned.err.startswith("a.grammar:2:1: warning: unused rule Spare")


@pytest.mark.parametrize("text", ["S -> A\nA -> B", "S -> 1*20 A\nA -> lasts(2) 1"])
def test_check_finds_errors_at_load_and_in_the_opening(run, text):
    result = run("check a.grammar --json", text)
    (finding,) = json.loads(result.out)
    assert (result.status, finding["severity"], finding["line"], finding["column"]) == (
        1,
        "error",
        2,
        6,
    )


@pytest.mark.parametrize(
    ("text", "strings"),
    [
        ("S -> grow(3) B\nA => A B\nB => A", ["B", "A", "A B", "A B A"]),
        ("A => A B\nB => A", ["A", "A B", "A B A", "A B A A B"]),
        ("S -> grow(60) A\nA => A A", ["A", "A A", "A A A A", "A A A A A A A A"]),
        ("S -> grow(9) (B A A)\nB < A => B\nB => A", ["B A A", "A B A", "A A B", "A A A"]),
        (
            "S -> grow(3) X(1)\nX(n) => degree(n)/2 [+ X(n + 1)]",
            [
                "X(1)",
                "degree(1)/2 [+ X(2)]",
                "degree(1)/2 [+ degree(2)/2 [+ X(3)]]",
                "degree(1)/2 [+ degree(2)/2 [+ degree(3)/2 [+ X(4)]]]",
            ],
        ),
    ],
)
def test_expand_shows_each_generation(run, text, strings):
    result = run("expand a.grammar --generations 3", text)
    assert result.out.splitlines() == [f"{n}: {string}" for n, string in enumerate(strings)]


def test_expand_shows_the_string_that_is_played(run):
    text = "S -> grow(6) A\nA => A B | B A A\nB => A | B\nA -> 1\nB -> 2"
    last = run("expand a.grammar --seed 5", text).out.splitlines()[-1].split()[1:]
    assert [{"A": 60, "B": 62}[each] for each in last] == run(
        "render a.grammar -o - --seed 5", text
    ).pitches


def test_expand_shows_the_tree_of_rules(run):
    assert run("expand a.grammar", "S -> A transpose(1) A\nA -> 1 @0 | 1 2/2").out.splitlines() == [
        "S.1",
        "├─ A.2  at 0: c4 d4/2",
        "└─ transpose(1) A.2  at 3/2: d4 e4/2",
    ]


def test_what_is_listed_renders_by_its_name(run):
    listed = {each["name"]: each for each in json.loads(run("list --json").out)}
    assert listed["canon"]["about"] in run("list").out
    assert run("render canon -o - --bars 4").pitches


def test_another_process_gives_the_same_notes(run):
    here = run("render a.grammar -o - --seed 2", "S -> thin(0.3) repeat(40) A\nA -> 1 | 2 & 4")
    command = [sys.executable, "-m", "perform", "render", "a.grammar", "-o", "-", "--seed", "2"]
    assert subprocess.check_output(command, text=True) == here.out


def test_count_writes_what_each_seed_renders_alone(run):
    run("render waltz -o many.mid --bars 4 --seed 4 --count 2")
    run("render waltz -o one.mid --bars 4 --seed 5")
    assert Path("many-5.mid").read_bytes() == Path("one.mid").read_bytes()


def test_a_pictures_options_and_a_scores_remarks(run):
    text = "S -> grow(1) Bud\nBud => 1/97 [+ Bud]\nBud -> 3"
    assert run("render a.grammar -o a.svg --color rule --no-plant --seed 1", text) == (0, "", "")
    assert (">Bud<" in (svg := Path("a.svg").read_text("utf-8")), ">bar 1<" in svg) == (True, False)
    assert "are rounded" in run("render a.grammar -o a.musicxml", text).err


def test_mode_says_what_the_continuator_does_with_a_player(run):
    run("render a.grammar -o tune.mid", "S -> repeat(4) (5' 3' 8' 5')")
    assert "--in" in run("render a.grammar -o - --mode accompany").err
    bass = run("render a.grammar -o - --bars 4 --in tune.mid --mode accompany", "S -> loop r")
    assert bass.pitches and max(bass.pitches) < 60
