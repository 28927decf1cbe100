"""Start, pause, stop and end, by the performer or by an outside clock."""

from collections.abc import Callable
from math import inf

from perform.errors import PerformError
from perform.live.port import protocol
from perform.live.port.clocks.internal import BeatLine, Clock, Tempos
from perform.live.port.clocks.link import JoinLink, LinkClock
from perform.live.port.clocks.midi_in import MidiClock
from perform.live.port.clocks.midi_out import ClockSender
from perform.live.port.held_notes import HeldNotes
from perform.live.port.routing import Router


class Transport:
    def __init__(
        self,
        line: BeatLine,
        ensemble: Router,
        report: Callable[[protocol.PortReport], None],
        join_link: JoinLink,
    ) -> None:
        self.clock = Clock(line, Tempos())
        self.epoch = 0
        self.problems: dict[str, str] = {}
        self._line, self._ensemble, self._report = line, ensemble, report
        self._join_link = join_link
        self._source: protocol.ClockSource = "internal"
        self._senders: dict[HeldNotes, ClockSender] = {}
        self._cued: float | None = 0.0  # the beat from which the queue is whole and unplayed
        self._told: protocol.BeatMap | None = None

    def choose_clock(self, wiring: protocol.Wiring, now: float) -> None:
        self.problems = {}
        clock = self.clock
        if wiring.clock_source != self._source:
            self._source, clock = "internal", Clock(self._line, clock.tempos)
            try:
                if wiring.clock_source == "midi":
                    clock = MidiClock(self._line, clock.tempos, self)
                elif wiring.clock_source == "link":
                    session = self._join_link(clock.tempos.written)
                    clock = LinkClock(self._line, clock.tempos, self, session, now)
                self._source = wiring.clock_source
            except PerformError as error:
                self.problems["link"] = str(error)
        clock.beats_per_bar = wiring.beats_per_bar
        if clock is not self.clock:
            self.clock.close()
            self.clock = clock
            if self._line.running:
                clock.take_over(now)

    def send_clock_to(self, latencies: dict[HeldNotes, float], now: float) -> None:
        for outlet in self._senders.keys() - latencies.keys():
            self._senders.pop(outlet).stop(now, jump=True)
        for outlet, latency in latencies.items():
            sender = self._senders.setdefault(outlet, ClockSender(outlet, self._line))
            sender.latency, sender.beats_per_bar = latency, self.clock.beats_per_bar

    def obey(self, order: protocol.TransportOrder, now: float) -> None:
        match order:
            case protocol.Start(beat, was):
                self._stand(beat, now, jump=True)
                self._cued = beat
                if was and was.running:
                    self.clock.rejoin(was, now)
                self.clock.start(now, self._start_delay(now))
            case protocol.Resume() if not self._line.running:
                self.clock.resume(now, self._start_delay(now))
            case protocol.Pause():
                self._stand(self._line.beat_at(now), now, jump=False)
                self.clock.halt(now)
            case protocol.Stop(beat):
                self._rewind(beat, now)
                self.clock.halt(now)
            case protocol.SetTempo(bpm) if bpm is None or 0 < bpm < inf:
                self.clock.set_tempo(bpm, now)
            case protocol.Nudge(seconds):
                self.clock.nudge(seconds)
            case protocol.End(beat):
                self._ensemble.end_at(beat)

    def follow(self, move: protocol.TransportMove, beat: float, now: float) -> None:
        if move in ("start", "position") and (beat != self._cued or self._line.running):
            self._rewind(beat, now)
            self.epoch += 1
        elif move == "stop":
            self._stand(beat, now, jump=False)
        self._tell_map(now)
        self._report(protocol.Moved(move, beat, self.epoch))

    def lose_clock(self, now: float) -> None:
        self._ensemble.cut(now)
        self._ensemble.review_at(self._line.beat_at(now) + 1)  # pedals return with the pulses
        self.notify("the MIDI clock has gone quiet")

    def notify(self, text: str) -> None:
        self._report(protocol.Notice(text))

    def lead(self) -> float:
        return max([self._ensemble.lead(), *(s.lead() for s in self._senders.values())])

    def next_send(self, now: float) -> float:
        """Return when something is next to be sent to a port."""
        end = self._ensemble.mutes.end
        return min(
            [self._ensemble.deadline(), *(s.deadline(now, end) for s in self._senders.values())]
        )

    def deadline(self, now: float) -> float:
        return min(
            self.next_send(now), self.clock.deadline(), self._line.next_change(now), self._finish()
        )

    def run(self, now: float) -> None:
        self.clock.run(now)
        if self._line.running:
            self._cued = None
        end = self._ensemble.mutes.end
        for sender in self._senders.values():
            sender.run(now, end)
        self._ensemble.run(now)
        if self._finish() <= now:
            self.obey(protocol.Stop(end), now)
            self._tell_map(now)
            self._report(protocol.Finished(end))
        self._tell_map(now)

    def _start_delay(self, now: float) -> float:
        delay = self.lead() + protocol.START_SECONDS
        sender = next(iter(self._senders.values()), None)
        return delay + (sender.wait_to_start(now, now + delay) if sender else 0.0)

    def _finish(self) -> float:
        return self._line.wake_for(self._ensemble.mutes.end, self._ensemble.lag())

    def _stand(self, beat: float, now: float, *, jump: bool) -> None:
        self._ensemble.cut(now)
        self._ensemble.review_at(beat)
        self.clock.tempos.reach(self._line.beat_at(now))
        self._line.stand(now, beat, self._line.map_at(now).tempo)
        for sender in self._senders.values():
            sender.stop(now, jump=jump)

    def _rewind(self, beat: float, now: float) -> None:
        self._ensemble.clear(now)
        self._stand(beat, now, jump=True)
        self.clock.tempos.cancel(-inf)
        self._cued = beat

    def _tell_map(self, now: float) -> None:
        told, current = self._told, self._line.map_at(now)
        if told is current:
            return
        if told is not None and told.running == current.running:
            tolerance, then = self.clock.tolerance, max(now, told.time, current.time)
            strayed = abs(told.beat_at(then) - current.beat_at(then)) * 60 / current.tempo
            if strayed < tolerance and abs(told.tempo / current.tempo - 1) < 2 * tolerance:
                return
        self._told = current
        self._report(current)
