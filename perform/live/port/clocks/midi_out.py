"""Sending MIDI clock to one port."""

from math import ceil, floor, inf

from perform.live.port.clocks.internal import BeatLine
from perform.live.port.held_notes import HeldNotes
from perform.live.port.midi_bytes import (
    CONTINUE,
    PULSE,
    PULSES_PER_BEAT,
    PULSES_PER_SIXTEENTH,
    SONG_POSITION,
    START,
    STOP,
)

_WARNING_SECONDS = 0.002  # MIDI gives a receiver at least a millisecond between Start and a pulse
_POSITIONS = 1 << 14
_STALL_SECONDS = 0.05  # idle pulses later than this are not made up for


class ClockSender:
    """Counted pulses while the line runs, after a Start, or a Continue with the position.

    Before and between, idle pulses go on, so that the receiver knows the tempo when it starts.
    """

    def __init__(self, outlet: HeldNotes, line: BeatLine) -> None:
        self.latency = 0.0
        self.beats_per_bar = 4.0
        self._outlet, self._line = outlet, line
        self._pulse: int | None = None  # the next to send; None until the receiver knows where
        self._cue: list[bytes] = []
        self._playing = False
        self._ended_at: float | None = None  # the end that we have reached ahead of the line
        self._last = -inf  # the time of the last pulse of either kind, without the latency

    def lead(self) -> float:
        return self._outlet.lead - self.latency + _WARNING_SECONDS

    def stop(self, now: float, *, jump: bool) -> None:
        """Stop the receiver. After a `jump`, it will be told its new position."""
        if self._playing and not self._cue:
            self._outlet.post(self, bytes((STOP,)), now)
        if jump or self._cue:
            self._pulse = None
        self._playing, self._cue, self._ended_at = False, [], None

    def wait_to_start(self, now: float, earliest: float) -> float:
        """Return how long after `earliest` the line should run, to keep our pulses even."""
        if self._last == -inf:
            return 0.0
        period = self._period(now)
        to_first_pulse = -self._line.beat_at(now) * PULSES_PER_BEAT % 1 * period
        return (self._last - earliest - to_first_pulse) % period

    def deadline(self, now: float, end: float) -> float:
        if self._playing and not self._cue:
            return self._counted_deadline(end)
        return min(
            self._next_idle(now) + self.latency - self._outlet.lead, self._counted_deadline(end)
        )

    def _counted_deadline(self, end: float) -> float:
        if self._pulse is None or not self._playing:
            return inf
        if self._cue and self._pulse / PULSES_PER_BEAT >= end:
            return inf
        offset = -self.lead() if self._cue else self.latency - self._outlet.lead
        return self._line.wake_for(self._pulse / PULSES_PER_BEAT, offset)

    def run(self, now: float, end: float) -> None:
        if self._line.running and not self._playing and self._ended_at != end:
            self._begin(now)
        if self._cue or not self._playing:
            self._run_idle(now)
        while self._pulse is not None and self._counted_deadline(end) <= now:
            time = self._line.time_at(self._pulse / PULSES_PER_BEAT)
            due = time + self.latency
            if self._cue:
                for message in self._cue:
                    self._outlet.post(self, message, due - _WARNING_SECONDS)
                self._cue = []
            elif self._pulse / PULSES_PER_BEAT >= end:
                self.stop(due, jump=True)
                self._ended_at = end
                self._run_idle(now)
            else:
                self._outlet.post(self, bytes((PULSE,)), due)
                self._pulse, self._last = self._pulse + 1, time

    def _run_idle(self, now: float) -> None:
        reached, period = now + self._outlet.lead - self.latency, self._period(now)
        if self._last + period < reached - _STALL_SECONDS:
            self._last = reached - period / 2
        while (time := self._next_idle(now)) + self.latency - self._outlet.lead <= now:
            self._outlet.post(self, bytes((PULSE,)), time + self.latency)
            self._last = time

    def _next_idle(self, now: float) -> float:
        period = self._period(now)
        if self._pulse is None or not self._cue or self._last == -inf:
            return self._last + period
        # Those that lead up to a counted pulse fall in step with it.
        first = self._line.time_at(self._pulse / PULSES_PER_BEAT)
        before = floor((first - self._last) / period - 0.5)
        return first - before * period if before > 0 else inf

    def _period(self, now: float) -> float:
        return 60 / PULSES_PER_BEAT / self._line.map_at(now).tempo

    def _begin(self, now: float) -> None:
        self._playing, self._cue = True, [bytes((CONTINUE,))]
        if self._pulse is not None:
            return
        # A position names only sixteenths. One that an outside clock has just passed will do.
        beat = max(self._line.beat_at(now - 0.03), 0.0)
        sixteenth = ceil(beat * 4 - 1e-6)
        self._pulse = sixteenth * PULSES_PER_SIXTEENTH
        if sixteenth == 0:
            self._cue = [bytes((START,))]
            return
        bar = max(1, round(self.beats_per_bar * 4))
        wrap = _POSITIONS - _POSITIONS % bar or _POSITIONS  # the count runs out, so on a barline
        position = sixteenth % wrap
        self._cue.insert(0, bytes((SONG_POSITION, position & 127, position >> 7)))
