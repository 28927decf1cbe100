"""Widgets that are drawn a line at a time, and repaint only the lines that have changed."""

from collections.abc import Iterable
from typing import ClassVar, TypeAlias

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.scroll_view import ScrollView
from textual.strip import Strip

from perform.tui.state.performance import PerformanceState

Run: TypeAlias = tuple[str, str]
"""Some text, and its styles. Each is a class of the stylesheet, or ``@action`` for a click."""

VOICE_STYLES = 8
_STYLES = (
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
    """Replace control characters, which must not reach the terminal, by one cell each."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def fitted(text: str, width: int) -> str:
    """Pad a text, or cut it with an ellipsis, to `width` cells."""
    text = drawable(text[: 2 * width + 2])
    if width < 1:
        return ""
    return (
        set_cell_size(text, width - 1) + "…"
        if cell_len(text) > width
        else set_cell_size(text, width)
    )


def width_of(runs: Iterable[Run]) -> int:
    """Return the width of some runs, in cells."""
    return sum(cell_len(text) for text, _ in runs)


def spread(left: list[Run], right: list[Run], width: int) -> list[Run]:
    """Return one line with runs at both ends. If they do not fit, the left ones are cut."""
    room, runs = width - width_of(right) - bool(right), []
    for text, style in left:
        text = drawable(text)
        text = fitted(text, room) if cell_len(text) > room else text
        runs.append((text, style))
        room -= cell_len(text)
    return [*runs, (" " * (room + bool(right)), ""), *right]


def voice_style(place: int) -> str:
    """Return the name of the style that colours the voice at an index."""
    return f"voice-{place % VOICE_STYLES}"


def voice_mark(place: int) -> str:
    """Return the character that tells a voice apart without its colour."""
    return "123456789ABCDEFGHIJ"[place : place + 1] or "+"


class Canvas(ScrollView, inherit_bindings=False):
    """A widget that is drawn from runs of text, a line at a time.

    A subclass gives `line`. Call `draw` whenever anything may have changed.
    """

    COMPONENT_CLASSES: ClassVar[set[str]] = {
        f"style--{style}" for style in (*_STYLES, *map(voice_style, range(VOICE_STYLES)))
    }
    ALLOW_SELECT = False
    can_focus = False

    def __init__(self, title: str = "") -> None:
        self._shown: dict[int, list[Run]] = {}
        self._style_cache: dict[str, Style] = {}
        super().__init__()
        self.auto_links = False
        self.border_title = title

    def line(self, y: int, width: int) -> list[Run]:
        """Return the line that is `y` from the top of all that can be scrolled."""
        raise NotImplementedError

    def draw(self) -> None:
        """Repaint the lines in view that have changed."""
        width, height = self.scrollable_content_region.size
        top = self.scroll_offset.y
        for y in range(height):
            if self.line(top + y, width) != self._shown.get(y):
                self.refresh(Region(0, y, width, 1))

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        runs = self._shown[y] = self.line(self.scroll_offset.y + y, width)
        strip = Strip([Segment(drawable(text), self._style(styles)) for text, styles in runs])
        return strip.adjust_cell_length(width, self._style(""))

    def notify_style_update(self) -> None:
        self._style_cache.clear()
        super().notify_style_update()

    def _style(self, names: str) -> Style:
        if names not in self._style_cache:
            style = self.get_component_rich_style("style--plain")
            for name in names.split():
                if name.startswith("@"):
                    style += Style.from_meta({"@click": name[1:]})
                elif name == "reverse":
                    style += Style(reverse=True)
                else:
                    whole = self.get_component_rich_style(f"style--{name}")
                    is_ground = name in ("cursor", "shade")
                    style += (
                        whole.background_style
                        if is_ground
                        else Style(color=whole.color, bold=whole.bold)
                    )
            self._style_cache[names] = style
        return self._style_cache[names]


class StateCanvas(Canvas):
    """A canvas that shows the performance's state, with `TITLE` on its border."""

    TITLE = ""

    def __init__(self, state: PerformanceState) -> None:
        super().__init__(self.TITLE)
        self.state = state
