"""The one map between beats and time."""

from collections.abc import Iterable
from math import inf

from perform.live.port.wire import BeatMap

_MEMORY_SECONDS = 2.0  # a port with a positive latency still plays from the recent past


class BeatLine:
    """Stretches of steady tempo, from the recent past to the last tempo change that is known.

    An outside clock can only be foreseen so far: from the time `stalls_at`, the beat waits.
    """

    def __init__(self) -> None:
        self._stretches = [BeatMap(0.0, 0.0, 120.0, False)]
        self.running = False
        self.stalls_at = inf

    def stand(self, now: float, beat: float, tempo: float) -> None:
        self._stretches = [BeatMap(now, beat, tempo, False)]
        self.running, self.stalls_at = False, inf

    def run_from(self, time: float, beat: float, tempo: float, stalls_at: float = inf) -> None:
        self._stretches = [BeatMap(time, beat, tempo, True)]
        self.running, self.stalls_at = True, stalls_at

    def change_tempo(
        self, now: float, tempo: float, changes: Iterable[tuple[float, float]] = ()
    ) -> None:
        """Go on at `tempo` with no jump in the beat, then by `changes` of (beat, tempo)."""
        beat = self.beat_at(now)
        if not self.running:
            self.stand(now, beat, tempo)
            return
        time = max(now, self._stretches[0].time)
        past = [stretch for stretch in self._stretches if stretch.time < time]
        while len(past) > 1 and past[1].time < now - _MEMORY_SECONDS:
            del past[0]
        self._stretches = past
        if not past or past[-1].tempo != tempo:
            past.append(BeatMap(time, beat, tempo, True))
        for change, later_tempo in changes:
            past.append(BeatMap(self.time_at(change), change, later_tempo, True))

    def shift(self, seconds: float) -> None:
        self._stretches = [s._replace(time=s.time + seconds) for s in self._stretches]

    def time_at(self, beat: float) -> float:
        """Return when `beat` falls, which is never while we stand."""
        if not self.running:
            return inf
        for stretch in reversed(self._stretches):
            if stretch.beat <= beat:
                break
        return stretch.time + (beat - stretch.beat) * 60 / stretch.tempo

    def wake_for(self, beat: float, offset: float) -> float:
        """Return the time `offset` seconds after `beat`, or never if we shall have stalled."""
        time = self.time_at(beat) + offset
        return time if time < self.stalls_at else inf

    def beat_at(self, time: float) -> float:
        return self.map_at(time).beat_at(time)

    def map_at(self, time: float) -> BeatMap:
        for stretch in reversed(self._stretches):
            if stretch.time <= time:
                break
        if time >= self.stalls_at:
            return BeatMap(self.stalls_at, stretch.beat_at(self.stalls_at), stretch.tempo, False)
        return stretch

    def next_change(self, now: float) -> float:
        """Return when `map_at` will next give something else."""
        times = [stretch.time for stretch in self._stretches[1:]] + [self.stalls_at]
        return min((time for time in times if time > now), default=inf)
