"""Opening, saving and exporting. Nothing here drops unsaved text without asking."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from textual.app import App

from perform.api.check import shipped_pieces
from perform.api.render import Rendering, render
from perform.editor.buffer import ChangedOnDiskError, EditBuffer, grammar_path, plain
from perform.editor.drafts import LeftDraft, left_drafts
from perform.editor.templates import FIRST_TEMPLATE, TEMPLATES
from perform.errors import PerformError
from perform.files.atomic import free_names
from perform.files.paths import any_of, find_piece, user_path
from perform.files.write.formats import usual_extensions
from perform.language.knobs import edition
from perform.live.messages import Adopt, Do, Text
from perform.piece.piece import parse
from perform.tui.screens.dialogs import Ask, Pick, Prompt
from perform.tui.state import PerformanceState, grammar_file
from perform.wording import counted


def _label(left: LeftDraft) -> str:
    """Its file, its time and the first line that was changed."""
    old = set(plain(left.unsaved.written).split("\n"))
    changed = next((line for line in left.unsaved.text.split("\n") if line not in old), "")
    return f"{left.unsaved.file}  {datetime.fromtimestamp(left.time):%d %b %H:%M}  {changed}"


class FileActions:
    """The manuscript follows the piece that plays, unless it has text that is not saved."""

    def __init__(
        self,
        app: App[None],
        gig: PerformanceState,
        warn: Callable[[str], object],
        broken: Path | None = None,
    ) -> None:
        self._app, self.gig, self._warn = app, gig, warn
        self.on_text: Callable[[bool], object] = lambda is_new: None
        """Called when the manuscript has other text than was typed, or is another one."""
        self.is_stale = self._plays_next_text = False
        self._followed = gig.text.path
        self._adopted: Path | None = None
        gig.unplayable = broken
        self.manuscript = EditBuffer(broken or grammar_file(gig.text), FIRST_TEMPLATE)

    def _take_up(self, manuscript: EditBuffer) -> None:
        self.manuscript.close()
        self.manuscript, self.is_stale = manuscript, False
        self.on_text(True)
        self.tell_of_drafts()

    def tell_of_drafts(self) -> None:
        manuscript = self.manuscript
        if not manuscript.is_unsaved:
            return
        said = f"unsaved text of {manuscript.name} is back in the editor"
        if others := len(manuscript.other_drafts()):
            said += f"; Recover, in the palette, has {counted(others, 'other text')} of it"
        self._warn(said)

    async def recover(self) -> bool:
        """Take up any draft that an editor has left. The text in hand is left as one in turn."""
        left = {str(each.draft.file): each for each in left_drafts()}
        labels = {name: _label(each) for name, each in left.items()}
        about = "Unsaved text that editors have left." if left else "No unsaved text has been left."
        if not (name := await self._app.push_screen_wait(Pick("Recover", labels, about))):
            return False
        _, draft, unsaved = left[name]
        path = Path(unsaved.path) if unsaved.path else None
        if draft.is_of(self.manuscript.path):
            path = self.manuscript.path
        self.manuscript.keep_draft()  # if that fails, it stays in hand
        manuscript = EditBuffer(path if path and path.is_file() else None, recovers=False)
        if not manuscript.recover(draft):
            raise PerformError("another editor has just taken up that text")
        self._take_up(manuscript)
        return True

    @property
    def is_playing(self) -> bool:
        """Whether the manuscript's file is the one that plays, or a copy about to take over."""
        return self.manuscript.is_of(self._adopted or self.gig.text.path)

    def follow(self, text: Text) -> None:
        if self._plays_next_text:
            self._plays_next_text = False
            self.gig.send(Do("play"))
        is_another, self._followed = text.path != self._followed, text.path
        path, manuscript = grammar_file(text), self.manuscript
        if is_another:
            self._adopted = None
        if is_another and path and not (manuscript.is_unsaved or manuscript.is_of(path)):
            self._take_up(EditBuffer(path))

    def keep(self, typed: str) -> None:
        self.manuscript.text = typed

    async def look(self) -> None:
        """Keep the draft, and take up another program's save if nothing is lost by that."""
        manuscript = self.manuscript
        self.is_stale = manuscript.has_changed_on_disk()
        if self.is_stale and not manuscript.is_unsaved:
            with suppress(PerformError):  # it stays stale, so saving will ask
                self._reload()
        await asyncio.to_thread(manuscript.keep_draft)

    def _reload(self) -> None:
        self.manuscript.reload()
        self.is_stale = False
        self.on_text(False)

    async def may_leave(self) -> bool:
        manuscript = self.manuscript
        if not manuscript.is_unsaved:
            return True
        about = f"{manuscript.name} has changes that are not saved."
        answer = await self._app.push_screen_wait(
            Ask("Unsaved text", about, "Save", "Discard", "Cancel")
        )
        if answer == "Discard":
            manuscript.discard()
            self.on_text(False)
        return answer == "Discard" or (answer == "Save" and await self.save())

    async def save(self) -> bool:
        manuscript = self.manuscript
        if manuscript.path is None:
            return await self.save_as()
        return await self._save(
            manuscript, manuscript.path if manuscript.is_own else manuscript.name_for_a_copy()
        )

    async def save_as(self) -> bool:
        manuscript = self.manuscript
        offered = manuscript.path if manuscript.is_own else manuscript.name_for_a_copy()
        name = await self._app.push_screen_wait(Prompt("Save as", value=str(offered)))
        return await self._save(manuscript, grammar_path(name)) if name else False

    async def _save(self, manuscript: EditBuffer, path: Path) -> bool:
        was_playing, is_same = self.is_playing, manuscript.is_of(path)
        try:
            manuscript.save(path)
        except ChangedOnDiskError as error:
            theirs = ["Load theirs"] if is_same else []
            question = Ask("Overwrite?", str(error), "Cancel", "Overwrite", "Save as", *theirs)
            answer = await self._app.push_screen_wait(question)
            if answer == "Load theirs":
                self._reload()
                self.gig.say("loaded the file; ctrl+z in the editor brings your text back")
            if answer != "Overwrite":
                return answer == "Save as" and await self.save_as()
            manuscript.save(path, overwrite=True)
        self.is_stale = False
        self.gig.say(f"saved {path}" if is_same else f"saved as {path}, which is now your own file")
        self._hear(manuscript, path, was_playing, is_same)
        return True

    def _hear(self, manuscript: EditBuffer, path: Path, was_playing: bool, is_same: bool) -> None:
        gig, beats = self.gig, self.gig.snapshot.beats
        if not was_playing:
            gig.send(Do("open", str(path)))
            return
        if not is_same:
            self._adopted = path
            gig.send(Adopt(str(path)))
        if not beats.running and not beats.beat:  # a short piece has ended, so it starts again
            self._plays_next_text = not is_same or manuscript.text != plain(gig.text.text)
            if not self._plays_next_text:
                gig.send(Do("play"))

    async def save_values(self) -> None:
        """Write the weights and knobs into the file or, for a shipped piece, into a copy."""
        gig, manuscript = self.gig, self.manuscript
        if self.is_playing and manuscript.is_unsaved:
            raise PerformError("the editor has unsaved text: save that first, and then the weights")
        if manuscript.is_own or not self.is_playing:
            gig.send(Do("save"))
            return
        manuscript.text = plain(gig.faders.text_with(gig.values))
        self.on_text(False)
        await self.save()

    async def open(self) -> None:
        nearby = sorted(path for kind in ("grammar", "toml") for path in Path().glob(f"*.{kind}"))
        choices = {str(path): str(path) for path in nearby if path.name != "pyproject.toml"}
        choices |= {each.path: f"{each.name:17}{each.about}" for each in shipped_pieces()}
        name = await self._app.push_screen_wait(Pick("Open", choices, is_open=True))
        if not name:
            return
        path = find_piece(name)
        if not await self.may_leave():
            return
        if path.suffix.lower() not in (".toml", ".take"):
            self._take_up(EditBuffer(path))
        self.gig.send(Do("open", str(path)))

    async def new(self) -> bool:
        ask = self._app.push_screen_wait
        template = await ask(Pick("New from a template", {name: name for name in TEMPLATES}))
        if not (template and await self.may_leave()):
            return False
        manuscript = EditBuffer(text=TEMPLATES[template], recovers=False)
        name = await ask(Prompt("Name the new piece", value=str(manuscript.name_for_a_copy())))
        if not name:
            return False
        manuscript.save(grammar_path(name))
        self._take_up(manuscript)
        self.gig.send(Do("open", str(manuscript.path)))
        return True

    async def export(self) -> None:
        """The text as it stands in the editor, with the seed and the weights that are playing."""
        gig, manuscript, ask = self.gig, self.manuscript, self._app.push_screen_wait
        offered = next(free_names(Path(), Path(manuscript.name).stem, ".mid"))
        about = f"End the name with {any_of(usual_extensions())}. An endless piece gives 64 bars."
        if not (name := await ask(Prompt("Export", about, str(offered)))):
            return
        out = user_path(name)
        question = Ask("Overwrite?", f"{out} exists already.", "Cancel", "Overwrite")
        if out.exists() and await ask(question) != "Overwrite":
            return
        text, path, seed = manuscript.text, manuscript.path, gig.snapshot.seed
        playing, moved = gig.faders.grammar, gig.faders.moved(gig.values) if self.is_playing else {}

        def write() -> Rendering:
            """As on a save, a move gives way to an edit of its own statement."""
            piece = parse(text, path)
            settings = {
                name: value
                for name, value in moved.items()
                if edition(piece.grammar, name) == edition(playing, name)
            }
            return render(piece, out, seed=seed, settings=settings)

        gig.say(f"writing {out}…")
        rendering = await asyncio.to_thread(write)
        remarks = (each.partition("; --bars")[0] for each in rendering.remarks)
        gig.say("; ".join([f"wrote {out}, with seed {seed}", *remarks]))
