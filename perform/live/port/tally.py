"""What was really sent, gathered into `Played` reports."""

from math import inf

from perform.live.port.protocol import Played

BATCH_SECONDS = 0.05


class Tally:
    def __init__(self) -> None:
        self.struck: list[int] = []
        self.cut: list[tuple[int, float]] = []
        self._quiet_until = -inf

    def deadline(self) -> float:
        return self._quiet_until if self.struck or self.cut else inf

    def take(self, now: float) -> list[Played]:
        """Return a report of all since the last one, if there is any."""
        if not (self.struck or self.cut):
            return []
        played = Played(tuple(self.struck), tuple(self.cut))
        self.struck, self.cut = [], []
        self._quiet_until = now + BATCH_SECONDS
        return [played]
