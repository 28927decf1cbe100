"""The manual's Python and patches run, its links lead somewhere, and it names every command."""

import re
from pathlib import Path

import pytest

import perform
from perform.api.actions import ACTIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize(
    "code", blocks("docs/python.md", "python"), ids=["rendering", "performing"]
)
def test_the_python_examples_hold(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "assert" in code
    exec(code, {})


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
