"""The Edit screen: the text, what is wrong with it, and the rule under the cursor."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content
from textual.widgets import Footer

from perform.editor.checker import Checker, CheckRequest
from perform.editor.completion import Vocabulary
from perform.live.messages import Audition, Text
from perform.tui.file_actions import FileActions
from perform.tui.screens.base import MainScreen, key
from perform.tui.widgets.canvas import Run, drawable
from perform.tui.widgets.editor import Editor, Original
from perform.tui.widgets.margins import Headline, Verdict
from perform.tui.widgets.preview import Preview, notes_of
from perform.tui.widgets.transport import StatusLine

_PAUSE_SECONDS = 0.2  # in typing, before the text is read


class EditScreen(MainScreen):
    AUTO_FOCUS = "Editor"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("ctrl+s", "app.save", "Save", "save, and hear it from the next barline"),
        key("ctrl+r", "audition", "Audition", "hear the rule under the cursor"),
        key("f6", "seed(-1)", "Seed−", "audition with the seed before", priority=True),
        key("f7", "seed(1)", "Seed+", "audition with the next seed", priority=True),
        key("f8", "next_finding", "Problem", "go to the next error or warning"),
        key("ctrl+t", "app.do('play-pause')", "Play/pause", "play or pause"),
        key("f3", "app.save_as", "Save as", "save under another name"),
        key("f4", "app.export", "Export", "write MIDI, a score, sound or a picture"),
        key("escape", "back", "Perform", "close what is open, then go to the Perform screen"),
    ]
    FOOTER = (
        *("ctrl+s", "ctrl+r", "escape", "f9", "f1", "ctrl+q", "f6", "f7", "ctrl+t"),
        *("ctrl+o", "ctrl+n", "f3", "f4"),
    )

    def __init__(self, filing: FileActions) -> None:
        super().__init__(filing.gig)
        self.filing, self.editor, self.preview = filing, Editor(filing.keep), Preview()
        self.seed = self._playing_seed = self.gig.snapshot.seed
        self._proofreader, self._proof = Checker(), CheckRequest("", None, row=-1)
        self._queue = ThreadPoolExecutor(1)  # one reading at a time, however fast the typing
        self._headline, self._verdict = Headline(self.gig), Verdict(self.editor)
        self._status = StatusLine(self.gig)
        self._playing = Original("")
        self._marked_for: object = None
        self._wants_to_hear = False
        self._title = Content()
        self.show_manuscript(is_new=True)

    def compose(self) -> ComposeResult:
        yield self._headline
        with Container(id="page"):
            yield self.editor
            yield self.preview
        yield self._verdict
        yield self._status
        yield Footer()

    def on_mount(self) -> None:
        self._read()

    def on_unmount(self) -> None:
        self._queue.shutdown(wait=False, cancel_futures=True)
        self._proofreader.close()

    def show_manuscript(self, is_new: bool) -> None:
        """Text that came from elsewhere than the keys is an edit too, so it can be undone."""
        editor, manuscript = self.editor, self.filing.manuscript
        text, cursor = manuscript.text, editor.cursor_location
        if is_new:
            editor.load_text(manuscript.saved)
        if editor.text != text:
            editor.replace(text, (0, 0), editor.document.end)
            editor.history.checkpoint()
            editor.move_cursor((0, 0) if is_new else cursor)
        editor.dismiss_completions()

    def go_to(self, text: Text, at: int) -> None:
        original, editor = Original(text.text), self.editor
        row, column = original.place(at)
        moved = original.row_among(row, editor.document.lines)
        editor.move_cursor((row if moved is None else moved, column), center=True)

    def on_text_area_changed(self) -> None:
        self._read()
        self.draw()

    def on_text_area_selection_changed(self) -> None:
        self._read()

    def on_resize(self) -> None:
        self._read()

    @work(exclusive=True)
    async def _read(self) -> None:
        """Check the text and draw the rule under the cursor, off the path of the keys."""
        await asyncio.sleep(0 if self._wants_to_hear else _PAUSE_SECONDS)
        editor, manuscript = self.editor, self.filing.manuscript
        proof = CheckRequest(manuscript.text, str(manuscript.path) if manuscript.path else None)
        if self._wants_to_hear or self.preview.display:
            proof = proof._replace(row=editor.cursor_location[0], seed=self.seed)
        if proof != self._proof:
            run = asyncio.get_running_loop().run_in_executor
            if proof.text != editor.vocabulary.text:
                editor.vocabulary = await run(self._queue, Vocabulary, proof.text)
            marked = await run(self._queue, self._proofreader.read, proof)
            self._proof = proof
            editor.mark_findings(marked.findings)
            if proof.row is not None:
                self.preview.show(marked.excerpt, marked.problem)
        if self._wants_to_hear and (excerpt := self.preview.roll.excerpt) and excerpt.notes:
            self.gig.send(Audition(notes_of(excerpt)))
        self._wants_to_hear = False

    def draw(self) -> None:
        manuscript, editor = self.filing.manuscript, self.editor
        state = " ● unsaved" * manuscript.is_unsaved + " ! changed on disk" * self.filing.is_stale
        if not (self.filing.is_playing or self.gig.snapshot.pending):
            state += " (not playing: save to hear it)"
        elif manuscript.path and not manuscript.is_own:
            state += " (saving makes your own copy)"
        title = Content(drawable(manuscript.name) + state)
        if title != self._title:
            editor.border_title = self._title = title
        if self.gig.snapshot.seed != self._playing_seed:
            self.seed = self._playing_seed = self.gig.snapshot.seed
            self._read()
        self._mark_what_sounds()
        self._status.hint = self._help()
        for canvas in (self._headline, self._verdict, self._status):
            canvas.draw()

    def _mark_what_sounds(self) -> None:
        gig, editor = self.gig, self.editor
        is_playing = self.filing.is_playing
        places = {at for at in gig.sounding() if isinstance(at, int)} if is_playing else set()
        if (key := (places, self.filing.manuscript.text)) == self._marked_for:
            return
        self._marked_for = key
        if self._playing.text != gig.faders.text:
            self._playing = Original(gig.faders.text)
        playing, lines = self._playing, editor.document.lines
        editor.mark_sounding(
            {
                (moved, start, end)
                for at in places & gig.faders.choices.keys()
                for row, start, end in playing.marks(at, gig.faders.choices[at])
                if (moved := playing.row_among(row, lines)) is not None
            }
        )

    def _help(self) -> tuple[Run, ...]:
        editor = self.editor
        if editor.completions:
            (_, said), *others = editor.completions.items()
            more = f"   shift+tab {' '.join(word for word, _ in others[:12])}" if others else ""
            return ("tab ", "accent"), (said, "plain"), (more, "muted")
        row, column = editor.cursor_location
        return ((editor.vocabulary.help_at(editor.document[row], column), "plain"),)

    def action_audition(self) -> None:
        self.add_class("-auditioning")
        self._wants_to_hear = True
        self._read()

    def action_seed(self, way: int) -> None:
        self.seed = max(0, self.seed + way)
        self.action_audition()

    def action_next_finding(self) -> None:
        places = sorted((max(0, f.line - 1), max(0, f.column - 1)) for f in self.editor.findings)
        if places:
            after = (place for place in places if place > self.editor.cursor_location)
            self.editor.move_cursor(next(after, places[0]), center=True)

    async def action_back(self) -> None:
        if self.editor.dismiss_completions():
            return
        if "audition" in self.gig.snapshot.pending:
            self.gig.send(Audition(()))
        elif self.has_class("-auditioning", "-narrow"):
            self.remove_class("-auditioning")
        else:
            await self.run_action("app.perform")
