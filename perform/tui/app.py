"""The Textual app: it reads the conductor's reports, draws the screen, and runs key actions."""

import asyncio
import os
import traceback
from collections import deque
from collections.abc import Awaitable
from contextlib import suppress
from functools import cached_property
from time import monotonic
from typing import ClassVar

from textual import work
from textual.app import App
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.theme import Theme

from perform.editor.faders import Faders
from perform.errors import PerformError
from perform.live.messages import Do, Ended, Remark, Text
from perform.tui import palette, pickers
from perform.tui.file_actions import FileActions
from perform.tui.screens.base import SECOND_KEYS, MainScreen, key
from perform.tui.screens.dialogs import Ask, ConfirmQuit, Pick, as_typed
from perform.tui.screens.edit import EditScreen
from perform.tui.screens.help import Help, Page
from perform.tui.screens.perform import PerformScreen
from perform.tui.state.edited_file import EditedFile
from perform.tui.state.performance import PerformanceState
from perform.tui.widgets.live_roll import ShowSource

FRAMES_A_SECOND = 15
_FILE_POLL_SECONDS = 0.5
_TOGETHER_SECONDS = 3.0
_THEME = Theme(
    name="stage",
    primary="#8ab4ff",
    secondary="#c9a2ff",
    accent="#ffb86b",
    success="#7ee2a8",
    warning="#f5d76e",
    error="#ff7b8a",
    foreground="#d7dcec",
    background="#12141d",
    surface="#1a1d2a",
    panel="#262b3d",
    dark=True,
    variables={"footer-background": "#1a1d2a", "block-cursor-foreground": "#12141d"},
)


class Reported(Message):
    """The message that wakes the app when the conductor has reported something."""


