"""A steady tempo and phase out of MIDI clock's jittery pulses."""

from collections import deque

from perform.live.port.messages import PULSES_PER_BEAT

_MEMORY = 48  # pulses
_SHORTEST, _LONGEST = (60 / PULSES_PER_BEAT / tempo for tempo in (600, 10))


class PulseFilter:
    """A running line fit (an alpha-beta filter) that starts over when the tempo steps."""

    def __init__(self, tempo: float) -> None:
        self.time = 0.0  # when the last pulse should have come
        self.period = 60 / PULSES_PER_BEAT / tempo
        self._stamps: deque[float] = deque(maxlen=3)
        self._fitted = 0
        self._jitter = 0.0
        self._strayed = 0  # the side on which the last pulse was out of bounds, if it was
        self._after_gap = False

    @property
    def tempo(self) -> float:
        return 60 / PULSES_PER_BEAT / self.period

    @property
    def patience(self) -> float:
        """How long after one pulse the next is not late but missing."""
        return self.period + max(1.5 * self.period, 0.03)

    def lose_phase(self) -> None:
        """Keep the tempo, but take the next pulse as it comes."""
        self._stamps.clear()

    def add(self, stamp: float) -> None:
        stamps = self._stamps
        interval = stamp - stamps[-1] if stamps else 0.0
        error = stamp - self.time - self.period
        gap = interval > self.patience
        backlog = interval < _SHORTEST and error < -self.period / 2
        if gap and self._after_gap and interval <= _LONGEST:
            self.period, self._fitted = interval, 2  # not gaps, then, but a much slower tempo
        self._after_gap = gap
        if gap or backlog or not stamps:
            stamps.clear()
            stamps.append(stamp)
            self.time, self._fitted, self._strayed = stamp, max(self._fitted, 1), 0
            return
        stamps.append(stamp)
        bound = 0.0005 + 2 * self._jitter
        strayed = (error > bound) - (error < -bound)
        if strayed and strayed == self._strayed:
            self.time, self.period = stamp, (stamp - stamps[0]) / (len(stamps) - 1)
            self._fitted, strayed = len(stamps), 0
        else:
            n = self._fitted = min(self._fitted + 1, _MEMORY)
            self.time += self.period + error * (4 * n - 2) / (n * (n + 1))
            self.period += error * 6 / (n * (n + 1))
        self.period = min(max(self.period, _SHORTEST), _LONGEST)
        self._strayed = strayed
        if len(stamps) == 3:
            wobble = abs(stamps[2] - 2 * stamps[1] + stamps[0])
            self._jitter += (wobble - self._jitter) / 24
