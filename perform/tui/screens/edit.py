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
from perform.tui.screens.base import MainScreen, key
from perform.tui.state.edited_file import EditedFile
from perform.tui.state.performance import PerformanceState
from perform.tui.widgets.canvas import Run, drawable
from perform.tui.widgets.editor import Editor, FindingLine, PlayedText
from perform.tui.widgets.preview import Preview
from perform.tui.widgets.transport import Headline, StatusLine

_PAUSE_SECONDS = 0.2  # in typing, before the text is read


class EditScreen(MainScreen):
    """The screen for editing a grammar while it plays."""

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

    def __init__(self, state: PerformanceState, file: EditedFile) -> None:
        super().__init__(state)
        self.file, self.editor, self.preview = file, Editor(file.set_text), Preview()
        self.seed = self._playing_seed = self.state.snapshot.seed
        self._checker, self._request = Checker(), CheckRequest("", None, row=-1)
        self._check_thread = ThreadPoolExecutor(1)  # one reading at a time, however fast the typing
        self._headline, self._finding_line = Headline(self.state), FindingLine(self.editor)
        self._status = StatusLine(self.state)
        self._playing = PlayedText("")
        self._marked_for: object = None
        self._wants_to_hear = False
        self._title = Content()
        self.show_buffer(is_new=True)

    def compose(self) -> ComposeResult:
        yield self._headline
        with Container(id="page"):
            yield self.editor
            yield self.preview
        yield self._finding_line
        yield self._status
        yield Footer()

    def on_mount(self) -> None:
        self._check()

    def on_unmount(self) -> None:
        self._check_thread.shutdown(wait=False, cancel_futures=True)
        self._checker.close()

    def show_buffer(self, is_new: bool) -> None:
        """Put the buffer's text in the editor.

        Text that came from elsewhere than the keys is an edit too, so it can be undone.
        """
        editor, buffer = self.editor, self.file.buffer
        text, cursor = buffer.text, editor.cursor_location
        if is_new:
            editor.load_text(buffer.saved)
        if editor.text != text:
            editor.replace(text, (0, 0), editor.document.end)
            editor.history.checkpoint()
            editor.move_cursor((0, 0) if is_new else cursor)
        editor.dismiss_completions()

    def go_to(self, text: Text, at: int) -> None:
        """Move the cursor to an offset into a text that has played, even after edits."""
        original, editor = PlayedText(text.text), self.editor
        row, column = original.place(at)
        moved = original.row_among(row, editor.document.lines)
        editor.move_cursor((row if moved is None else moved, column), center=True)

    def on_text_area_changed(self) -> None:
        self._check()
        self.draw()

    def on_text_area_selection_changed(self) -> None:
        self._check()

    def on_resize(self) -> None:
        self._check()

    @work(exclusive=True)
    async def _check(self) -> None:
        """Check the text and draw the rule under the cursor, off the path of the keys."""
        await asyncio.sleep(0 if self._wants_to_hear else _PAUSE_SECONDS)
        editor, buffer = self.editor, self.file.buffer
        request = CheckRequest(buffer.text, str(buffer.path) if buffer.path else None)
        if self._wants_to_hear or self.preview.display:
            request = request._replace(row=editor.cursor_location[0], seed=self.seed)
        if request != self._request:
            run = asyncio.get_running_loop().run_in_executor
            if request.text != editor.vocabulary.text:
                editor.vocabulary = await run(self._check_thread, Vocabulary, request.text)
            result = await run(self._check_thread, self._checker.read, request)
            self._request = request
            editor.mark_findings(result.findings)
            if request.row is not None:
                self.preview.show(result.excerpt, result.problem)
        if self._wants_to_hear and (excerpt := self.preview.roll.excerpt) and excerpt.notes:
            self.state.send(Audition(tuple(excerpt.notes)))
        self._wants_to_hear = False

    def draw(self) -> None:
        buffer, editor = self.file.buffer, self.editor
        status = " ● unsaved" if buffer.is_unsaved else ""
        if self.file.is_stale:
            status += " ! changed on disk"
        if not (self.file.is_playing or self.state.snapshot.pending):
            status += " (not playing: save to hear it)"
        elif buffer.path and not buffer.is_own:
            status += " (saving makes your own copy)"
        title = Content(drawable(buffer.name) + status)
        if title != self._title:
            editor.border_title = self._title = title
        if self.state.snapshot.seed != self._playing_seed:
            self.seed = self._playing_seed = self.state.snapshot.seed
            self._check()
        self._mark_what_sounds()
        self._status.hint = self._help()
        for canvas in (self._headline, self._finding_line, self._status):
            canvas.draw()

    def _mark_what_sounds(self) -> None:
        state, editor = self.state, self.editor
        is_playing = self.file.is_playing
        places = {at for at in state.sounding() if isinstance(at, int)} if is_playing else set()
        if (key := (places, self.file.buffer.text)) == self._marked_for:
            return
        self._marked_for = key
        if self._playing.text != state.faders.text:
            self._playing = PlayedText(state.faders.text)
        playing, lines = self._playing, editor.document.lines
        editor.mark_sounding(
            {
                (moved, start, end)
                for at in places & state.faders.choices.keys()
                for row, start, end in playing.marks(at, state.faders.choices[at])
                if (moved := playing.row_among(row, lines)) is not None
            }
        )

    def _help(self) -> tuple[Run, ...]:
        """Return the status line's hint: the completions, or help for the word at the cursor."""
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
        self._check()

    def action_seed(self, direction: int) -> None:
        self.seed = max(0, self.seed + direction)
        self.action_audition()

    def action_next_finding(self) -> None:
        places = sorted((max(0, f.line - 1), max(0, f.column - 1)) for f in self.editor.findings)
        if places:
            after = (place for place in places if place > self.editor.cursor_location)
            self.editor.move_cursor(next(after, places[0]), center=True)

    async def action_back(self) -> None:
        """Close the completions, the audition or the preview; or else leave the editor."""
        if self.editor.dismiss_completions():
            return
        if "audition" in self.state.snapshot.pending:
            self.state.send(Audition(()))
        elif self.has_class("-auditioning", "-narrow"):
            self.remove_class("-auditioning")
        else:
            await self.run_action("app.perform")
