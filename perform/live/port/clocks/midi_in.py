"""Follows the MIDI clock of another device, which is called the leader."""

from collections import deque
from math import floor, inf

from perform.live.port import midi_bytes
from perform.live.port.beat_timeline import BeatTimeline
from perform.live.port.clocks.internal import ClockListener, ExternalClock, Tempos
from perform.live.port.midi_bytes import PULSES_PER_BEAT, PULSES_PER_SIXTEENTH
from perform.live.port.protocol import BeatMap, TransportMove

_FITTED_PULSES = 48
_SHORTEST, _LONGEST = (60 / PULSES_PER_BEAT / tempo for tempo in (600, 10))  # periods
_LOST_SECONDS = 0.5  # of no pulse, after which what sounds is released


class PulseFilter:
    """An estimate of when pulses fall, which smooths their jitter.

    It is a running line fit (an alpha-beta filter) that starts over when the tempo steps.
    """

    def __init__(self, tempo: float) -> None:
        self.time = 0.0  # when the last pulse should have come
        self.period = 60 / PULSES_PER_BEAT / tempo
        self._stamps: deque[float] = deque(maxlen=3)
        self._fitted = 0
        self._jitter = 0.0
        self._outlier_side = 0  # the side on which the last pulse was out of bounds, if it was
        self._after_gap = False

    @property
    def tempo(self) -> float:
        """The estimated tempo, in beats a minute."""
        return 60 / PULSES_PER_BEAT / self.period

    @property
    def timeout(self) -> float:
        """How long after one pulse the next is not late but missing."""
        return self.period + max(1.5 * self.period, 0.03)

    def lose_phase(self) -> None:
        """Keep the tempo, but take the next pulse as it comes."""
        self._stamps.clear()

    def add(self, stamp: float) -> None:
        """Update the estimate with a pulse that came at the time `stamp`."""
        stamps = self._stamps
        interval = stamp - stamps[-1] if stamps else 0.0
        error = stamp - self.time - self.period
        gap = interval > self.timeout
        backlog = interval < _SHORTEST and error < -self.period / 2
        if gap and self._after_gap and interval <= _LONGEST:
            self.period, self._fitted = interval, 2  # not gaps, then, but a much slower tempo
        self._after_gap = gap
        if gap or backlog or not stamps:
            stamps.clear()
            stamps.append(stamp)
            self.time, self._fitted, self._outlier_side = stamp, max(self._fitted, 1), 0
            return
        stamps.append(stamp)
        bound = 0.0005 + 2 * self._jitter
        side = (error > bound) - (error < -bound)
        if side and side == self._outlier_side:
            self.time, self.period = stamp, (stamp - stamps[0]) / (len(stamps) - 1)
            self._fitted, side = len(stamps), 0
        else:  # the gains of a least-squares line through the last n pulses
            n = self._fitted = min(self._fitted + 1, _FITTED_PULSES)
            self.time += self.period + error * (4 * n - 2) / (n * (n + 1))
            self.period += error * 6 / (n * (n + 1))
        self.period = min(max(self.period, _SHORTEST), _LONGEST)
        self._outlier_side = side
        if len(stamps) == 3:
            jitter = abs(stamps[2] - 2 * stamps[1] + stamps[0])
            self._jitter += (jitter - self._jitter) / 24


