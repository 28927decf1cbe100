from pathlib import Path

import pytest

import perform
from perform.editor.buffer import EditBuffer
from tests.tui.screens import TUNE, performing, piloted

ONE = "S -> loop A\nA -> 1"


async def append(user, text):
    editor = user.app.edit_screen.editor
    editor.move_cursor(editor.document.end)
    await user.type(text)


@piloted
async def test_a_save_is_heard_from_the_barline_and_keeps_the_files_line_ends(tmp_path):
    async with performing(tmp_path, "\ufeffS -> loop A\r\nA -> 1", edits=True) as user:
        await append(user, "'\n")
        await user.sees("piece.grammar ● unsaved")
        await user.press("ctrl+s")
        await user.sees("saved ")
        assert user.stage.grammar.read_bytes().decode() == "\ufeffS -> loop A\r\nA -> 1'\r\n"
        await user.wait(0.5)
        await user.sees("next bar: new text")
        assert user.stage.to_beat(5.5).pitches() == [60, 60, 60, 60, 72, 72]


@piloted
async def test_a_piece_that_has_ended_plays_again_when_it_is_saved(tmp_path):
    async with performing(tmp_path, "S -> 1", edits=True) as user:
        await user.wait(2)
        await user.sees("stopped")
        await append(user, "'")
        await user.press("ctrl+s")
        await user.sees("saved ")
        await user.wait(1)
        await user.until(lambda: user.stage.wait(0.01).pitches() == [60, 72])


@piloted
async def test_mistakes_are_marked_as_they_are_typed_and_undone(tmp_path):
    async with performing(tmp_path, ONE, edits=True) as user:
        await append(user, " Aa")
        await user.sees("✗ line 2: unknown rule Aa: did you mean A?")
        marked = user.app.edit_screen.editor.get_line(1)
        assert [marked.plain[s.start : s.end] for s in marked.spans if s.style.reverse] == ["Aa"]
        await user.press("ctrl+z", "ctrl+z")
        await user.sees("no mistakes")
        assert not user.app.file.buffer.is_unsaved


@piloted
async def test_operators_and_rules_are_completed_and_explained(tmp_path):
    async with performing(tmp_path, edits=True) as user:
        await user.settles()  # until the rules' names are known
        await append(user, "X -> tr")
        await user.sees("transpose(n): move by n scale steps", "truncate")
        await user.press("shift+tab", "tab")
        await user.type("2")
        await user.sees("truncate(b): keep at most b beats")
        await user.type(") St")
        await user.sees("tab Step -> 1 2 @3")
        await user.press("tab")
        assert user.app.file.buffer.text.endswith("X -> truncate(2) Step")


@piloted
async def test_what_sounds_is_marked_even_when_its_line_has_moved(tmp_path):
    async with performing(tmp_path, "S -> loop A\nA -> 1*8 @0 | (5*8 | 3 @0)", edits=True) as user:
        await user.press("enter")
        await user.wait(0.5)
        line = user.app.edit_screen.editor.get_line(2)
        marked = {line.plain[s.start : s.end] for s in line.spans if s.style.underline}
        assert marked == {"(5*8 | 3 @0)", "5*8"}


@piloted
async def test_the_rule_under_the_cursor_is_auditioned_unsaved_and_seed_by_seed(tmp_path):
    async with performing(tmp_path, ONE, edits=True, size=(80, 24)) as user:
        await user.press("ctrl+t")
        await append(user, "\nB -> 3 5")
        await user.press("ctrl+r")
        await user.sees("B, alone")
        await user.sees("B.1", "e4 g4")
        await user.sees("auditioning")
        heard = len(user.stage.pitches())
        await user.wait(2)
        assert user.stage.pitches()[heard:] == [64, 67]
        await user.press("f7")
        await user.sees("‹ seed 2 ›")


