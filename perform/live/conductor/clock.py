"""The time as the conductor's parts see it, and when the next tick and the end are due."""

from math import inf


class ConductorClock:
    """The present time in seconds. It stands still while a command or a report is handled."""

    def __init__(self, now: float) -> None:
        self.now = self.next_tick = now
        self.quit_at = inf

    def set(self, now: float) -> None:
        """Take the time from outside, so that tests can fake it."""
        self.now = now

    def tick_after(self, seconds: float) -> None:
        """Schedule the next tick, at which more music is derived."""
        self.next_tick = self.now + seconds

    def hurry(self) -> None:
        """Have the conductor tick at its next `run`."""
        self.next_tick = self.now

    def quit(self, after: float = 0.0) -> None:
        """End the performance in `after` seconds, unless it is to end sooner."""
        self.quit_at = min(self.quit_at, self.now + after)
