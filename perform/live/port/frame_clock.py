"""When, on our clock, a JACK cycle begins."""

from math import inf

_DRIFT = 200e-6  # the most that a sound card's crystal runs slow against ours
_SLIP_SECONDS = 0.0003
_SLIP_CYCLES = 12


class FrameClock:
    """A callback is never early and often late, so the earliest ones tell the truth."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._frame = 0
        self._began = inf
        self._late_cycles = 0
        self._least_late = inf

    def cycle_began(self, frame: int, now: float) -> float:
        """Return the time of `frame`, the first of the cycle whose callback came `now`."""
        elapsed = (frame - self._frame) % (1 << 32) / self._rate  # the count wraps in a day
        began = min(now, self._began + elapsed * (1 + _DRIFT))
        if now - began > _SLIP_SECONDS:
            self._late_cycles += 1
            self._least_late = min(self._least_late, now - began)
            if self._late_cycles == _SLIP_CYCLES:  # not we but the server is behind: an xrun
                began += self._least_late
                self._late_cycles, self._least_late = 0, inf
        elif self._late_cycles:
            self._late_cycles, self._least_late = 0, inf
        self._frame, self._began = frame, began
        return began
