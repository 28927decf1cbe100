"""Each editor's unsaved text survives, whatever becomes of the others."""

import json
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest

from perform.editor.buffer import EditBuffer
from perform.editor.drafts import abandoned_drafts
from tests.tui.screens import TUNE, performing, piloted

EDITOR = """
import sys
from pathlib import Path
from perform.editor.buffer import EditBuffer

buffer = EditBuffer(Path(sys.argv[1]) if sys.argv[1] else None, "S -> 1")
print(buffer.text, flush=True)
buffer.text = sys.argv[2]
buffer.keep_draft()
print(flush=True)
input()
"""


def left_with(path, text):
    buffer = EditBuffer(path, recovers=False)
    buffer.text = text
    buffer.close()


@pytest.mark.parametrize("name", ["a.grammar", ""], ids=["file", "untitled"])
def test_two_editors_keep_their_own_texts_and_each_comes_back_after_its_crash(name):
    path = Path(name) if name else None
    Path("a.grammar").write_text("S -> 1")
    editors, reopened = [], []
    try:
        for text in ("S -> 2", "S -> 3"):
            command, pipe = [sys.executable, "-c", EDITOR, name, text], subprocess.PIPE
            editors.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
            assert [editors[-1].stdout.readline() for _ in range(2)] == ["S -> 1\n", "\n"]
        assert abandoned_drafts() == []
    finally:
        for editor in editors:
            editor.kill()
            editor.communicate()
            reopened.append(EditBuffer(path, "S -> 1"))
    assert [each.text for each in reopened] == ["S -> 2", "S -> 3"]


def test_saving_or_discarding_in_one_editor_leaves_the_others_draft(takes_folder):
    path = Path("a.grammar")
    path.write_text("S -> 1")
    editors = [EditBuffer(path) for _ in range(3)]
    for number, editor in enumerate(editors, 2):
        editor.text = f"S -> {number}"
        editor.keep_draft()
    editors[0].close()
    editors[1].discard()
    editors[2].save()
    last = EditBuffer(path)
    assert last.text == "S -> 2"
    last.discard()
    assert list((takes_folder / "drafts").iterdir()) == []


def test_a_draft_of_version_0_2_comes_back(takes_folder):
    path = Path("a.grammar")
    path.write_text("S -> 1")
    old = takes_folder / "drafts" / f"{sha256(bytes(path.resolve())).hexdigest()[:16]}.json"
    old.parent.mkdir(parents=True)
    old.write_text(json.dumps({"file": path.name, "text": "S -> 2", "written": "S -> 1"}))
    assert EditBuffer(path).text == "S -> 2"


@piloted
async def test_the_palette_gives_back_every_text_and_loses_none(tmp_path):
    path, gone = tmp_path / "piece.grammar", tmp_path / "gone.grammar"
    for each in (path, gone):
        each.write_text(TUNE)
    for file, words in ((path, "#one"), (path, "#two"), (gone, "#three"), (None, "#four")):
        left_with(file, f"{words}\n{TUNE}")
    gone.unlink()
    async with performing(tmp_path, edits=True, size=(120, 40)) as user:
        await user.sees("1 other text")
        for words in ("#four", "#one", "#three", "#two"):
            await user.press("ctrl+p")
            await user.sees("Commands ─")
            await user.type("recover\n")
            await user.sees("Recover ─")
            await user.type(f"{words}\n")
            await user.settles()
            assert user.app.edit_screen.editor.text == f"{words}\n{TUNE}"
    assert len(abandoned_drafts()) == 4
