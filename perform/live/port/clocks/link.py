"""Follows an Ableton Link session, through the optional aalink library."""

from collections.abc import Callable
from math import ceil
from time import perf_counter
from typing import Protocol

from perform.errors import PerformError
from perform.live.port.beat_timeline import BeatTimeline
from perform.live.port.clocks.internal import ClockListener, ExternalClock, Tempos

_POLL_SECONDS = 0.02
_DISCOVERY_SECONDS = 0.7  # from joining until we trust that there are no peers
_JUMP_SECONDS = 0.04  # more than a change of tempo between two polls explains


class LinkSession(Protocol):
    """A Link session. Its beats are our own count, in phase with the peers' within a bar."""

    tempo: float
    playing: bool
    quantum: float

    @property
    def num_peers(self) -> int:
        """How many other programs are in the session."""

    def beat_at(self, time: float) -> float:
        """Return the session's beat at `time`, which is on `time.perf_counter`."""

    def set_beat(self, beat: float) -> None:
        """Ask that it be `beat` now. This never moves a peer."""

    def close(self) -> None:
        """Leave the session."""


JoinLink = Callable[[float], LinkSession]
"""Joins at a tempo, or raises `PerformError`."""


class LinkClock(ExternalClock):
    """A clock that polls a Link session. Our beat is the session's, less whole bars."""

    def __init__(
        self,
        timeline: BeatTimeline,
        tempos: Tempos,
        listener: ClockListener,
        session: LinkSession,
        now: float,
    ) -> None:
        super().__init__(timeline, tempos, listener)
        self._session = session
        self._behind = 0.0  # beats
        self._entry = 0.0  # the beat where we came in, or are waiting to
        self._playing = session.playing
        self._peers = 0
        self._next_poll = now
        self._discovery_ends = now + _DISCOVERY_SECONDS
        self._start_delay: float | None = None  # of a start that waits for the peers
        self._lead_in = 0

    def start(self, now: float, delay: float) -> None:
        """Come in at our place in the session's bar, once any peers have had time to appear."""
        session, beat = self._session, self.timeline.beat_at(now)
        if now < self._discovery_ends and not session.num_peers and not self.timeline.running:
            self._start_delay = delay
            return
        session.quantum = self.beats_per_bar
        if not session.num_peers and not self._has_led_in(beat, delay):
            self._start_delay, self._next_poll = delay, now + _POLL_SECONDS
            return
        self._start_delay, self._lead_in = None, 0
        session.playing = self._playing = True
        self._enter(beat, now + delay)

    def _has_led_in(self, beat: float, delay: float) -> bool:
        """Take one step in setting the tempo and the bar, and tell whether all are done.

        With no peers, these are ours to set. Link takes a moment over each change, and one made
        within it is lost. So each has a poll.
        """
        session = self._session
        self._lead_in += 1
        if self._lead_in == 1 and beat == 0:
            session.tempo = self.tempos.reach(beat)
        elif self._lead_in == 2:
            session.set_beat(beat - (delay + 3 * _POLL_SECONDS) * session.tempo / 60)
        return self._lead_in > 2

    def halt(self, now: float) -> None:
        """Give up a start that is waiting. The end of our piece does not stop the peers."""
        self._start_delay, self._lead_in = None, 0

    def take_over(self, now: float) -> None:
        """Give the session our tempo, and carry on in it."""
        self._session.tempo = self.timeline.map_at(now).tempo
        super().take_over(now)

    def set_tempo(self, bpm: float | None, now: float) -> None:
        """Set the tempo of the whole session. None is as written."""
        self._session.tempo = self.tempos.written if bpm is None else bpm
        self._next_poll = now

    def deadline(self) -> float:
        """Return the time of the next poll."""
        return self._next_poll

    def run(self, now: float) -> None:
        """Poll the session if it is time, and follow its start, stop, tempo and beat."""
        if now < self._next_poll:
            return
        self._next_poll = now + _POLL_SECONDS
        session, timeline = self._session, self.timeline
        session.quantum = self.beats_per_bar
        if session.num_peers != self._peers:
            self._peers = session.num_peers
            self.listener.notify(f"Link has {self._peers} peer{'' if self._peers == 1 else 's'}")
        if self._start_delay is not None:
            self.start(now, self._start_delay)
        elif session.playing != self._playing:
            self._playing = session.playing
            if self._playing:
                self.listener.follow("start", 0.0, now)
                self._enter(0.0, now - _POLL_SECONDS)  # the bar may have begun since we looked
            elif timeline.running:
                self.listener.follow("stop", timeline.beat_at(now), now)
        if not timeline.running:
            timeline.change_tempo(now, session.tempo)
            return
        beat = session.beat_at(now + self.ahead) - self._behind
        waiting = beat < self._entry and timeline.beat_at(now) <= self._entry
        if not waiting and abs(timeline.time_at(beat) - now) > _JUMP_SECONDS:
            self._enter(timeline.beat_at(now), now)  # another session took over: skip nothing
        else:
            self._run_from(max(beat, self._entry), now)

    def close(self) -> None:
        """Leave the session."""
        self._session.close()

    def _enter(self, beat: float, earliest: float) -> None:
        """Have `beat` fall at its place in the session's bar, as soon as may be."""
        bars = ceil((self._session.beat_at(earliest + self.ahead) - beat) / self.beats_per_bar)
        self._behind, self._entry = bars * self.beats_per_bar, beat
        self._run_from(beat, earliest)

    def _run_from(self, beat: float, about: float) -> None:
        tempo = self._session.tempo
        to_go = beat + self._behind - self._session.beat_at(about + self.ahead)
        self.timeline.run_from(about + to_go * 60 / tempo, beat, tempo)


class _NoLoop:
    """A stub for the asyncio loop that aalink wants. We poll, so it has nothing to call back."""

    def is_running(self) -> bool:
        return False

    def call_soon_threadsafe(self, *_: object) -> None:
        return None


def join_link(tempo: float) -> LinkSession:
    """Join the Link session on the local network, or raise `PerformError`."""
    try:
        from aalink import Link
    except ImportError as error:
        raise PerformError(
            "Ableton Link needs its extra: with Python 3.14 or earlier, "
            "in Perform's folder, pip install '.[link]'"
        ) from error

    class AalinkSession(Link):  # type: ignore[misc]
        def beat_at(self, time: float) -> float:
            # Link tells only the beat now, so use a reading that nothing interrupted.
            readings = [(perf_counter(), self.beat, perf_counter()) for _ in range(2)]
            before, beat, after = min(readings, key=lambda reading: reading[2] - reading[0])
            return float(beat + (time - (before + after) / 2) * self.tempo / 60)

        def set_beat(self, beat: float) -> None:
            self.request_beat(beat)  # unlike force_beat, it can never move a peer

        def close(self) -> None:
            self.enabled = False

    session = AalinkSession(tempo, _NoLoop())
    session.start_stop_sync_enabled = True
    session.enabled = True
    return session
