"""Our own clock, which the followers of outside clocks refine."""

from bisect import insort
from collections.abc import Iterable
from math import inf
from operator import attrgetter
from typing import Protocol

from perform.live.port.protocol import BeatMap, Tempo, TransportMove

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


class Follower(Protocol):
    """What an outside clock may do to the transport."""

    def follow(self, move: TransportMove, beat: float, now: float) -> None:
        """Release what sounds and stand at `beat`, as the outside clock says."""

    def lose_clock(self, now: float) -> None:
        """Release what sounds, since the beat that would end it may never come."""

    def notify(self, text: str) -> None: ...


class Tempos:
    """The written tempo, its changes to come, and how much faster the performer takes it all."""

    def __init__(self) -> None:
        self.written = 120.0
        self.pace = 1.0
        self.coming: list[Tempo] = []

    def add(self, tempos: Iterable[Tempo]) -> None:
        for tempo in tempos:
            if 0 < tempo.bpm < inf:
                insort(self.coming, tempo, key=attrgetter("beat"))

    def cancel(self, beat: float) -> None:
        self.coming = [tempo for tempo in self.coming if tempo.beat < beat]

    def reach(self, beat: float) -> float:
        """Pass the changes up to `beat`, and return the performed tempo there."""
        while self.coming and self.coming[0].beat <= beat:
            self.written = self.coming.pop(0).bpm
        return self.written * self.pace


class Clock:
    """Moves the beat line by the written tempos."""

    tolerance = 1e-9  # seconds by which the line may stray before the conductor is told

    def __init__(self, line: BeatLine, tempos: Tempos) -> None:
        self.line, self.tempos = line, tempos
        self.beats_per_bar = 4.0

    def start(self, now: float, delay: float) -> None:
        """Run from where the line stands, no sooner than `delay` from now."""
        beat = self.line.beat_at(now)
        self.line.run_from(now + delay, beat, self.tempos.reach(beat))
        self.retime(now)

    def resume(self, now: float, delay: float) -> None:
        self.start(now, delay)

    def rejoin(self, was: BeatMap, now: float) -> None:
        """Before a `start`, take note of how an earlier port process was running."""

    def halt(self, now: float) -> None:
        """Take note that the performer has stopped the line."""

    def take_over(self, now: float) -> None:
        """Carry on with a line that another clock was running."""
        self.start(now, 0.0)

    def retime(self, now: float) -> None:
        """Take in a change to `tempos`."""
        tempo = self.tempos.reach(self.line.beat_at(now))
        coming = [(beat, bpm * self.tempos.pace) for beat, bpm in self.tempos.coming]
        self.line.change_tempo(now, tempo, coming)

    def set_tempo(self, bpm: float | None, now: float) -> None:
        self.tempos.reach(self.line.beat_at(now))
        self.tempos.pace = 1.0 if bpm is None else bpm / self.tempos.written
        self.retime(now)

    def nudge(self, seconds: float) -> None:
        self.line.shift(-seconds)

    def hear(self, time: float, message: bytes) -> None:
        """Take a system message from the clock's input."""

    def deadline(self) -> float:
        return inf

    def run(self, now: float) -> None:
        """Do what was due at `deadline`."""

    def close(self) -> None:
        """Leave whatever was joined."""


class OutsideClock(Clock):
    """A clock that somebody else drives. Written tempos are noted, and yield to it."""

    tolerance = 1e-3

    def __init__(self, line: BeatLine, tempos: Tempos, follower: Follower) -> None:
        super().__init__(line, tempos)
        self.follower = follower
        self.ahead = 0.0  # the sum of the nudges

    def retime(self, now: float) -> None:
        self.tempos.reach(self.line.beat_at(now))

    def set_tempo(self, bpm: float | None, now: float) -> None:
        """The tempo is not ours to set."""

    def nudge(self, seconds: float) -> None:
        self.ahead += seconds
        super().nudge(seconds)
