"""What any command prints is text, and a signal leaves no unfinished file."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import perform
from perform.cli.output import progress_bar, table
from perform.live.port.backends.base import PortNames
from perform.wording import printable
from tests.jack_rig import wait_for

EVIL, SHOWN = "\x1b]0;x\x07\x9b", r"\x1b]0;x\x07\x9b"
PERFORM = [sys.executable, "-m", "perform"]

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX's names or signals")


def test_printable_keeps_only_line_ends_and_tabs():
    assert printable(f"é♭\t{EVIL}\x7f\r\udc9b\r\n") == f"é♭\t{SHOWN}\\x7f\\x0d\\x9b\n"


@posix
@pytest.mark.parametrize(
    "arguments",
    [
        ["check", f"{EVIL}.grammar"],
        ["check", f"no{EVIL}"],
        ["render", f"{EVIL}.grammar", "-o", f"{EVIL}.mid", "--count", 1],
        ["render", "canon", "-o", "a.mid", "--set", EVIL],
        ["list", EVIL],
        ["ports"],
        ["takes"],
        ["play", f"{EVIL}.grammar", "--headless"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_escape_sequences_are_shown_as_text(run, monkeypatch, no_midi_system, arguments):
    Path(f"{EVIL}.grammar").write_text(f'title "{EVIL}"\ntempo 960\nS -> r')
    monkeypatch.setattr(perform, "list_ports", lambda: PortNames("jack", (EVIL,), ()))
    monkeypatch.setattr(perform, "takes", lambda: [Path(EVIL)])
    _, out, err = run(*arguments)
    assert SHOWN in out + err
    assert not {"\x1b", "\x07", "\x9b"} & {*out, *err}


def test_tables_and_progress_bars_show_them_as_text(capsys, monkeypatch):
    assert table(["a", "b"], [[EVIL, 1]]).split("\n") == [f"{'a':{len(SHOWN)}}  b", f"{SHOWN}  1"]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with progress_bar() as move:
        move(1, 2, EVIL)
    assert SHOWN in capsys.readouterr().err


def test_help_keeps_its_colours():
    env = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm"}
    shown = subprocess.check_output([*PERFORM, "--help"], env=env)
    assert b"\x1b[" in shown
    assert rb"\x1b" not in shown


@posix
@pytest.mark.parametrize(
    ("before", "names"),
    [([], ["SIGTERM"]), ([], ["SIGHUP"]), (["nohup"], ["SIGHUP", "SIGTERM"])],
    ids=["SIGTERM", "SIGHUP", "nohup"],
)
def test_a_signal_leaves_no_unfinished_file(tmp_path, before, names):
    command = [*before, *PERFORM, "render", "techno", "-o", "a.jsonl", "--bars", "100000"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: any(each.stat().st_size for each in tmp_path.iterdir()), timeout=30)
            for name in names:
                process.send_signal(getattr(signal, name))
            assert process.wait(30) == 128 + getattr(signal, names[-1])
        finally:
            process.kill()
    assert list(tmp_path.iterdir()) == []
