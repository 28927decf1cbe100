"""Our own clock, which the followers of outside clocks refine."""

from bisect import insort
from collections.abc import Iterable
from math import inf
from operator import attrgetter
from typing import Protocol

from perform.live.port.beat_line import BeatLine
from perform.live.port.wire import BeatMap, Move, Tempo


class Follower(Protocol):
    """What an outside clock may do to the transport."""

    def follow(self, move: Move, beat: float, now: float) -> None:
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
