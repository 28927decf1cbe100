"""Starts, pauses, stops and ends the beat, for the performer or for an external clock."""

from collections.abc import Callable
from math import inf

from perform.errors import PerformError
from perform.live.port import protocol
from perform.live.port.beat_timeline import BeatTimeline
from perform.live.port.clocks.internal import BeatClock, Tempos
from perform.live.port.clocks.link import JoinLink, LinkClock
from perform.live.port.clocks.midi_in import MidiClock
from perform.live.port.clocks.midi_out import ClockSender
from perform.live.port.held_notes import HeldNotes
from perform.live.port.routing import Router


class PortTransport:
    """The play and stop state, the clock that drives the beat, and the senders of MIDI clock."""

    def __init__(
        self,
        timeline: BeatTimeline,
        router: Router,
        report: Callable[[protocol.PortReport], None],
        join_link: JoinLink,
    ) -> None:
        self.clock = BeatClock(timeline, Tempos())
        self.epoch = 0  # how often an external clock has jumped; see `protocol.Moved`
        self.problems: dict[str, str] = {}
        self._timeline, self._router, self._report = timeline, router, report
        self._join_link = join_link
        self._source = "internal"
        self._senders: dict[HeldNotes, ClockSender] = {}
        self._ready_from: float | None = 0.0  # the beat from which the queue is whole and unplayed
        self._reported_map: protocol.BeatMap | None = None
        self._starts_on_note = False

    def choose_clock(self, wiring: protocol.Wiring, now: float) -> None:
        """Change to the clock that `wiring` names. If Link cannot be had, use our own."""
        self.problems = {}
        clock = self.clock
        if wiring.clock_source != self._source:
            self._source, clock = "internal", BeatClock(self._timeline, clock.tempos)
            try:
                if wiring.clock_source == "midi":
                    clock = MidiClock(self._timeline, clock.tempos, self)
                elif wiring.clock_source == "link":
                    session = self._join_link(clock.tempos.written)
                    clock = LinkClock(self._timeline, clock.tempos, self, session, now)
                self._source = wiring.clock_source
            except PerformError as error:
                self.problems["link"] = str(error)
        clock.beats_per_bar = wiring.beats_per_bar
        if clock is not self.clock:
            self.clock.close()
            self.clock = clock
            if self._timeline.running:
                clock.take_over(now)

    def send_clock_to(self, latencies: dict[HeldNotes, float], now: float) -> None:
        """Send MIDI clock to just these outputs, each with its latency in seconds."""
        for held in self._senders.keys() - latencies.keys():
            self._senders.pop(held).stop(now, jump=True)
        for held, latency in latencies.items():
            sender = self._senders.setdefault(held, ClockSender(held, self._timeline))
            sender.latency, sender.beats_per_bar = latency, self.clock.beats_per_bar

    def obey(self, order: protocol.TransportOrder, now: float) -> None:
        """Carry out an order to start, stop or change the tempo."""
        match order:
            case protocol.Start(beat, was):
                self._stop_at(beat, now, jump=True)
                self._ready_from = beat
                if was and was.running:
                    self.clock.rejoin(was, now)
                self.clock.start(now, self._start_delay(now))
            case protocol.StartOnNote(is_on):
                self._starts_on_note = is_on
            case protocol.Resume() if not self._timeline.running:
                self.clock.resume(now, self._start_delay(now))
            case protocol.Pause():
                self._stop_at(self._timeline.beat_at(now), now, jump=False)
                self.clock.halt(now)
            case protocol.Stop(beat):
                self._rewind(beat, now)
                self.clock.halt(now)
            case protocol.SetTempo(bpm) if bpm is None or 0 < bpm < inf:
                self.clock.set_tempo(bpm, now)
            case protocol.SetPace(pace) if 0 < pace < inf:
                self.clock.tempos.pace = pace
                self.clock.retime(now + self.lead() if self._timeline.running else now)
            case protocol.Nudge(seconds):
                self.clock.nudge(seconds)
            case protocol.End(beat):
                self._router.end_at(beat)

    def hear_note(self, time: float, now: float) -> None:
        """Start, if we wait for a note. The player's came at `time`, so ours are due at once."""
        if self._starts_on_note and not self._timeline.running:
            self._starts_on_note = False
            self.clock.start(now, time - now)
            self._report_map(now)

    def follow(self, move: protocol.TransportMove, beat: float, now: float) -> None:
        """Make an external clock's move, and report it. A jump empties the queues."""
        if move in ("start", "position") and (beat != self._ready_from or self._timeline.running):
            self._rewind(beat, now)
            self.epoch += 1
        elif move == "stop":
            self._stop_at(beat, now, jump=False)
        self._report_map(now)
        self._report(protocol.Moved(move, beat, self.epoch))

    def lose_clock(self, now: float) -> None:
        """Release what sounds, since the MIDI clock has stopped coming."""
        self._router.cut(now)
        self._router.check_mutes_at(self._timeline.beat_at(now) + 1)  # to restore the pedals
        self.notify("the MIDI clock has gone quiet")

    def notify(self, text: str) -> None:
        """Report a message for the user."""
        self._report(protocol.Notice(text))

    def lead(self) -> float:
        """Return how many seconds before its beat the earliest note or pulse is sent."""
        return max([self._router.lead(), *(s.lead() for s in self._senders.values())])

    def next_send(self, now: float) -> float:
        """Return when something is next to be sent to a port."""
        end = self._router.mutes.end
        return min(
            [self._router.deadline(), *(s.deadline(now, end) for s in self._senders.values())]
        )

    def deadline(self, now: float) -> float:
        """Return when `run` is next needed."""
        tempo_change = self._timeline.next_change(now)
        return min(self.next_send(now), self.clock.deadline(), tempo_change, self._finish_time())

    def run(self, now: float) -> None:
        """Advance the clock, post the pulses and notes that are due, and stop at the end."""
        self.clock.run(now)
        if self._timeline.running:
            self._ready_from = None
        end = self._router.mutes.end
        for sender in self._senders.values():
            sender.run(now, end)
        self._router.run(now)
        if self._finish_time() <= now:
            self.obey(protocol.Stop(end), now)
            self._report_map(now)
            self._report(protocol.Finished(end))
        self._report_map(now)

    def _start_delay(self, now: float) -> float:
        delay = self.lead() + protocol.START_SECONDS
        sender = next(iter(self._senders.values()), None)
        return delay + (sender.wait_to_start(now, now + delay) if sender else 0.0)

    def _finish_time(self) -> float:
        return self._timeline.wake_time(self._router.mutes.end, self._router.lag())

    def _stop_at(self, beat: float, now: float, *, jump: bool) -> None:
        self._starts_on_note = False
        self._router.cut(now)
        self._router.check_mutes_at(beat)
        self.clock.tempos.reach(self._timeline.beat_at(now))
        self._timeline.stop_at(now, beat, self._timeline.map_at(now).tempo)
        for sender in self._senders.values():
            sender.stop(now, jump=jump)

    def _rewind(self, beat: float, now: float) -> None:
        self._router.clear(now)
        self._stop_at(beat, now, jump=True)
        self.clock.tempos.cancel(-inf)
        self._ready_from = beat

    def _report_map(self, now: float) -> None:
        """Report the beat map, unless the one last reported is still close enough."""
        reported, current = self._reported_map, self._timeline.map_at(now)
        if reported is current:
            return
        if reported is not None and reported.running == current.running:
            tolerance, then = self.clock.tolerance, max(now, reported.time, current.time)
            error = abs(reported.beat_at(then) - current.beat_at(then)) * 60 / current.tempo
            if error < tolerance and abs(reported.tempo / current.tempo - 1) < 2 * tolerance:
                return
        self._reported_map = current
        self._report(current)
