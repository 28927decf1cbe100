"""Slips of the hand, keys that a terminal keeps for itself, and strangers' names."""

from pathlib import Path

import pytest

import perform
from perform.live.messages import Remark
from perform.live.port.backends.base import PortNames
from tests.tui.screens import TUNE, performing, piloted


@piloted
async def test_while_music_plays_q_asks_and_no_stray_key_says_yes(tmp_path):
    async with performing(tmp_path, "S -> loop 1*64") as user:
        for stray in ("q", "enter", "y", "1", "a", "space", "tab", "right", "exclamation_mark"):
            assert user.stage.wait(0.1).struck()[0].end > user.stage.now
            await user.press("q")
            await user.sees("Quit while the music plays?")
            await user.press(stray)
            await user.settles()
            assert user.app.screen is user.app.perform_screen
            assert user.app.return_code is None
        assert user.stage.struck()[0].end <= user.stage.now


@pytest.mark.parametrize(
    "keys", [["ctrl+q"], ["q", "ctrl+q"], ["q", "f12"], ["space", "q"], ["e", "f12"]], ids="-".join
)
@piloted
async def test_the_ways_to_quit(tmp_path, keys):
    async with performing(tmp_path) as user:
        for key in keys[:-1]:
            await user.press(key)
            await user.wait(0.1)
        await user.press(keys[-1])
        await user.until(lambda: user.app.return_code == 0)


@piloted
async def test_second_keys_work_in_the_editor_and_are_in_the_help(tmp_path):
    async with performing(tmp_path, edits=True, size=(120, 90)) as user:
        await user.press("ctrl+b")
        await user.sees("‹ seed 0 ›")
        await user.press("ctrl+l")
        await user.sees("Commands ─")
        await user.press("escape", "shift+f1")
        for keys in ("f6 or ^b", "^p or ^l", "f1 or shift+f1", "^q or f12"):
            await user.sees(keys)
        assert user.app.file.buffer.text == TUNE


@piloted
async def test_in_vs_code_the_footer_shows_the_keys_that_work(tmp_path, monkeypatch):
    monkeypatch.setenv("TERM_PROGRAM", "vscode")
    async with performing(tmp_path, edits=True, size=(120, 40)) as user:
        await user.sees("shift+f1 Help", "f12 Quit", "^l ")


@piloted
async def test_the_keypad_changes_the_tempo(tmp_path):
    async with performing(tmp_path) as user:
        await user.press("add")
        assert user.stage.snapshot.values["tempo"] > 120
        await user.press("subtract", "subtract")
        assert user.stage.snapshot.values["tempo"] < 120


@piloted
async def test_what_a_patch_reaches_is_seen_on_the_smallest_screen(tmp_path):
    folder = tmp_path / "download"
    folder.mkdir()
    Path("a.abc").write_text("X:1\nL:1/4\nK:C\nCDEF|\n")
    patch = '[osc]\nsend = "far.invalid:9000"\n[voices.main]\nport = "Unplugged"'
    async with performing(folder, 'S -> loop motif("../a.abc")', patch, size=(80, 24)) as user:
        for words in ("outside its folder", "far.invalid:9000", "--allow-network", "Unplugged"):
            await user.sees(words)
        assert len(user.app.screen.query("Toast")) == 1


@piloted
async def test_no_name_reaches_the_terminal_as_an_escape_sequence(tmp_path, monkeypatch):
    evil = "\x1b]0;x\x9b2J"
    path = tmp_path / f"a{evil}.grammar"
    try:
        path.write_text(f'title "{evil}"\n# {evil}\nS -> loop 1')
    except OSError:
        pytest.skip("no file can have such a name here")
    monkeypatch.setattr(perform, "list_ports", lambda: PortNames("jack", (), (evil,)))
    plan = {"pieces": (str(path),), "outputs": (evil,), "output": evil}
    async with performing(tmp_path, None, size=(160, 50), **plan) as user:
        user.stage.reports.append(Remark(evil, is_problem=True))
        for keys in ([], ["o"], ["escape", "ctrl+o"], ["escape", "e"], ["f3"], ["escape", "f4"]):
            await user.press(*keys)
            await user.wait(0.1)
            await user.sees("]0;x")
            assert not {"\x1b", "\x9b"} & {*"".join(user.lines)}, keys


@piloted
async def test_an_export_of_edited_text_has_the_weights_that_are_playing(tmp_path):
    async with performing(tmp_path) as user:
        await user.press("right", "right", "e", "#", "enter", "f4")
        await user.sees("piece.mid")
        await user.press("enter")
        await user.sees("wrote piece.mid")
    perform.render("piece.grammar", "expected.mid", seed=1, settings={"Step.2": 3})
    assert Path("piece.mid").read_bytes() == Path("expected.mid").read_bytes()
