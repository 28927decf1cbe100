"""The base class of the two main screens, and helpers for key bindings."""

from dataclasses import replace
from typing import ClassVar

from textual.binding import ActiveBinding, Binding
from textual.screen import Screen

from perform.tui.state.performance import PerformanceState

WIDE, TALL = 120, 34
SECOND_KEYS = {"ctrl+q": "f12", "ctrl+p": "ctrl+l", "f1": "shift+f1", "f6": "ctrl+b"}
"""For those that VS Code's terminal does not pass on."""
_PALETTE_WIDTH = 13


def with_second(key: str) -> str:
    """Return a key for a binding, with its entry in `SECOND_KEYS` if it has one."""
    return f"{key},{SECOND_KEYS[key]}" if key in SECOND_KEYS else key


def key(keys: str, action: str, name: str, about: str, priority: bool = False) -> Binding:
    """Make a binding. `name` is for the footer, and `about` for the help and the palette."""
    return Binding(with_second(keys), action, name, tooltip=about, priority=priority)


class MainScreen(Screen[None]):
    """A screen that is drawn every frame. `FOOTER` has the keys to show, the most needed first."""

    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (TALL, "-tall")]  # noqa: RUF012
    FOOTER: ClassVar[tuple[str, ...]] = ()

    def __init__(self, state: PerformanceState) -> None:
        super().__init__()
        self.state = state
        self._footer_width = 0

    def draw(self) -> None:
        """Bring the widgets up to date with the state."""
        raise NotImplementedError

    def shows(self, name: str) -> bool:
        """Return whether the footer may show a key: not while it is used for something else."""
        return True

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """The bindings, of which the footer shows as many as fit whole."""
        active, room = super().active_bindings, self.app.size.width - _PALETTE_WIDTH
        shown = {}
        for key in (key for key in self.FOOTER if key in active and self.shows(key)):
            binding = active[key].binding
            room -= len(self.app.get_key_display(binding)) + len(binding.description) + 3
            if room >= 0:
                shown[key] = active[key]._replace(binding=replace(binding, show=True))
        hidden = {
            key: each._replace(binding=replace(each.binding, show=False))
            for key, each in active.items()
        }
        return shown | {key: each for key, each in hidden.items() if key not in shown}

    def on_resize(self) -> None:
        if self.size.width != self._footer_width:
            self._footer_width = self.size.width
            self.refresh_bindings()
