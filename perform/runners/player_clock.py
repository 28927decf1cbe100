"""``--clock player``: works out the pace at which the band keeps with the player.

It reads no clock and opens no port, so the stage and ``render --in`` share it.
"""

from math import inf
from typing import TYPE_CHECKING, Protocol

from perform.music.bars import BarGrid
from perform.music.beat import float_beats
from perform.music.notes import Heading, Meter

if TYPE_CHECKING:
    from perform.models.following.tempo import TempoFollower

DEFAULT_INERTIA = 0.3
_MOST_STRETCH = 1.3  # of the follower's time; its windows for chords and rolls stretch with it


class PlayerClockHost(Protocol):
    """What `PlayerClock` needs of a performance. Times are seconds, and beats are the piece's."""

    @property
    def heading(self) -> Heading:
        """The heading of the piece that is playing."""

    @property
    def bars(self) -> BarGrid:
        """Where the barlines are."""

    @property
    def own_tempo(self) -> float:
        """The beats a minute at which the band would go now, if it followed nobody."""

    def beat_at(self, time: float) -> float:
        """Return the beat at `time`."""

    def set_pace(self, pace: float) -> None:
        """Go at `pace` times the band's own tempo, through its later changes too."""


class PlayerClock:
    """The controller that sets a band's speed from the player's notes, through a `TempoFollower`.

    Give it the player's messages with `hear`. Call `poll` at each `deadline`, and when the band's
    own tempo has changed.

    The follower's time is stretched by the changes in that tempo, so that it need not start afresh
    at each step of a written ritardando: a player who keeps to one seems steady.
    """

    def __init__(self, host: PlayerClockHost, inertia: float = DEFAULT_INERTIA) -> None:
        self.inertia = inertia
        self._host = host
        self._follower: TempoFollower | None = None
        self._first_tempo = self._own_tempo = 120.0  # when the follower began, and now
        self._since = self._stretched_since = 0.0  # when that tempo changed, in both kinds of time
        self._bar = (Meter(), 0.0)
        self._nudged = 0.0  # the beats by which the band is meant to be ahead of the player

    @property
    def is_running(self) -> bool:
        """Whether it has been started, and not halted since."""
        return self._follower is not None

    def start(self, time: float) -> None:
        """Begin with the player's first note, which is at `time` and is still to be heard."""
        from perform.models.following.tempo import TempoFollower  # few performances need it

        beat = self._beat_at(time)
        self._first_tempo = self._own_tempo = self._host.own_tempo
        self._since = self._stretched_since = time
        meter, barline = self._bar = self._bar_at(time)
        self._follower = TempoFollower(
            self._own_tempo, meter, time, beat, barline=barline, inertia=self.inertia
        )

    def join(self, time: float, pace: float) -> None:
        """Go on at `pace`, and look for the player around the band's beat whenever they come in."""
        self.start(time)
        assert self._follower
        (meter, barline), own = self._bar, self._own_tempo
        beat = self._beat_at(time)
        self._follower.anchor(own, meter, time, beat, barline=barline, tempo=own * pace)
        self._host.set_pace(pace)

    def halt(self) -> float:
        """Stop following, and return the pace to go on at: the player's, with no catching up."""
        follower, self._follower = self._follower, None
        return follower.settled_tempo / self._first_tempo if follower else 1.0

    def nudge(self, seconds: float, tempo: float) -> None:
        """Note that the band was moved earlier on purpose, so that it is not steered back."""
        self._nudged += seconds * tempo / 60

    def hear(self, time: float, message: bytes) -> None:
        """Take a MIDI message from the player."""
        if self._follower:
            self._follower.hear(self._stretched(time), message)

    def deadline(self) -> float:
        """Return the time when `poll` is next needed, or infinity."""
        if not self._follower or (due := self._follower.deadline) is None:
            return inf
        return self._since + (due - self._stretched_since) / self._stretch

    def poll(self, now: float) -> None:
        """Take up a new tempo or meter of the band's, and set its pace if that is due."""
        if not self._follower:
            return
        if (own := self._host.own_tempo) != self._own_tempo:
            self._since, self._stretched_since = now, self._stretched(now)
            self._own_tempo = own
        if self._bar_at(now) != self._bar or not 1 / _MOST_STRETCH < self._stretch < _MOST_STRETCH:
            self.join(now, self.halt())
        follower = self._follower
        follower.inertia = self.inertia
        while (due := follower.deadline) is not None and self.deadline() <= now:
            stretched = max(due, self._stretched(now))  # which rounding could leave just short
            if tempo := follower.poll(stretched, self._beat_at(now)):
                self._host.set_pace(tempo / self._first_tempo)

    @property
    def _stretch(self) -> float:
        return self._own_tempo / self._first_tempo

    def _stretched(self, time: float) -> float:
        return self._stretched_since + (time - self._since) * self._stretch

    def _beat_at(self, time: float) -> float:
        return self._host.beat_at(time) - self._nudged

    def _bar_at(self, time: float) -> tuple[Meter, float]:
        """Return the meter at `time`, and the beat of one of its barlines."""
        host = self._host
        start, meter, _ = host.bars.bar_at_beat(host.beat_at(time)).section
        return meter, float_beats(start) + float(host.heading.pickup)
