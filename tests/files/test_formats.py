"""One table of formats makes the writer, the help, the completion and the export dialog."""

import asyncio
import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import get_args
from unittest.mock import AsyncMock, MagicMock

import pytest

import perform
from perform.cli.completion import export_names
from perform.files.write import formats
from perform.sound.audio import RATE
from perform.sound.offline import LONGEST_TAIL_SECONDS
from perform.tui import file_actions
from tests.harmony_rig import install_small_harmonizer

ROOT = Path(__file__).parents[2]


@pytest.fixture
def csv_format(monkeypatch, tmp_path):
    """One more row, and its one function."""

    def write_csv(file, heading, passages):
        for passage in passages:
            file.writelines(f"pitch,{note.pitch}\n".encode() for note in passage.notes)
        return ["a table has no tempo"]

    row = formats.ExportFormat((".csv",), "a table", "write.csv:write_csv")
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, row))
    monkeypatch.setitem(
        sys.modules, "perform.files.write.csv", SimpleNamespace(write_csv=write_csv)
    )
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("render tune.grammar", "out.csv"),
        ("render tune.grammar --count 2 --seed 1", "out-1.csv"),
        ("continue tune.mid", "out.csv"),
        ("harmonize tune.mid", "out.csv"),
        ("keep old.take", "out.csv"),
    ],
)
def test_a_new_row_is_written_by_every_command(
    csv_format, run, monkeypatch, tmp_path, command, written
):
    Path("tune.grammar").write_text("S -> 1 2 3 4 5 3 2 1")
    Path("old.take").write_bytes((ROOT / "tests/live/conductor/format-1.take").read_bytes())
    perform.render("tune.grammar", "tune.mid")
    if command.startswith("harmonize"):
        install_small_harmonizer(monkeypatch, tmp_path)
    result = run(*command.split(), "-o", "out.csv")
    assert result.status == 0 and "a table has no tempo" in result.err
    assert re.fullmatch(r"(pitch,\d+\n)+", Path(written).read_text())


def test_a_new_row_is_in_the_error_and_the_help(csv_format):
    with pytest.raises(perform.PerformError, match=r"\.svg, \.jsonl or \.csv$"):
        perform.render("canon", "out.pdf")
    options = runpy.run_path(str(ROOT / "perform/cli/options.py"))  # help is made at start-up
    assert ".jsonl or .csv file" in get_args(options["OutOption"])[1].help


def test_a_new_row_is_in_the_export_dialog(csv_format, monkeypatch):
    monkeypatch.setattr(file_actions, "Prompt", prompt := MagicMock())
    actions = MagicMock()
    actions._ask = AsyncMock(return_value=None)
    asyncio.run(file_actions.FileActions.export(actions))
    assert ".jsonl or .csv. " in prompt.call_args.args[1]


def test_the_shell_is_offered_extensions_only_for_a_new_name(csv_format):
    Path("old.csv").touch()
    assert export_names("new.c") == [("new.csv", "a table")]
    assert [name for name, _ in export_names("new.m")] == ["new.mid", "new.musicxml", "new.mxl"]
    assert not any(map(export_names, ["", "new", "old.", ".", "..", "../", "sub/."]))


def test_the_manual_has_a_line_for_each_row():
    lines = (ROOT / "docs/rendering.md").read_text(encoding="utf-8").splitlines()
    cells = [line.split("|")[1:3] for line in lines if line.startswith("| `.")]
    listed = [tuple(re.findall(r"`(\.\w+)`", extensions)) for extensions, _ in cells]
    assert listed == [row.extensions for row in formats.FORMATS]
    for (_, about), row in zip(cells, formats.FORMATS, strict=True):
        assert re.sub(r"\[(.*?)\]\(.*?\)", r"\1", about).strip().startswith(row.description)


def test_the_longest_wav_is_all_that_its_header_can_count():
    seconds_in_32_bits = (2**32 - 44) // (4 * RATE)  # a header, then 4 bytes a frame
    assert formats.WAV_LIMITS.seconds + LONGEST_TAIL_SECONDS == seconds_in_32_bits
