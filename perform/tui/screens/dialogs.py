"""Dialogs that ask the user. Their words are never read as markup, and escape gives `None`."""

from collections.abc import Awaitable, Callable, Mapping
from typing import ClassVar, TypeAlias

from textual import events
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Footer, Input, Label, OptionList
from textual.widgets.option_list import Option

from perform.tui.screens.base import with_second
from perform.tui.widgets.canvas import drawable


def as_typed(text: str) -> Content:
    """Return text to show literally, with no markup and no control characters."""
    return Content("\n".join(map(drawable, text.split("\n"))))


class Dialog(ModalScreen[str | None]):
    """A modal box with a title, whose result is a string, or None if it is cancelled."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Cancel"),
        Binding(with_second("ctrl+q"), "quit", "Quit"),
    ]

    def __init__(self, title: str, about: str = "") -> None:
        super().__init__()
        self._heading, self._about = title, about

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = as_typed(self._heading)
            if self._about:
                yield Label(as_typed(self._about))
            yield from self.body()
        yield Footer(show_command_palette=False)

    def body(self) -> ComposeResult:
        """Yield the widgets below the description."""
        raise NotImplementedError

    def on_mount(self) -> None:
        self.app.clear_notifications()  # they would lie over the question

    def dismiss(self, result: str | None = None) -> AwaitComplete:
        """Close the dialog, unless it is closed already.

        A key that repeats can answer twice, which Textual takes for a fault.
        """
        return super().dismiss(result) if self.app.screen is self else AwaitComplete()

    def action_quit(self) -> None:
        self.dismiss()
        self.app.call_later(self.app.action_quit)


AskUser: TypeAlias = Callable[[Dialog], Awaitable[str | None]]
"""Shows a dialog, and waits for its answer."""


class Ask(Dialog):
    """A dialog with a button for each answer. An answer's first letter chooses it too."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "app.focus_previous", show=False),
        Binding("right", "app.focus_next", show=False),
    ]

    def __init__(self, title: str, about: str, *answers: str) -> None:
        super().__init__(title, about)
        self._answers = answers

    def body(self) -> ComposeResult:
        with Horizontal():
            for answer in self._answers:
                label = Content(answer).stylize("underline", 0, 1)
                yield Button(label, name=answer, compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.name)

    def on_key(self, event: events.Key) -> None:
        for answer in self._answers:
            if event.key == answer[0].lower():
                event.stop()
                self.dismiss(answer)


class ConfirmQuit(Dialog):
    """The dialog that confirms a quit while music plays.

    No plain key says yes, since the hand that slipped onto q is still playing.
    """

    AUTO_FOCUS = ""

    def __init__(self) -> None:
        about = "Press ctrl+q or F12 to quit. Any other key lets it play on."
        super().__init__("Quit while the music plays?", about)

    def body(self) -> ComposeResult:
        with Horizontal():
            yield Button("Play on", compact=True)
            yield Button("Quit", name="quit", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.name:
            self.action_quit()
        else:
            self.dismiss()

    async def on_key(self, event: events.Key) -> None:
        if event.key == "exclamation_mark":
            await self.app.run_action("do('panic')")
        if event.key not in with_second("ctrl+q").split(","):
            event.stop()
            self.dismiss()


class Prompt(Dialog):
    """A dialog that asks for a line of text."""

    def __init__(self, title: str, about: str = "", value: str = "") -> None:
        super().__init__(title, about)
        self._value = value

    def body(self) -> ComposeResult:
        yield Input(drawable(self._value), compact=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())


class Pick(Dialog):
    """A dialog that lists labelled choices, and gives the key of one.

    Typing filters the list. If it `is_open`, the typed text is a choice too.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "move(-10)", show=False),
        Binding("pagedown", "move(10)", show=False),
    ]
    AUTO_FOCUS = "Input"

    def __init__(
        self, title: str, choices: Mapping[str, str], about: str = "", is_open: bool = False
    ) -> None:
        super().__init__(title, about)
        self._choices, self._is_open = choices, is_open
        self._list = OptionList(compact=True)
        self._list.can_focus = False

    def body(self) -> ComposeResult:
        hint = "type to narrow, or type another" if self._is_open else "type to narrow"
        yield Input(placeholder=hint, compact=True)
        yield self._list

    def on_mount(self) -> None:
        self._narrow("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value.strip())

    def _narrow(self, typed: str) -> None:
        search_text = typed.casefold()
        found = [
            each
            for each in self._choices.items()
            if all(word in each[1].casefold() for word in search_text.split())
        ]
        found.sort(key=lambda each: not each[1].casefold().startswith(search_text))
        if typed and self._is_open and typed not in self._choices:
            found.append((typed, f"“{typed}”"))
        self._list.set_options(Option(as_typed(label), id=choice) for choice, label in found)
        self._list.highlighted = 0 if found else None

    def action_move(self, direction: int) -> None:
        if self._list.highlighted is not None:
            self._list.highlighted += direction  # which keeps itself in range

    def on_input_submitted(self) -> None:
        if option := self._list.highlighted_option:
            self.dismiss(option.id)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option.id)
