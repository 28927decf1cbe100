"""The commands that open, save and export. None drops unsaved text without asking."""

import asyncio
from datetime import datetime
from pathlib import Path

from perform.api.check import shipped_pieces
from perform.api.render import Rendering, render
from perform.editor.buffer import ChangedOnDiskError, EditBuffer, grammar_path, normalized
from perform.editor.drafts import AbandonedDraft, abandoned_drafts
from perform.editor.templates import TEMPLATES
from perform.errors import PerformError
from perform.files.atomic import free_names
from perform.files.paths import any_of, find_piece, user_path
from perform.files.write.formats import usual_extensions
from perform.language.knobs import edition
from perform.live.messages import Do
from perform.piece.piece import parse
from perform.tui.screens.dialogs import Ask, AskUser, Pick, Prompt
from perform.tui.state.edited_file import EditedFile
from perform.tui.state.performance import PerformanceState


def _label(found: AbandonedDraft) -> str:
    """Return a draft's line in the list: its file, its time and the first changed line."""
    old = set(normalized(found.unsaved.written).split("\n"))
    changed = next((line for line in found.unsaved.text.split("\n") if line not in old), "")
    return f"{found.unsaved.file}  {datetime.fromtimestamp(found.time):%d %b %H:%M}  {changed}"


class FileActions:
    """The commands on files that may have to ask the user something."""

    def __init__(self, ask: AskUser, state: PerformanceState, file: EditedFile) -> None:
        self._ask, self._state, self._file = ask, state, file

    async def recover(self) -> bool:
        """Open a draft that the user picks, if any. The current text is left as a draft."""
        left = {str(each.draft.file): each for each in abandoned_drafts()}
        labels = {name: _label(each) for name, each in left.items()}
        about = "Unsaved text that editors have left." if left else "No unsaved text has been left."
        if not (name := await self._ask(Pick("Recover", labels, about))):
            return False
        _, draft, unsaved = left[name]
        path = Path(unsaved.path) if unsaved.path else None
        if draft.is_of(self._file.buffer.path):
            path = self._file.buffer.path
        self._file.buffer.keep_draft()  # if that fails, the buffer stays open
        buffer = EditBuffer(path if path and path.is_file() else None, recovers=False)
        if not buffer.recover(draft):
            raise PerformError("another editor has just taken up that text")
        self._file.switch_to(buffer)
        return True

    async def may_leave(self) -> bool:
        """Return whether the buffer may be closed, asking first if it has unsaved text."""
        buffer = self._file.buffer
        if not buffer.is_unsaved:
            return True
        about = f"{buffer.name} has changes that are not saved."
        answer = await self._ask(Ask("Unsaved text", about, "Save", "Discard", "Cancel"))
        if answer == "Discard":
            buffer.discard()
            self._file.on_text(False)
        return answer == "Discard" or (answer == "Save" and await self.save())

    async def save(self) -> bool:
        """Save the buffer, or a copy of a shipped piece. Return whether it was saved."""
        buffer = self._file.buffer
        if buffer.path is None:
            return await self.save_as()
        return await self._save(buffer, buffer.path if buffer.is_own else buffer.name_for_a_copy())

    async def save_as(self) -> bool:
        """Ask for a name, and save the buffer under it. Return whether it was saved."""
        buffer = self._file.buffer
        offered = buffer.path if buffer.is_own else buffer.name_for_a_copy()
        name = await self._ask(Prompt("Save as", value=str(offered)))
        return await self._save(buffer, grammar_path(name)) if name else False

    async def _save(self, buffer: EditBuffer, path: Path) -> bool:
        was_playing, is_same = self._file.is_playing, buffer.is_of(path)
        try:
            buffer.save(path)
        except ChangedOnDiskError as error:
            theirs = ["Load theirs"] if is_same else []
            question = Ask("Overwrite?", str(error), "Cancel", "Overwrite", "Save as", *theirs)
            answer = await self._ask(question)
            if answer == "Load theirs":
                self._file.reload()
                self._state.say("loaded the file; ctrl+z in the editor brings your text back")
            if answer != "Overwrite":
                return answer == "Save as" and await self.save_as()
            buffer.save(path, overwrite=True)
        self._file.is_stale = False
        said = f"saved {path}" if is_same else f"saved as {path}, which is now your own file"
        self._state.say(said)
        self._file.play_saved(buffer, path, was_playing, is_same)
        return True

    async def save_values(self) -> None:
        """Write the weights and knobs into the file or, for a shipped piece, into a copy."""
        state, buffer = self._state, self._file.buffer
        if self._file.is_playing and buffer.is_unsaved:
            raise PerformError("the editor has unsaved text: save that first, and then the weights")
        if buffer.is_own or not self._file.is_playing:
            state.send(Do("save"))
            return
        buffer.text = normalized(state.faders.text_with(state.values))
        self._file.on_text(False)
        await self.save()

    async def open(self) -> None:
        """Ask for a piece, and play it."""
        nearby = sorted(path for kind in ("grammar", "toml") for path in Path().glob(f"*.{kind}"))
        choices = {str(path): str(path) for path in nearby if path.name != "pyproject.toml"}
        choices |= {each.path: f"{each.name:17}{each.about}" for each in shipped_pieces()}
        name = await self._ask(Pick("Open", choices, is_open=True))
        if not name:
            return
        path = find_piece(name)
        if not await self.may_leave():
            return
        if path.suffix.lower() not in (".toml", ".take"):
            self._file.switch_to(EditBuffer(path))
        self._state.send(Do("open", str(path)))

    async def new(self) -> bool:
        """Ask for a template and a name, and play the new piece. Return whether one was made."""
        template = await self._ask(Pick("New from a template", {name: name for name in TEMPLATES}))
        if not (template and await self.may_leave()):
            return False
        buffer = EditBuffer(text=TEMPLATES[template], recovers=False)
        name = await self._ask(Prompt("Name the new piece", value=str(buffer.name_for_a_copy())))
        if not name:
            return False
        buffer.save(grammar_path(name))
        self._file.switch_to(buffer)
        self._state.send(Do("open", str(buffer.path)))
        return True

    async def export(self) -> None:
        """Render the editor's text to a file, with the seed and the weights that are playing."""
        state, buffer = self._state, self._file.buffer
        offered = next(free_names(Path(), Path(buffer.name).stem, ".mid"))
        about = f"End the name with {any_of(usual_extensions())}. An endless piece gives 64 bars."
        if not (name := await self._ask(Prompt("Export", about, str(offered)))):
            return
        out = user_path(name)
        question = Ask("Overwrite?", f"{out} exists already.", "Cancel", "Overwrite")
        if out.exists() and await self._ask(question) != "Overwrite":
            return
        text, path, seed = buffer.text, buffer.path, state.snapshot.seed
        playing, moved = (
            state.faders.grammar,
            state.faders.moved(state.values) if self._file.is_playing else {},
        )

        def write() -> Rendering:
            """As on a save, a move gives way to an edit of its own statement."""
            piece = parse(text, path)
            settings = {
                name: value
                for name, value in moved.items()
                if edition(piece.grammar, name) == edition(playing, name)
            }
            return render(piece, out, seed=seed, settings=settings)

        state.say(f"writing {out}…")
        rendering = await asyncio.to_thread(write)
        remarks = (each.partition("; --bars")[0] for each in rendering.remarks)
        state.say("; ".join([f"wrote {out}, with seed {seed}", *remarks]))
