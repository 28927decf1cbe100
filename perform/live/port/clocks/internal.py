"""Our own clock, which plays the written tempos, and the base of the external clocks."""

from bisect import insort
from collections.abc import Iterable
from math import inf
from operator import attrgetter
from typing import Protocol

from perform.live.port.beat_timeline import BeatTimeline
from perform.live.port.protocol import BeatMap, Tempo, TransportMove


class ClockListener(Protocol):
    """What an external clock may ask of the transport."""

    def follow(self, move: TransportMove, beat: float, now: float) -> None:
        """Release what sounds and stand at `beat`, as the external clock says."""

    def lose_clock(self, now: float) -> None:
        """Release what sounds, since the beat that would end it may never come."""

    def notify(self, text: str) -> None:
        """Report a message for the user."""


class Tempos:
    """The written tempo, its changes to come, and how much faster the performer takes it all."""

    def __init__(self) -> None:
        self.written = 120.0
        self.pace = 1.0  # the performed tempo over the written one
        self.coming: list[Tempo] = []

    def add(self, tempos: Iterable[Tempo]) -> None:
        """Add tempo changes in order of beat, but for those that are not positive and finite."""
        for tempo in tempos:
            if 0 < tempo.bpm < inf:
                insort(self.coming, tempo, key=attrgetter("beat"))

    def cancel(self, beat: float) -> None:
        """Forget the changes from `beat` on."""
        self.coming = [tempo for tempo in self.coming if tempo.beat < beat]

    def reach(self, beat: float) -> float:
        """Pass the changes up to `beat`, and return the performed tempo there."""
        while self.coming and self.coming[0].beat <= beat:
            self.written = self.coming.pop(0).bpm
        return self.written * self.pace


class BeatClock:
    """The internal clock, which moves the timeline by the written tempos. Others override it."""

    tolerance = 1e-9  # seconds by which the timeline may drift before the conductor is told

    def __init__(self, timeline: BeatTimeline, tempos: Tempos) -> None:
        self.timeline, self.tempos = timeline, tempos
        self.beats_per_bar = 4.0

    def start(self, now: float, delay: float) -> None:
        """Run from the timeline's present beat, no sooner than `delay` seconds from now."""
        beat = self.timeline.beat_at(now)
        self.timeline.run_from(now + delay, beat, self.tempos.reach(beat))
        self.retime(now)

    def resume(self, now: float, delay: float) -> None:
        """Start again after a pause."""
        self.start(now, delay)

    def rejoin(self, was: BeatMap, now: float) -> None:
        """Note how an earlier port process was running, before a `start`."""

    def halt(self, now: float) -> None:
        """Note that the performer has stopped the timeline."""

    def take_over(self, now: float) -> None:
        """Carry on with a timeline that another clock was running."""
        self.start(now, 0.0)

    def retime(self, now: float) -> None:
        """Apply a change of `tempos` to the timeline."""
        tempo = self.tempos.reach(self.timeline.beat_at(now))
        coming = [(beat, bpm * self.tempos.pace) for beat, bpm in self.tempos.coming]
        self.timeline.change_tempo(now, tempo, coming)

    def set_tempo(self, bpm: float | None, now: float) -> None:
        """Play at `bpm`, and later written tempos in proportion. None is as written."""
        self.tempos.reach(self.timeline.beat_at(now))
        self.tempos.pace = 1.0 if bpm is None else bpm / self.tempos.written
        self.retime(now)

    def nudge(self, seconds: float) -> None:
        """Move the beat earlier by `seconds`."""
        self.timeline.shift(-seconds)

    def receive(self, time: float, message: bytes) -> None:
        """Take a system message from the clock's input."""

    def deadline(self) -> float:
        """Return when `run` is next needed."""
        return inf

    def run(self, now: float) -> None:
        """Do what was due at `deadline`."""

    def close(self) -> None:
        """Leave whatever was joined."""


class ExternalClock(BeatClock):
    """A clock that somebody else drives. Written tempos are noted, and yield to it."""

    tolerance = 1e-3

    def __init__(self, timeline: BeatTimeline, tempos: Tempos, listener: ClockListener) -> None:
        super().__init__(timeline, tempos)
        self.listener = listener
        self.ahead = 0.0  # the sum of the nudges

    def retime(self, now: float) -> None:
        """Keep track of the written tempo, without playing it."""
        self.tempos.reach(self.timeline.beat_at(now))

    def set_tempo(self, bpm: float | None, now: float) -> None:
        """Do nothing, since the tempo is not ours to set."""

    def nudge(self, seconds: float) -> None:
        """Move the beat earlier by `seconds`, and keep that offset from the external clock."""
        self.ahead += seconds
        super().nudge(seconds)