class PerformApp(App[None]):
    """The app that holds the Perform screen and the Edit screen.

    The `state` is ready, and whoever made it closes it.
    """

    TITLE = "Perform"
    ALLOW_SELECT = False  # a drag is for sliders; the editor has a selection of its own
    CSS_PATH = "perform.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("f9", "app.do('panic')", "Panic", "silence everything now", priority=True),
        key("f2", "app.switch", "Switch screen", "go between the Perform screen and the editor"),
        key("ctrl+o", "app.open", "Open", "open a grammar, a patch or a shipped piece"),
        key("ctrl+n", "app.new", "New", "start a piece from a template"),
        key("ctrl+p", "app.command_palette", "Commands", "find any command by name"),
        key("f1", "app.help", "Help", "show the help"),
        # With no priority, it comes after the keys typed before it, so none of them is lost.
        key("ctrl+q", "app.quit", "Quit", "release every note and leave"),
    ]

    def __init__(self, state: PerformanceState, edits: bool = False) -> None:
        super().__init__()
        self.state, self._edits = state, edits
        self.file = EditedFile(state, self.show_error)
        self.file_actions = FileActions(self.push_screen_wait, state, self.file)
        self._warnings: deque[tuple[float, str]] = deque(maxlen=4)
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self.animation_level = "none"
        self.fault = ""
        self._is_wake_posted = self._must_leave = self._has_new_warning = False

    @cached_property
    def perform_screen(self) -> PerformScreen:
        """The Perform screen, made on first use. Its piano is open if only keys can bring music."""
        snapshot = self.state.snapshot
        needs_player = not self.state.plan.pieces or snapshot.clock == "player"
        needs_player |= bool(snapshot.partner.turn or self.state.faders.grammar.played)
        has_piano = needs_player and not (snapshot.inputs or self._edits)
        screen = PerformScreen(self.state, has_piano)
        self.install_screen(screen, "perform")
        return screen

    @cached_property
    def edit_screen(self) -> EditScreen:
        """The Edit screen, made on first use."""
        screen = EditScreen(self.state, self.file)
        self.install_screen(screen, "edit")
        self.file.on_text = screen.show_buffer
        return screen

    async def on_mount(self) -> None:
        await self.push_screen(self.edit_screen if self._edits else self.perform_screen)
        self.state.on_report = self._wake
        self.set_interval(1 / FRAMES_A_SECOND, self.frame)
        self._poll_file()
        self.file.announce_drafts()
        self.frame()

    def get_key_display(self, binding: Binding) -> str:
        """Return a key's name for the footer.

        VS Code keeps some keys for itself, so there the footer shows those that work.
        """
        if os.environ.get("TERM_PROGRAM") == "vscode":
            binding = binding.with_key(SECOND_KEYS.get(binding.key, binding.key))
        return super().get_key_display(binding)

    def _wake(self) -> None:
        """Post one `Reported` for any number of reports. It is called on another thread."""
        if not self._is_wake_posted:
            self._is_wake_posted = True
            with suppress(RuntimeError):  # the loop has just closed
                self.post_message(Reported())

    def on_reported(self) -> None:
        """Read the reports, and draw at once if a command has just been sent.

        A new state is most often the answer to a key, so it does not wait for the next frame.
        """
        self._is_wake_posted = False
        before = self.state.snapshot
        self._listen()
        if self.state.snapshot is not before and self.state.is_awaiting_answer:
            self._draw()

    def frame(self) -> None:
        """Read the reports and draw. It runs `FRAMES_A_SECOND` times a second."""
        if self._must_leave:
            self.exit()
        self._listen()
        if self._has_new_warning:
            self._show_warnings()
        self._draw()

    def _draw(self) -> None:
        if self.screen_stack and isinstance(self.screen, MainScreen) and self.screen.is_mounted:
            self.screen.draw()

    def _listen(self) -> None:
        for report in self.state.listen():
            match report:
                case Text():
                    self._read(report)
                case Remark(text, True):
                    self._warn(text)
                case Ended(problem):
                    self._handle_end(problem)

    @work(exclusive=True, group="reading")
    async def _read(self, text: Text) -> None:
        try:
            self.file.follow(text)
        except PerformError as error:
            self.show_error(error)
        if text.text != self.state.faders.text:
            self.state.faders = await asyncio.to_thread(Faders, text.text)

    @work(group="ending")
    async def _handle_end(self, problem: str | None) -> None:
        """Offer a restart after a problem. With none, a controller or OSC has said quit."""
        if problem:
            self.state.say(problem, is_problem=True)
            question = Ask("The music has stopped", problem, "Restart", "Later", "Quit")
            answer = await self.push_screen_wait(question)
            if answer == "Restart":
                self.state.restart()
            if answer != "Quit":
                return
        await self.action_quit()

    @work(group="polling")
    async def _poll_file(self) -> None:
        told = ""
        while True:
            await asyncio.sleep(_FILE_POLL_SECONDS)
            try:
                await self.file.poll()
            except PerformError as error:
                if str(error) != told:
                    told = str(error)
                    self.show_error(
                        PerformError(f"unsaved text would not survive a crash: {error}")
                    )

    def _warn(self, text: str) -> None:
        self._warnings.append((monotonic(), text))
        self._has_new_warning = True

    def _show_warnings(self) -> None:
        """Show the latest warnings as one notice, since a pile would hide the screen."""
        self._has_new_warning = False
        since = self._warnings[-1][0] - _TOGETHER_SECONDS
        latest = dict.fromkeys(said for at, said in self._warnings if at > since)
        self.clear_notifications()
        self.notify(as_typed("\n".join(latest)).plain, severity="warning", timeout=8, markup=False)

    def show_error(self, error: Exception | str) -> None:
        """Show a problem as a notice, and add it to the messages."""
        self.state.say(str(error), is_problem=True)
        self._warn(str(error))

    def _fatal_error(self) -> None:
        """Keep the traceback, in place of Textual's pages of local variables."""
        self.fault = self.fault or traceback.format_exc()
        self.panic()

    def leave_soon(self) -> None:
        """Exit at the next frame. It is safe in a signal handler."""
        self._must_leave = True

    @work(group="asking")
    async def _run_dialogs(self, flow: Awaitable[object]) -> None:
        """Run something that may open dialogs. A mistake of the user's is shown, and no more."""
        try:
            await flow
        except (PerformError, OSError) as error:
            self.show_error(error)

    def action_do(self, action: str, target: str = "") -> None:
        """Send one of `ACTIONS` to the conductor."""
        self.state.send(Do(action, target))
        if action == "panic":
            self.state.silence()

    def action_choose(self, action: str) -> None:
        """Ask for the target of one of `ACTIONS`, and then send it."""
        self._run_dialogs(pickers.choose(self.push_screen_wait, self.state, action))

    def action_type_value(self, name: str) -> None:
        self._run_dialogs(pickers.type_value(self.push_screen_wait, self.state, name))

    def action_type_command(self) -> None:
        async def run_typed() -> None:
            match await pickers.type_command(self.push_screen_wait):
                case Do("quit"):
                    await self.action_quit()
                case command if command is not None:
                    self.state.send(command)

        self._run_dialogs(run_typed())

    async def _show(self, screen: MainScreen) -> None:
        if isinstance(self.screen, MainScreen) and self.screen is not screen:
            await self.switch_screen(screen)
            self._draw()

    async def action_edit(self) -> None:
        await self._show(self.edit_screen)

    async def action_perform(self) -> None:
        await self._show(self.perform_screen)

    async def action_switch(self) -> None:
        is_editing = isinstance(self.screen, EditScreen)
        await self._show(self.perform_screen if is_editing else self.edit_screen)

    async def on_show_source(self, message: ShowSource) -> None:
        text = self.state.texts.get(message.edition)
        if text and (self.file.is_playing or self.file.buffer.is_of(text.path)):
            await self.action_edit()
            self.call_after_refresh(self.edit_screen.go_to, text, message.at)
        else:
            self.state.say("that is not from the file in the editor", is_problem=True)

    def action_command_palette(self) -> None:
        async def run_chosen(screen: MainScreen) -> None:
            bindings = [*screen.BINDINGS, *self.BINDINGS]
            if action := await palette.choose_action(self.push_screen_wait, bindings):
                self.call_later(self.run_action, action, screen)

        if isinstance(self.screen, MainScreen):
            self._run_dialogs(run_chosen(self.screen))

    def action_change_theme(self) -> None:
        async def change() -> None:
            names = sorted(name for name, theme in self.available_themes.items() if not theme.ansi)
            if name := await self.push_screen_wait(Pick("Theme", {name: name for name in names})):
                self.theme = name

        self._run_dialogs(change())

    def action_help(self) -> None:
        self.push_screen(Help(isinstance(self.screen, EditScreen)))

    def action_messages(self) -> None:
        said = "\n\n".join(each.text for each in reversed(self.state.remarks))
        self.push_screen(Page("Messages, the latest first", said))

    def action_save(self) -> None:
        self._run_dialogs(self.file_actions.save())

    def action_save_as(self) -> None:
        self._run_dialogs(self.file_actions.save_as())

    def action_save_values(self) -> None:
        self._run_dialogs(self.file_actions.save_values())

    def action_export(self) -> None:
        self._run_dialogs(self.file_actions.export())

    def action_open(self) -> None:
        self._run_dialogs(self.file_actions.open())

    def action_new(self) -> None:
        self._run_dialogs(self._edit_after(self.file_actions.new()))

    def action_recover(self) -> None:
        self._run_dialogs(self._edit_after(self.file_actions.recover()))

    async def _edit_after(self, has_opened: Awaitable[bool]) -> None:
        if await has_opened:
            await self.action_edit()

    async def action_quit_if_silent(self) -> None:
        """Quit, but ask first while music plays."""
        snapshot = self.state.snapshot
        if snapshot.beats.running or snapshot.pending:
            self.push_screen(ConfirmQuit())
        else:
            await self.action_quit()

    async def action_quit(self) -> None:
        async def leave() -> None:
            if await self.file_actions.may_leave():
                self.exit()

        self._run_dialogs(leave())
