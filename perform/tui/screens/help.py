"""The help, made from the keys that the screens really have."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from perform.language.operators import ITEMS, OPERATORS
from perform.tui.screens.base import with_second
from perform.tui.screens.dialogs import Dialog, as_typed
from perform.tui.screens.edit import EditScreen
from perform.tui.screens.perform import PerformScreen

_ABOUT = (
    "A piece is a grammar. Each rule draws one of its alternatives, by weight, every time it is "
    "used. Move a weight and the music changes as it plays; a light shows what is sounding."
)
_PERFORM_KEYS = {
    "↑ ↓": "choose a row, or a note in the roll",
    "← →": "move a slider; with shift, finely",
    "enter": "type a value, press a button, or go to a note's source",
    "tab": "go to the next panel",
    "1 … 9": "mute a voice; in Voices, m mutes and s solos",
    "mouse": "drag a slider; click a note, M, S, a port or the tempo",
}
_EDIT_KEYS = {
    "tab": "complete the word; shift+tab offers the next",
    "^z ^y": "undo and redo",
}
_NOTATION = {
    "Name -> A @3 | B": "a rule: A is drawn three times as often as B",
    "1 3b 5, c4 r": "scale degrees, a fixed pitch and a rest, each a beat long",
    '"Dm7" "V" kick': "chords, and a drum",
    "A*2 (A B)/2": "stretch; brackets make one item",
    "A & B   [A] B": "together; a branch that sounds beside what follows",
    "$x = A  $x": "draw once, and play that draw",
}


def described(bindings: Iterable[BindingType]) -> list[Binding]:
    """Return the bindings that have a description for the help."""
    return [each for each in bindings if isinstance(each, Binding) and each.tooltip]


class Page(Dialog):
    """A dialog with a long text to scroll through."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Close"),
        Binding(f"question_mark,q,{with_second('f1')}", "dismiss", show=False),
    ]

    def __init__(self, title: str, text: str = "") -> None:
        super().__init__(title)
        self._text = text

    def body(self) -> ComposeResult:
        with VerticalScroll():
            yield from self.paragraphs()

    def paragraphs(self) -> ComposeResult:
        """Yield the widgets that scroll."""
        yield Static(as_typed(self._text))


class Help(Page):
    """The page of keys and notation. The keys of the screen in use come first."""

    def __init__(self, is_editing: bool) -> None:
        super().__init__("Help", _ABOUT)
        self._is_editing = is_editing

    def _keys(self, bindings: Iterable[BindingType]) -> dict[str, str]:
        return {self._shown(each): each.tooltip for each in described(bindings)}

    def _shown(self, binding: Binding) -> str:
        first = binding.key.partition(",")[0]
        keys = (binding.with_key(key) for key in with_second(first).split(","))
        return " or ".join(dict.fromkeys(map(self.app.get_key_display, keys)))

    def paragraphs(self) -> ComposeResult:
        yield from super().paragraphs()
        screens = [
            ("Perform", _PERFORM_KEYS | self._keys(PerformScreen.BINDINGS)),
            ("Edit", _EDIT_KEYS | self._keys(EditScreen.BINDINGS)),
        ]
        words = {each.usage.split(" or ")[-1]: each.help for each in (OPERATORS | ITEMS).values()}
        for title, rows in [
            *(reversed(screens) if self._is_editing else screens),
            ("Everywhere (^ is ctrl)", self._keys(self.app.BINDINGS)),
            ("Notation", _NOTATION),
            ("Operators and other words", words),
        ]:
            width = max(map(len, rows)) + 2
            yield Static(title, classes="heading")
            lines = (Content.assemble((k.ljust(width), "bold"), said) for k, said in rows.items())
            yield Static(Content("\n").join(lines))
