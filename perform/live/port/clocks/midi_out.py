"""Sends MIDI clock to one port."""

from math import ceil, floor, inf

from perform.live.port import midi_bytes
from perform.live.port.beat_timeline import BeatTimeline
from perform.live.port.held_notes import HeldNotes
from perform.live.port.midi_bytes import PULSES_PER_BEAT, PULSES_PER_SIXTEENTH

_WARNING_SECONDS = 0.002  # MIDI gives a receiver at least a millisecond between Start and a pulse
_POSITIONS = 1 << 14  # a Song Position has 14 bits
_STALL_SECONDS = 0.05  # idle pulses later than this are not made up for


class ClockSender:
    """The sender of pulses, Start, Stop, Continue and Song Position to one output.

    Pulses are counted while the timeline runs. Before and between, idle pulses go on, so that the
    receiver knows the tempo when it starts.
    """

    def __init__(self, held: HeldNotes, timeline: BeatTimeline) -> None:
        self.latency = 0.0
        self.beats_per_bar = 4.0
        self._held, self._timeline = held, timeline
        self._pulse: int | None = None  # the next to send; None until the receiver knows where
        self._start_messages: list[bytes] = []
        self._playing = False
        self._ended_at: float | None = None  # the end that we have reached ahead of the timeline
        self._last = -inf  # the time of the last pulse of either kind, without the latency

    def lead(self) -> float:
        """Return how many seconds before the first beat its Start must be handed over."""
        return self._held.lead - self.latency + _WARNING_SECONDS

    def stop(self, now: float, *, jump: bool) -> None:
        """Stop the receiver. After a `jump`, it will be told its new position."""
        if self._playing and not self._start_messages:
            self._held.post(self, bytes((midi_bytes.STOP,)), now)
        if jump or self._start_messages:
            self._pulse = None
        self._playing, self._start_messages, self._ended_at = False, [], None

    def wait_to_start(self, now: float, earliest: float) -> float:
        """Return how long after `earliest` the beat should start, to keep our pulses even."""
        if self._last == -inf:
            return 0.0
        period = self._period(now)
        to_first_pulse = -self._timeline.beat_at(now) * PULSES_PER_BEAT % 1 * period
        return (self._last - earliest - to_first_pulse) % period

    def deadline(self, now: float, end: float) -> float:
        """Return when the next message must be sent, if the music ends at the beat `end`."""
        if self._playing and not self._start_messages:
            return self._counted_deadline(end)
        return min(
            self._next_idle(now) + self.latency - self._held.lead, self._counted_deadline(end)
        )

    def _counted_deadline(self, end: float) -> float:
        if self._pulse is None or not self._playing:
            return inf
        if self._start_messages and self._pulse / PULSES_PER_BEAT >= end:
            return inf
        offset = -self.lead() if self._start_messages else self.latency - self._held.lead
        return self._timeline.wake_time(self._pulse / PULSES_PER_BEAT, offset)

    def run(self, now: float, end: float) -> None:
        """Post the messages that are due, and a Stop on reaching the beat `end`."""
        if self._timeline.running and not self._playing and self._ended_at != end:
            self._begin(now)
        if self._start_messages or not self._playing:
            self._run_idle(now)
        while self._pulse is not None and self._counted_deadline(end) <= now:
            time = self._timeline.time_at(self._pulse / PULSES_PER_BEAT)
            due = time + self.latency
            if self._start_messages:
                for message in self._start_messages:
                    self._held.post(self, message, due - _WARNING_SECONDS)
                self._start_messages = []
            elif self._pulse / PULSES_PER_BEAT >= end:
                self.stop(due, jump=True)
                self._ended_at = end
                self._run_idle(now)
            else:
                self._held.post(self, bytes((midi_bytes.PULSE,)), due)
                self._pulse, self._last = self._pulse + 1, time

    def _run_idle(self, now: float) -> None:
        reached, period = now + self._held.lead - self.latency, self._period(now)
        if self._last + period < reached - _STALL_SECONDS:
            self._last = reached - period / 2
        while (time := self._next_idle(now)) + self.latency - self._held.lead <= now:
            self._held.post(self, bytes((midi_bytes.PULSE,)), time + self.latency)
            self._last = time

    def _next_idle(self, now: float) -> float:
        period = self._period(now)
        if self._pulse is None or not self._start_messages or self._last == -inf:
            return self._last + period
        # Those that lead up to a counted pulse fall in step with it.
        first = self._timeline.time_at(self._pulse / PULSES_PER_BEAT)
        before = floor((first - self._last) / period - 0.5)
        return first - before * period if before > 0 else inf

    def _period(self, now: float) -> float:
        return 60 / PULSES_PER_BEAT / self._timeline.map_at(now).tempo

    def _begin(self, now: float) -> None:
        self._playing, self._start_messages = True, [bytes((midi_bytes.CONTINUE,))]
        if self._pulse is not None:
            return
        # A position names only sixteenths. One that an external clock has just passed will do.
        beat = max(self._timeline.beat_at(now - 0.03), 0.0)
        sixteenth = ceil(beat * 4 - 1e-6)
        self._pulse = sixteenth * PULSES_PER_SIXTEENTH
        if sixteenth == 0:
            self._start_messages = [bytes((midi_bytes.START,))]
            return
        bar = max(1, round(self.beats_per_bar * 4))
        wrap = _POSITIONS - _POSITIONS % bar or _POSITIONS  # the count runs out, so on a barline
        high, low = divmod(sixteenth % wrap, 128)
        self._start_messages.insert(0, bytes((midi_bytes.SONG_POSITION, low, high)))
