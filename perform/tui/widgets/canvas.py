"""Widgets that are drawn a line at a time, and repaint only the lines that have changed."""

from collections.abc import Iterable
from typing import ClassVar, TypeAlias

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.scroll_view import ScrollView
from textual.strip import Strip

Run: TypeAlias = tuple[str, str]
"""Some text, and its inks. Each is a class of the stylesheet, or ``@action`` for a click."""

VOICE_INKS = 8
_INKS = (
    "plain",
    "strong",
    "muted",
    "faint",
    "accent",
    "lit",
    "warning",
    "error",
    "cursor",
    "shade",
)


def drawable(text: str) -> str:
    """Control characters must not reach the terminal. Each takes one cell, so columns hold."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def fitted(text: str, width: int) -> str:
    """Padded, or cut with an ellipsis, to so many cells."""
    text = drawable(text[: 2 * width + 2])
    if width < 1:
        return ""
    return (
        set_cell_size(text, width - 1) + "…"
        if cell_len(text) > width
        else set_cell_size(text, width)
    )


def width_of(runs: Iterable[Run]) -> int:
    return sum(cell_len(text) for text, _ in runs)


def spread(left: list[Run], right: list[Run], width: int) -> list[Run]:
    """One line with runs at both of its ends. It is the left that gives way."""
    room, runs = width - width_of(right) - bool(right), []
    for text, ink in left:
        text = drawable(text)
        text = fitted(text, room) if cell_len(text) > room else text
        runs.append((text, ink))
        room -= cell_len(text)
    return [*runs, (" " * (room + bool(right)), ""), *right]


def voice_ink(place: int) -> str:
    return f"voice-{place % VOICE_INKS}"


def voice_mark(place: int) -> str:
    """The sign that tells a voice without its colour."""
    return "123456789ABCDEFGHIJ"[place : place + 1] or "+"


class Canvas(ScrollView, inherit_bindings=False):
    """Give it `line`, and call `draw` whenever anything may have changed."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {
        f"ink--{ink}" for ink in (*_INKS, *map(voice_ink, range(VOICE_INKS)))
    }
    ALLOW_SELECT = False
    can_focus = False

    def __init__(self, id: str | None = None, title: str = "") -> None:
        self._shown: dict[int, list[Run]] = {}
        self._inks: dict[str, Style] = {}
        super().__init__(id=id)
        self.auto_links = False
        self.border_title = title

    def line(self, y: int, width: int) -> list[Run]:
        """The line that is `y` from the top of all that can be scrolled."""
        raise NotImplementedError

    def draw(self) -> None:
        width, height = self.scrollable_content_region.size
        top = self.scroll_offset.y
        for y in range(height):
            if self.line(top + y, width) != self._shown.get(y):
                self.refresh(Region(0, y, width, 1))

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        runs = self._shown[y] = self.line(self.scroll_offset.y + y, width)
        strip = Strip([Segment(drawable(text), self._style(inks)) for text, inks in runs])
        return strip.adjust_cell_length(width, self._style(""))

    def notify_style_update(self) -> None:
        self._inks.clear()
        super().notify_style_update()

    def _style(self, inks: str) -> Style:
        if inks not in self._inks:
            style = self.get_component_rich_style("ink--plain")
            for ink in inks.split():
                if ink.startswith("@"):
                    style += Style.from_meta({"@click": ink[1:]})
                elif ink == "reverse":
                    style += Style(reverse=True)
                else:
                    whole = self.get_component_rich_style(f"ink--{ink}")
                    is_ground = ink in ("cursor", "shade")
                    style += (
                        whole.background_style
                        if is_ground
                        else Style(color=whole.color, bold=whole.bold)
                    )
            self._inks[inks] = style
        return self._inks[inks]
