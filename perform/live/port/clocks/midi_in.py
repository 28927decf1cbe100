"""Following MIDI clock."""

from collections import deque
from math import floor, inf

from perform.live.port.clocks.internal import BeatLine, Follower, OutsideClock, Tempos
from perform.live.port.midi_bytes import (
    CONTINUE,
    PULSE,
    PULSES_PER_BEAT,
    PULSES_PER_SIXTEENTH,
    SONG_POSITION,
    START,
    STOP,
)
from perform.live.port.protocol import BeatMap, TransportMove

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


_LOST_SECONDS = 0.5


class MidiClock(OutsideClock):
    """The beat is the count of pulses, so it cannot slip. The filter only says when they fall."""

    def __init__(self, line: BeatLine, tempos: Tempos, follower: Follower) -> None:
        super().__init__(line, tempos, follower)
        self._filter = PulseFilter(tempos.written)
        self._leader_plays: bool | None = None  # None until it has said
        # The numbers of the next pulse, which part by whole bars after a pause of our own.
        self._leaders_pulse = 0
        self._our_pulse = 0
        self._knows_position = False
        self._joining = False
        self._was: tuple[BeatMap, float] | None = None  # to rejoin by, and until when it holds
        self._lost_at = inf

    def start(self, now: float, delay: float) -> None:
        self._joining = True
        if not self._leader_plays:
            self.follower.notify("waiting for the MIDI clock to start")

    def resume(self, now: float, delay: float) -> None:
        if self._leader_plays is None:  # some gear sends pulses and nothing else
            self._assume_playing(now)
        self.start(now, delay)

    def rejoin(self, was: BeatMap, now: float) -> None:
        if self._leader_plays is None:
            self._assume_playing(now)
            self._filter, self._was = PulseFilter(was.tempo), (was, now + _LOST_SECONDS)

    def halt(self, now: float) -> None:
        self._joining, self._lost_at = False, inf

    def take_over(self, now: float) -> None:
        self.follower.follow("stop", self.line.beat_at(now), now)
        self.start(now, 0.0)

    def hear(self, time: float, message: bytes) -> None:
        status = message[0]
        if status == PULSE:
            self._count_pulse(time)
        elif status == START:
            self._seek("start", 0, time)
            self._play()
        elif status == SONG_POSITION:
            self._seek("position", (message[1] | message[2] << 7) * PULSES_PER_SIXTEENTH, time)
        elif status == CONTINUE and not self.line.running:
            self.follower.follow("continue", self.line.beat_at(time), time)
            if not self._knows_position:
                self._assume_playing(time)
            self._play()
        elif status == STOP:
            self._leader_plays, self._was = False, None
            if self.line.running:
                self.follower.follow("stop", self._our_pulse / PULSES_PER_BEAT, time)
            self.halt(time)

    def deadline(self) -> float:
        return self._lost_at

    def run(self, now: float) -> None:
        if now >= self._lost_at:
            self._lost_at = inf
            self.follower.lose_clock(now)

    def _play(self) -> None:
        self._leader_plays = self._joining = True
        self._filter.lose_phase()

    def _seek(self, move: TransportMove, pulse: int, time: float) -> None:
        self._joining |= self.line.running
        self._leaders_pulse, self._lost_at = pulse, inf
        self._knows_position, self._was = True, None
        self.follower.follow(move, pulse / PULSES_PER_BEAT, time)

    def _count_pulse(self, time: float) -> None:
        pulses = self._filter
        pulses.add(time)
        if self._was:
            (was, holds_until), self._was = self._was, None
            if time < holds_until:
                self._leaders_pulse = round(was.beat_at(time) * PULSES_PER_BEAT)
                if self._joining:
                    self.line.stand(time, self._leaders_pulse / PULSES_PER_BEAT, was.tempo)
        if self._leader_plays and self._joining:
            self._our_pulse = self._pulse_at(time)
            bar = max(1, round(self.beats_per_bar * PULSES_PER_BEAT))
            joins = (self._leaders_pulse - self._our_pulse) % bar == 0
        else:
            joins = False
        if joins or self.line.running:
            beat = self._our_pulse / PULSES_PER_BEAT
            stalls_at = time + pulses.patience
            self.line.run_from(pulses.time - self.ahead, beat, pulses.tempo, stalls_at)
            self._our_pulse += 1
            self._joining, self._lost_at = False, time + _LOST_SECONDS
        else:
            self.line.change_tempo(time, pulses.tempo)
        self._leaders_pulse += bool(self._leader_plays)

    def _assume_playing(self, now: float) -> None:
        """Take it that the leader is playing, from where we stand."""
        self._leader_plays = self._knows_position = True
        self._leaders_pulse = self._pulse_at(now)

    def _pulse_at(self, time: float) -> int:
        return floor(self.line.beat_at(time) * PULSES_PER_BEAT + 1e-6)