class MidiClock(ExternalClock):
    """A clock that counts incoming pulses, so it cannot slip. The filter says when they fall."""

    def __init__(self, timeline: BeatTimeline, tempos: Tempos, listener: ClockListener) -> None:
        super().__init__(timeline, tempos, listener)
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
        """Come in on the next pulse at our place in the bar, once the leader plays."""
        self._joining = True
        if not self._leader_plays:
            self.listener.notify("waiting for the MIDI clock to start")

    def resume(self, now: float, delay: float) -> None:
        """Come in again after a pause, even if the leader has never sent a Start."""
        if self._leader_plays is None:  # some gear sends pulses and nothing else
            self._assume_playing(now)
        self.start(now, delay)

    def rejoin(self, was: BeatMap, now: float) -> None:
        """Assume that the leader still plays, and take the next pulse's beat from `was`."""
        if self._leader_plays is None:
            self._assume_playing(now)
            self._filter, self._was = PulseFilter(was.tempo), (was, now + _LOST_SECONDS)

    def halt(self, now: float) -> None:
        """Stop waiting to come in, and stop watching for missing pulses."""
        self._joining, self._lost_at = False, inf

    def take_over(self, now: float) -> None:
        """Stop, and wait for the leader."""
        self.listener.follow("stop", self.timeline.beat_at(now), now)
        self.start(now, 0.0)

    def receive(self, time: float, message: bytes) -> None:
        """Follow a pulse, Start, Continue, Stop or Song Position."""
        status = message[0]
        if status == midi_bytes.PULSE:
            self._count_pulse(time)
        elif status == midi_bytes.START:
            self._seek("start", 0, time)
            self._play()
        elif status == midi_bytes.SONG_POSITION:
            self._seek("position", (message[1] | message[2] << 7) * PULSES_PER_SIXTEENTH, time)
        elif status == midi_bytes.CONTINUE and not self.timeline.running:
            self.listener.follow("continue", self.timeline.beat_at(time), time)
            if not self._knows_position:
                self._assume_playing(time)
            self._play()
        elif status == midi_bytes.STOP:
            self._leader_plays, self._was = False, None
            if self.timeline.running:
                self.listener.follow("stop", self._our_pulse / PULSES_PER_BEAT, time)
            self.halt(time)

    def deadline(self) -> float:
        """Return when the leader counts as lost, if no pulse comes first."""
        return self._lost_at

    def run(self, now: float) -> None:
        """Tell the listener if the leader is lost."""
        if now >= self._lost_at:
            self._lost_at = inf
            self.listener.lose_clock(now)

    def _play(self) -> None:
        self._leader_plays = self._joining = True
        self._filter.lose_phase()

    def _seek(self, move: TransportMove, pulse: int, time: float) -> None:
        self._joining |= self.timeline.running
        self._leaders_pulse, self._lost_at = pulse, inf
        self._knows_position, self._was = True, None
        self.listener.follow(move, pulse / PULSES_PER_BEAT, time)

    def _count_pulse(self, time: float) -> None:
        pulses = self._filter
        pulses.add(time)
        if self._was:
            (was, holds_until), self._was = self._was, None
            if time < holds_until:
                self._leaders_pulse = round(was.beat_at(time) * PULSES_PER_BEAT)
                if self._joining:
                    self.timeline.stop_at(time, self._leaders_pulse / PULSES_PER_BEAT, was.tempo)
        if self._leader_plays and self._joining:
            self._our_pulse = self._pulse_at(time)
            bar = max(1, round(self.beats_per_bar * PULSES_PER_BEAT))
            joins = (self._leaders_pulse - self._our_pulse) % bar == 0
        else:
            joins = False
        if joins or self.timeline.running:
            beat = self._our_pulse / PULSES_PER_BEAT
            stalls_at = time + pulses.timeout
            self.timeline.run_from(pulses.time - self.ahead, beat, pulses.tempo, stalls_at)
            self._our_pulse += 1
            self._joining, self._lost_at = False, time + _LOST_SECONDS
        else:
            self.timeline.change_tempo(time, pulses.tempo)
        self._leaders_pulse += bool(self._leader_plays)

    def _assume_playing(self, now: float) -> None:
        """Take it that the leader is playing, from where we stand."""
        self._leader_plays = self._knows_position = True
        self._leaders_pulse = self._pulse_at(now)

    def _pulse_at(self, time: float) -> int:
        return floor(self.timeline.beat_at(time) * PULSES_PER_BEAT + 1e-6)
