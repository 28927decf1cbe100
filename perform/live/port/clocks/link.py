"""Playing in an Ableton Link session."""

from collections.abc import Callable
from math import ceil
from typing import Protocol

from perform.live.port.clocks.internal import BeatLine, Follower, OutsideClock, Tempos

_POLL_SECONDS = 0.02
_MEETING_SECONDS = 0.7  # from joining until we trust that there are no peers
_JUMP_SECONDS = 0.04  # more than a change of tempo between two polls explains


class Session(Protocol):
    """A Link session. Its beats are our own count, in phase with the peers' within a bar."""

    tempo: float
    playing: bool
    quantum: float

    @property
    def num_peers(self) -> int: ...

    def beat_at(self, time: float) -> float: ...

    def set_beat(self, beat: float) -> None: ...

    def close(self) -> None: ...


JoinLink = Callable[[float], Session]
"""Joins at a tempo, or raises `PerformError`."""


class LinkClock(OutsideClock):
    """Our beat is the session's, less a whole number of bars."""

    def __init__(
        self, line: BeatLine, tempos: Tempos, follower: Follower, session: Session, now: float
    ) -> None:
        super().__init__(line, tempos, follower)
        self._session = session
        self._behind = 0.0  # beats
        self._entry = 0.0  # the beat where we came in, or are waiting to
        self._playing = session.playing
        self._peers = 0
        self._next_poll = now
        self._met_by = now + _MEETING_SECONDS
        self._start_delay: float | None = None  # of a start that waits for the peers
        self._lead_in = 0

    def start(self, now: float, delay: float) -> None:
        session, beat = self._session, self.line.beat_at(now)
        if now < self._met_by and not session.num_peers and not self.line.running:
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
        """With no peers, the tempo and the bar are ours to set.

        Link takes a moment over each change, and one made within it is lost. So each has a poll.
        """
        session = self._session
        self._lead_in += 1
        if self._lead_in == 1 and beat == 0:
            session.tempo = self.tempos.reach(beat)
        elif self._lead_in == 2:
            session.set_beat(beat - (delay + 3 * _POLL_SECONDS) * session.tempo / 60)
        return self._lead_in > 2

    def halt(self, now: float) -> None:
        """We stop alone: the end of our piece should not stop the band."""
        self._start_delay, self._lead_in = None, 0

    def take_over(self, now: float) -> None:
        self._session.tempo = self.line.map_at(now).tempo
        super().take_over(now)

    def set_tempo(self, bpm: float | None, now: float) -> None:
        self._session.tempo = self.tempos.written if bpm is None else bpm
        self._next_poll = now

    def deadline(self) -> float:
        return self._next_poll

    def run(self, now: float) -> None:
        if now < self._next_poll:
            return
        self._next_poll = now + _POLL_SECONDS
        session, line = self._session, self.line
        session.quantum = self.beats_per_bar
        if session.num_peers != self._peers:
            self._peers = session.num_peers
            self.follower.notify(f"Link has {self._peers} peer{'s' * (self._peers != 1)}")
        if self._start_delay is not None:
            self.start(now, self._start_delay)
        elif session.playing != self._playing:
            self._playing = session.playing
            if self._playing:
                self.follower.follow("start", 0.0, now)
                self._enter(0.0, now - _POLL_SECONDS)  # the bar may have begun since we looked
            elif line.running:
                self.follower.follow("stop", line.beat_at(now), now)
        if not line.running:
            line.change_tempo(now, session.tempo)
            return
        beat = session.beat_at(now + self.ahead) - self._behind
        waiting = beat < self._entry and line.beat_at(now) <= self._entry
        if not waiting and abs(line.time_at(beat) - now) > _JUMP_SECONDS:
            self._enter(line.beat_at(now), now)  # we met another session: wait, and skip nothing
        else:
            self._run_from(max(beat, self._entry), now)

    def close(self) -> None:
        self._session.close()

    def _enter(self, beat: float, earliest: float) -> None:
        """Have `beat` fall at its place in the session's bar, as soon as may be."""
        bars = ceil((self._session.beat_at(earliest + self.ahead) - beat) / self.beats_per_bar)
        self._behind, self._entry = bars * self.beats_per_bar, beat
        self._run_from(beat, earliest)

    def _run_from(self, beat: float, about: float) -> None:
        tempo = self._session.tempo
        to_go = beat + self._behind - self._session.beat_at(about + self.ahead)
        self.line.run_from(about + to_go * 60 / tempo, beat, tempo)