@pytest.mark.parametrize(
    ("answer", "on_disk", "has_left"), [("s", ONE + "0", True), ("d", ONE, True), ("c", ONE, False)]
)
@piloted
async def test_quitting_asks_about_unsaved_text(tmp_path, answer, on_disk, has_left):
    async with performing(tmp_path, ONE, edits=True) as user:
        await append(user, "0")
        await user.press("ctrl+q")
        await user.sees("piece.grammar has changes that are not saved")
        await user.press(answer)
        await user.until(lambda: all(worker.group != "asking" for worker in user.app.workers))
        assert (user.app.return_code == 0) == has_left
        assert user.stage.grammar.read_text() == on_disk
    assert not (has_left and EditBuffer(user.stage.grammar).is_unsaved)


@piloted
async def test_a_change_on_disk_is_followed_but_never_overwritten_silently(tmp_path):
    async with performing(tmp_path, ONE, edits=True) as user:
        file = user.stage.grammar
        file.write_text("S -> loop 2")
        await user.sees("S -> loop 2")
        await append(user, "0")
        file.write_text("S -> loop 3")
        await user.press("ctrl+s")
        await user.sees("has changed on disk")
        await user.press("enter")
        await user.sees("unsaved ! changed on disk")
        assert file.read_text() == "S -> loop 3"
        await user.press("ctrl+s")
        await user.sees("Load theirs")
        await user.press("l")
        await user.sees("S -> loop 3")
        await user.press("ctrl+z", "ctrl+s")
        await user.until(lambda: file.read_text() == "S -> loop 20")


@piloted
async def test_unsaved_text_comes_back_after_a_crash(tmp_path, takes_folder):
    async with performing(tmp_path, ONE, edits=True) as user:
        await append(user, " 777")
        await user.until(lambda: any("777" in p.read_text() for p in takes_folder.rglob("*.json")))
    async with performing(tmp_path, ONE, edits=True) as user:
        await user.sees("A -> 1 777")
        await user.sees("is back in the editor")
        await user.press("ctrl+z")
        assert user.app.file.buffer.text == ONE


@piloted
async def test_editing_a_shipped_grammar_makes_a_copy(tmp_path):
    shipped = perform.load("canon").grammar.source.text
    Path("my-canon.grammar").write_text("mine already")
    async with performing(tmp_path, None, pieces=("canon",), edits=True) as user:
        await user.sees("saving makes your own copy")
        await user.press("#", "ctrl+s")
        await user.sees("saved as my-canon-2.grammar")
        assert Path("my-canon-2.grammar").read_text() == "#" + shipped
        await user.press("#", "ctrl+s")
        await user.sees("saved my-canon-2.grammar")
        assert user.stage.snapshot.pending == ("text",)
        assert perform.load("canon").grammar.source.text == shipped


@pytest.mark.parametrize("name", ["~no-such-user/a", "missing/a", "a" * 300], ids=lambda n: n[:9])
@piloted
async def test_a_name_that_cannot_be_written_is_told_and_the_text_stays(tmp_path, name):
    async with performing(tmp_path, ONE, edits=True) as user:
        await user.press("#", "f3")
        await user.sees("Save as ─")
        user.app.screen.query_one("Input").value = name
        await user.press("enter")
        await user.until(lambda: user.app.state.remarks[-1].is_problem)
        await user.sees("piece.grammar ● unsaved")


@piloted
async def test_new_save_as_export_and_open(tmp_path):
    async with performing(tmp_path) as user:
        await user.press("ctrl+n")
        await user.sees("A beat")
        await user.type("beat\n")
        await user.sees("Name the new piece")
        await user.type("[b]x\n")
        await user.sees("[b]x.grammar")
        await user.wait(3)
        await user.sees("A new beat", "playing")
        await user.press("f3")
        await user.sees("Save as")
        await user.type("piece\n")
        await user.sees("piece.grammar exists already")
        await user.press("s")
        await user.sees("Save as ─")
        await user.type("y\n")
        await user.sees("saved as y.grammar")
        await user.press("f4")
        await user.sees("y.mid")
        await user.press("enter")
        await user.sees("wrote y.mid")
        perform.render("y.grammar", "expected.mid", seed=1)
        assert Path("y.mid").read_bytes() == Path("expected.mid").read_bytes()
        await user.press("ctrl+o")
        await user.sees("canon")
        await user.type("pie\n")
        await user.wait(3)
        await user.sees("Steps", "playing")
        assert user.app.edit_screen.editor.text == TUNE
