"""The file that is open in the editor, kept in step with the disk and with what plays."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from perform.editor.buffer import EditBuffer, normalized
from perform.editor.templates import FIRST_TEMPLATE
from perform.errors import PerformError
from perform.live.messages import Adopt, Do, Text
from perform.tui.state.performance import PerformanceState, grammar_file
from perform.wording import counted


class EditedFile:
    """The editor's current buffer. It follows the piece that plays, unless it has unsaved text."""

    def __init__(self, state: PerformanceState, warn: Callable[[str], object]) -> None:
        self._state, self._warn = state, warn
        self.on_text: Callable[[bool], object] = lambda is_new: None
        """Called when the buffer has other text than was typed, or is another one."""
        self.is_stale = self._plays_next_text = False
        self._followed = state.text.path
        self._adopted: Path | None = None
        self.buffer = EditBuffer(state.broken_file or grammar_file(state.text), FIRST_TEMPLATE)

    @property
    def is_playing(self) -> bool:
        """Whether the buffer's file is the one that plays, or a copy about to take over."""
        return self.buffer.is_of(self._adopted or self._state.text.path)

    def set_text(self, typed: str) -> None:
        self.buffer.text = typed

    def switch_to(self, buffer: EditBuffer) -> None:
        """Edit another buffer. Unsaved text of the old one is left as a draft."""
        self.buffer.close()
        self.buffer, self.is_stale = buffer, False
        self.on_text(True)
        self.announce_drafts()

    def announce_drafts(self) -> None:
        """Warn the user if the buffer has opened with the text of a draft."""
        if not self.buffer.is_unsaved:
            return
        said = f"unsaved text of {self.buffer.name} is back in the editor"
        if others := len(self.buffer.other_drafts()):
            said += f"; Recover, in the palette, has {counted(others, 'other text')} of it"
        self._warn(said)

    def follow(self, text: Text) -> None:
        """Switch to the file of a text that the conductor has loaded, if nothing is lost."""
        if self._plays_next_text:
            self._plays_next_text = False
            self._state.send(Do("play"))
        if text.path == self._followed:
            return
        self._followed, self._adopted = text.path, None
        if (path := grammar_file(text)) and not (self.buffer.is_unsaved or self.buffer.is_of(path)):
            self.switch_to(EditBuffer(path))

    async def poll(self) -> None:
        """Write the draft, and load another program's save if nothing is lost by that."""
        self.is_stale = self.buffer.has_changed_on_disk()
        if self.is_stale and not self.buffer.is_unsaved:
            with suppress(PerformError):  # it stays stale, so saving will ask
                self.reload()
        await asyncio.to_thread(self.buffer.keep_draft)

    def reload(self) -> None:
        """Replace the text with what is on disk."""
        self.buffer.reload()
        self.is_stale = False
        self.on_text(False)

    def play_saved(self, buffer: EditBuffer, path: Path, was_playing: bool, is_same: bool) -> None:
        """Have the conductor play what was just saved to `path`. `is_same` is false for a copy."""
        state, beats = self._state, self._state.snapshot.beats
        if not was_playing:
            state.send(Do("open", str(path)))
            return
        if not is_same:
            self._adopted = path
            state.send(Adopt(str(path)))
        if not beats.running and not beats.beat:  # a short piece has ended, so it starts again
            self._plays_next_text = not is_same or buffer.text != normalized(state.text.text)
            if not self._plays_next_text:
                state.send(Do("play"))
