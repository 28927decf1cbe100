"""Soft takeover: a fader does nothing until it meets or crosses the value that it controls."""

from collections.abc import Callable, Sequence

from perform.files.patch.schema import Trigger
from perform.music.beat import Exact

_NEAR = 2.5 / 127  # of a fader's travel: as close as this counts as meeting


class SoftTakeover:
    """The soft takeover of every fader, so that touching one never makes a value jump.

    A fader stays in control for as long as the value is where that fader left it.
    """

    def __init__(self, value_of: Callable[[str], Exact | float | None]) -> None:
        self._value_of = value_of
        self._left_at: dict[Trigger, Exact | float | None] = {}

    def has_caught(
        self, fader: Trigger, name: str, span: Sequence[Exact | float], before: int | None, now: int
    ) -> bool:
        """Return whether a fader that sweeps `span` is in control, having moved to `now`."""
        current, (first, last) = self._value_of(name), span
        if current is None or first == last or self._left_at.get(fader) == current:
            return True
        goal = min(1.0, max(0.0, (float(current) - first) / (last - first)))
        low, high = sorted((now, now if before is None else before))
        return low / 127 - _NEAR <= goal <= high / 127 + _NEAR

    def note_set(self, fader: Trigger, name: str) -> None:
        """Record the value that a fader has just set."""
        self._left_at[fader] = self._value_of(name)

    def release(self, fader: Trigger) -> None:
        """Make a fader catch its value again, as when it is given another control."""
        self._left_at.pop(fader, None)
