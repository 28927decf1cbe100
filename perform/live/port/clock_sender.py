"""Sending MIDI clock to one port."""

from math import ceil, inf

from perform.live.port.beat_line import BeatLine
from perform.live.port.messages import (
    CONTINUE,
    PULSE,
    PULSES_PER_BEAT,
    PULSES_PER_SIXTEENTH,
    SONG_POSITION,
    START,
    STOP,
)
from perform.live.port.outlet import Outlet

_WARNING_SECONDS = 0.002  # MIDI gives a receiver at least a millisecond between Start and a pulse
_POSITIONS = 1 << 14


class ClockSender:
    """Pulses while the line runs, after a Start, or a Continue with the position if need be."""

    def __init__(self, outlet: Outlet, line: BeatLine) -> None:
        self.latency = 0.0
        self.beats_per_bar = 4.0
        self._outlet, self._line = outlet, line
        self._pulse: int | None = None  # the next to send; None until the receiver knows where
        self._cue: list[bytes] = []
        self._playing = False

    def lead(self) -> float:
        return self._outlet.lead - self.latency + _WARNING_SECONDS

    def stop(self, now: float, *, jump: bool) -> None:
        """Stop the receiver. After a `jump`, it will be told its new position."""
        if self._playing and not self._cue:
            self._outlet.post(self, bytes((STOP,)), now)
        if jump or self._cue:
            self._pulse = None
        self._playing, self._cue = False, []

    def deadline(self, end: float) -> float:
        if self._pulse is None or not self._playing or self._pulse / PULSES_PER_BEAT >= end:
            return inf
        offset = -self.lead() if self._cue else self.latency - self._outlet.lead
        return self._line.wake_for(self._pulse / PULSES_PER_BEAT, offset)

    def run(self, now: float, end: float) -> None:
        if self._line.running and not self._playing:
            self._begin(now)
        while self._pulse is not None and self.deadline(end) <= now:
            due = self._line.time_at(self._pulse / PULSES_PER_BEAT) + self.latency
            if self._cue:
                for message in self._cue:
                    self._outlet.post(self, message, due - _WARNING_SECONDS)
                self._cue = []
            else:
                self._outlet.post(self, bytes((PULSE,)), due)
                self._pulse += 1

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
