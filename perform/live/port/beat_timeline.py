"""Converts beats to seconds, and seconds to beats."""

from collections.abc import Iterable
from math import inf

from perform.live.port.protocol import BeatMap

_MEMORY_SECONDS = 2.0  # a port with a positive latency still plays from the recent past


class BeatTimeline:
    """The map between beats and seconds, as segments of steady tempo. The clocks move it.

    It reaches from the recent past to the last tempo change that is known. An external clock can
    only be foreseen so far: from the time `stalls_at`, the beat waits.
    """

    def __init__(self) -> None:
        self._segments = [BeatMap(0.0, 0.0, 120.0, False)]
        self.running = False
        self.stalls_at = inf

    def stop_at(self, now: float, beat: float, tempo: float) -> None:
        """Hold the beat still at `beat`."""
        self._segments = [BeatMap(now, beat, tempo, False)]
        self.running, self.stalls_at = False, inf

    def run_from(self, time: float, beat: float, tempo: float, stalls_at: float = inf) -> None:
        """Run at a steady `tempo`, with `beat` falling at `time`."""
        self._segments = [BeatMap(time, beat, tempo, True)]
        self.running, self.stalls_at = True, stalls_at

    def change_tempo(
        self, now: float, tempo: float, changes: Iterable[tuple[float, float]] = ()
    ) -> None:
        """Go on at `tempo` with no jump in the beat, then by `changes` of (beat, tempo)."""
        beat = self.beat_at(now)
        if not self.running:
            self.stop_at(now, beat, tempo)
            return
        time = max(now, self._segments[0].time)
        past = [segment for segment in self._segments if segment.time < time]
        while len(past) > 1 and past[1].time < now - _MEMORY_SECONDS:
            del past[0]
        self._segments = past
        if not past or past[-1].tempo != tempo:
            past.append(BeatMap(time, beat, tempo, True))
        for change, later_tempo in changes:
            past.append(BeatMap(self.time_at(change), change, later_tempo, True))

    def shift(self, seconds: float) -> None:
        """Make every beat fall `seconds` later."""
        self._segments = [s._replace(time=s.time + seconds) for s in self._segments]

    def time_at(self, beat: float) -> float:
        """Return the time of `beat` in seconds, which is infinity while stopped."""
        if not self.running:
            return inf
        for segment in reversed(self._segments):
            if segment.beat <= beat:
                break
        return segment.time + (beat - segment.beat) * 60 / segment.tempo

    def wake_time(self, beat: float, offset: float) -> float:
        """Return the time `offset` seconds after `beat`, or infinity if that is after a stall."""
        time = self.time_at(beat) + offset
        return time if time < self.stalls_at else inf

    def beat_at(self, time: float) -> float:
        """Return the beat at `time`."""
        return self.map_at(time).beat_at(time)

    def map_at(self, time: float) -> BeatMap:
        """Return the segment that holds `time`, or a stopped one after a stall."""
        for segment in reversed(self._segments):
            if segment.time <= time:
                break
        if time >= self.stalls_at:
            return BeatMap(self.stalls_at, segment.beat_at(self.stalls_at), segment.tempo, False)
        return segment

    def next_change(self, now: float) -> float:
        """Return when `map_at` will next give something else."""
        times = [segment.time for segment in self._segments[1:]] + [self.stalls_at]
        return min((time for time in times if time > now), default=inf)
