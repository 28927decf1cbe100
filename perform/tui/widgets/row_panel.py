"""A panel of rows with a cursor. It draws only what is in view, so it may be very long."""

from collections.abc import Hashable, Iterable
from math import inf
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size

from perform.editor.faders import FaderValues
from perform.tui.state.performance import PerformanceState
from perform.tui.widgets.canvas import Run, StateCanvas

_CURSOR_WIDTH = 1


class Row:
    """One line of a `RowPanel`.

    `control` is its name for MIDI learn, and is how the cursor finds it again.
    """

    control = hint = rule = ""
    at: int | None = None
    is_selectable = True

    def __init__(self, panel: "RowPanel") -> None:
        self.panel, self.state = panel, panel.state

    def runs(self, width: int) -> list[Run]:
        """Return the row's text, `width` cells wide."""
        raise NotImplementedError

    def step(self, direction: int, fine: bool) -> None:
        """Handle the left (-1) or the right (1) arrow."""

    def press(self) -> None:
        """Handle the enter key."""

    def point(self, x: int, width: int, is_drag: bool) -> None:
        """Handle a click or a drag at column `x`."""
        if not is_drag:
            self.press()

    def light(self, place: int | str | None, style: str = "lit") -> Run:
        """Return a dot that is lit while a voice, or the alternative at an offset, sounds."""
        return ("● ", style) if place in self.panel.sounding else ("· ", "faint")

    def controller_of(self, control: str) -> str:
        """Return the MIDI controller of a control, or ``cc?`` while one is being learned."""
        snapshot = self.state.snapshot
        if snapshot.learning == control:
            return "cc?"
        return next((name for name, each in snapshot.controls.items() if each == control), "")


class RowPanel(StateCanvas):
    """A scrolling list of rows with a cursor. A subclass gives `build` and `layout_key`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "page(-100000)", show=False),
        Binding("end", "page(100000)", show=False),
        Binding("left", "step(-1)", show=False),
        Binding("right", "step(1)", show=False),
        Binding("shift+left", "step(-1, True)", show=False),
        Binding("shift+right", "step(1, True)", show=False),
        Binding("enter", "press", show=False),
    ]
    can_focus = True

    def __init__(self, state: PerformanceState) -> None:
        super().__init__(state)
        self.rows: list[Row] = []
        self.cursor = 0
        self.sounding: frozenset[int | str] = frozenset()
        self._built_for: Hashable = inf
        self._values: FaderValues = {}
        self._shares: dict[str, float | None] = {}

    def layout_key(self) -> Hashable:
        """Return a value that changes whenever the rows must be built again."""
        return self.state.faders

    def build(self) -> Iterable[Row]:
        """Make the rows."""
        raise NotImplementedError

    @property
    def row(self) -> Row | None:
        """The row under the cursor, if it can be selected."""
        row = self.rows[self.cursor] if self.cursor < len(self.rows) else None
        return row if row and row.is_selectable else None

    def draw(self) -> None:
        if (key := self.layout_key()) != self._built_for:
            self._built_for, was, count = key, self.row, len(self.rows)
            self.rows = list(self.build())
            self._shares.clear()
            self.virtual_size = Size(0, len(self.rows))
            if len(self.rows) != count:
                self.refresh(layout=True)
                self.call_after_refresh(self.reveal_cursor)
            controls = [row.control for row in self.rows]
            is_there = was and was.control and was.control in controls
            self.put_cursor(controls.index(was.control) if was and is_there else self.cursor)
        if (values := self.state.values) != self._values:
            self._values = values
            self._shares.clear()
        self.sounding = self.state.sounding()
        super().draw()

    def share(self, weight: str) -> float | None:
        """Return the probability of a weight's alternative, or None if it is not known."""
        if weight not in self._shares:
            self._shares[weight] = None
            if self._built_for == self.layout_key():
                self._shares |= self.state.faders.shares(weight, self._values)
        return self._shares[weight]

    def line(self, y: int, width: int) -> list[Run]:
        if y >= len(self.rows):
            return []
        runs = [*self.rows[y].runs(width - 2 * _CURSOR_WIDTH), (" ", "")]
        if y == self.cursor and self.has_focus and self.row:
            return [(text, f"{style} cursor") for text, style in [("▸", "strong"), *runs]]
        return [(" ", ""), *runs]

    def put_cursor(self, wanted: int, direction: int = 1) -> None:
        """Put the cursor on the nearest selectable row, looking first in `direction`."""
        wanted = max(0, min(wanted, len(self.rows) - 1))
        after, before = range(wanted, len(self.rows)), range(wanted, -1, -1)
        for places in (after, before)[::direction] if self.rows else ():
            if (found := next((y for y in places if self.rows[y].is_selectable), None)) is not None:
                self.cursor = found
                break
        self.reveal_cursor()

    def reveal_cursor(self) -> None:
        around = Region(0, max(0, self.cursor - 1), 1, 3)
        self.scroll_to_region(around, animate=False, immediate=True, x_axis=False)

    def on_resize(self) -> None:
        self.reveal_cursor()

    def action_move(self, direction: int) -> None:
        self.put_cursor(self.cursor + direction, direction)
        self._after_input()

    def action_page(self, pages: int) -> None:
        self.put_cursor(self.cursor + pages * self.size.height, 1 if pages > 0 else -1)
        self._after_input()

    def action_step(self, direction: int, fine: bool = False) -> None:
        if self.row:
            self.row.step(direction, fine)
        self._after_input()

    def action_press(self) -> None:
        if self.row:
            self.row.press()

    def _after_input(self) -> None:
        self.state.remarked_at = -inf  # the row's hint is now of more use
        self.draw()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        place = event.get_content_offset(self)
        y = place.y + self.scroll_offset.y if place is not None else len(self.rows)
        if event.button == 1 and y < len(self.rows) and self.rows[y].is_selectable:
            self.cursor = y
            self._point(event, is_drag=False)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._point(event, is_drag=True)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def _point(self, event: events.MouseEvent, is_drag: bool) -> None:
        x = event.get_content_offset_capture(self).x - _CURSOR_WIDTH
        if self.row:
            self.row.point(x, self.scrollable_content_region.width - 2 * _CURSOR_WIDTH, is_drag)
        self._after_input()
