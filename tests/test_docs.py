"""The manual's examples run, its links lead somewhere, and it names every command."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

import perform
from perform.cli import app
from perform.piece.actions import ACTIONS
from tests.harmony_rig import install_small_harmonizer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LIVE = ("perform", "play", "edit", "jam", "soundcheck", "keep")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands_in(text):
    lines = (re.sub(r"^(\$ |uv run )", "", line) for line in text.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("perform ")]


def command_line(arguments):
    """Parse the arguments as the command would, without running it."""
    command = get_command(app)
    while hasattr(command, "commands") and arguments:
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context("perform", arguments)
    return command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order(page, run, tmp_path, monkeypatch):
    """Those that need a terminal or the reader's own gear are only parsed."""
    examples = re.findall(
        r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL
    )
    if page.name == "audio.md":
        pytest.importorskip("soxr")
    if any("harmonize" in text for _, text in examples):
        install_small_harmonizer(monkeypatch, tmp_path)
    perform.render("waltz", "solo.mid", bars=4, seed=1)
    shutil.copy(ROOT / "tests/live/conductor/format-1.take", "tonight.take")
    known = {"perform": perform}
    for kind, text in examples:
        if kind == "grammar" and (name := re.match(r"# (\S+\.grammar)", text)):
            Path(name[1]).write_text(text, "utf-8")
        elif kind == "python":
            exec(text, known)
        for arguments in commands_in(text) if kind in ("sh", "text") else ():
            is_live = command_line(arguments).name in LIVE
            lacks_files = any(each[0] == "/" and not Path(each).exists() for each in arguments)
            if kind == "sh" and not is_live and not lacks_files:
                result = run(*arguments)
                assert result.status == 0, f"{arguments}: {result.err}"


def leaves(command):
    inner = getattr(command, "commands", None)
    return [leaf for each in inner.values() for leaf in leaves(each)] if inner else [command]


@pytest.mark.parametrize("command", leaves(get_command(app)), ids=lambda command: command.name)
def test_a_commands_help_has_examples_that_parse(command):
    examples = commands_in(command.epilog)
    assert {command_line(arguments).name for arguments in examples} == {command.name}


@pytest.mark.parametrize("text", blocks("docs/patches.md", "toml"), ids=["patch", "set list"])
def test_the_patches_load(text, tmp_path):
    (tmp_path / "example.toml").write_text(text)
    assert perform.check(tmp_path / "example.toml") == []


def test_the_readmes_grammar_is_music():
    (text,) = blocks("README.md", "grammar")
    assert perform.check(perform.parse(text)) == []
    assert len({note.voice for note in perform.render(perform.parse(text), bars=4).notes}) == 2


def test_every_command_is_in_the_manual_with_its_help():
    page = (ROOT / "docs/performing.md").read_text()
    for name, action in ACTIONS.items():
        assert f"| `{f'{name} {action.takes}'.strip()}` | {action.help} |" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]
