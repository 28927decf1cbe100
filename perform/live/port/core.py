"""All that the port process does, with time and ports injected."""

from math import inf

from perform.live.port import protocol
from perform.live.port.backends.base import Output
from perform.live.port.clocks.internal import BeatLine
from perform.live.port.clocks.link import JoinLink
from perform.live.port.clocks.link_session import join_link
from perform.live.port.connections import (
    Arrival,
    Connections,
    LeadChanged,
    PortConnections,
    Surveyed,
    clock_input,
)
from perform.live.port.feedback import Feedback
from perform.live.port.held_notes import HeldNotes
from perform.live.port.input import InputState
from perform.live.port.midi_bytes import SYSTEM, is_whole
from perform.live.port.routing import Router
from perform.live.port.transport import Transport

SCAN_SECONDS = 0.5
_LULL_SECONDS = 0.01  # a scan can hold the interpreter, so it waits for this much silence
_LULL_PATIENCE = 2.0


class Core:
    """Give it orders with `obey`, and call `run` after them and at each `deadline`."""

    def __init__(self, switchboard: PortConnections, join_link: JoinLink = join_link) -> None:
        self.has_quit = False
        self._switchboard = switchboard
        self._line = BeatLine()
        self._ensemble = Router(self._line)
        self._transport = Transport(self._line, self._ensemble, self._report, join_link)
        self._wiring = protocol.Wiring({})
        self._connections = Connections({}, {}, {})
        self._wired = protocol.Wired({}, {}, {}, 0.0)
        self._nowhere = HeldNotes(None)
        self._outlets: dict[Output, HeldNotes] = {}
        self._players: dict[str, InputState] = {}  # by the full name of their input
        self._typist = InputState(protocol.TYPED, self._line, self._ensemble.voices, self._report)
        self._feedback = Feedback()
        self._reports: list[protocol.PortReport] = []
        self._now = -inf
        self._next_scan = inf

    def obey(self, order: protocol.Order, now: float) -> None:
        self._now = now
        ensemble, clock = self._ensemble, self._transport.clock
        if self.has_quit:
            return
        match order:
            case protocol.Queue(notes, controls, tempos, epoch):
                if epoch == self._transport.epoch:
                    ensemble.add((*controls, *notes))
                    if tempos:
                        clock.tempos.add(tempos)
                        clock.retime(now)
            case protocol.Wiring():
                self._rewire(order, now)
            case protocol.Cancel():
                ensemble.cancel(order, now)
                if order.voices is None:
                    clock.retime(now)  # so that a tempo which has been reached stays
                    clock.tempos.cancel(order.beat)
                    clock.retime(now)
            case protocol.Mute():
                ensemble.mute(order, now)
            case protocol.Panic(keys):
                self._release_all(now)
                ensemble.panic(keys, now)
            case protocol.Typed(message):
                if is_whole(message) and message[0] < SYSTEM:
                    self._typist.hear(now, message, self._wiring, now)
            case protocol.Stop():
                self._transport.obey(order, now)
                self._transport.run(now)
                self._report(protocol.Stopped())
            case protocol.Quit():
                self._quit(now)
            case _:
                self._transport.obey(order, now)

    def run(self, now: float) -> None:
        """Take in what has arrived, and send all that is due."""
        self._now = now
        if self.has_quit:
            return
        self._read_news(now)
        self._transport.run(now)
        for outlet in (*self._outlets.values(), self._nowhere):
            outlet.flush()
        if self._ensemble.tally.deadline() <= now:
            self._reports += self._ensemble.tally.take(now)
        if self._scan_time() <= now:
            self._next_scan = now + SCAN_SECONDS
            if not self._switchboard.is_busy:
                self._switchboard.survey(self._wiring, is_answer=False)

    def deadline(self) -> float:
        """Return when `run` is next needed, unless an order or some news comes first."""
        if self.has_quit:
            return inf
        if self._switchboard.news:
            return self._now
        tally = self._ensemble.tally
        return min(self._transport.deadline(self._now), tally.deadline(), self._scan_time())

    def take_reports(self) -> list[protocol.PortReport]:
        reports, self._reports = self._reports, []
        return reports

    def _report(self, report: protocol.PortReport) -> None:
        if isinstance(report, protocol.Moved | protocol.Stopped | protocol.Finished):
            self._reports += self._ensemble.tally.take(self._now)
        self._reports.append(report)

    def _scan_time(self) -> float:
        if self._transport.next_send(self._now) > max(self._next_scan, self._now) + _LULL_SECONDS:
            return self._next_scan
        return self._next_scan + _LULL_PATIENCE

    def _rewire(self, wiring: protocol.Wiring, now: float) -> None:
        if _echoes(wiring) != _echoes(self._wiring):
            for player in self._players.values():
                player.lift_pedals(now)
        self._wiring, self._next_scan = wiring, now + SCAN_SECONDS
        self._transport.choose_clock(wiring, now)
        self._seat(now)
        self._switchboard.survey(wiring, is_answer=True)
        self._read_news(now)

    def _seat(self, now: float) -> None:
        self._ensemble.seat(self._wiring.routes, self._outlet_for, now)
        # A synth's clock is as early or late as its first voice.
        routes = reversed(self._wiring.routes.values())
        latencies = {self._outlet_for(route.port): route.latency_ms / 1000 for route in routes}
        outlets = filter(lambda o: o.output, map(self._outlet_for, self._wiring.clock_outputs))
        self._transport.send_clock_to({o: latencies.get(o, 0.0) for o in outlets}, now)

    def _outlet_for(self, port: str) -> HeldNotes:
        found = self._connections.outputs.get(port)
        return self._outlets[found[1]] if found else self._nowhere

    def _read_news(self, now: float) -> None:
        news = self._switchboard.news
        for _ in range(len(news)):  # a flood of input must not keep the notes waiting
            item = news.popleft()
            if isinstance(item, Arrival):
                self._hear(item, now)
            elif isinstance(item, Surveyed):
                self._connect(item, now)
            elif isinstance(item, LeadChanged):
                self._follow_lead()
            else:
                self._report(item)

    def _hear(self, arrival: Arrival, now: float) -> None:
        time, port, message = arrival
        if message[0] >= SYSTEM:
            leader = self._connections.inputs.get(clock_input(self._wiring) or "")
            if leader and leader[0] == port:
                self._transport.clock.hear(time, message)
        elif (player := self._players.get(port)) and (
            # The release of what the player holds is never doubted, or it could stick.
            player.lets_go(message) or not self._feedback.is_echo(time, message)
        ):
            player.hear(time, message, self._wiring, now)

    def _connect(self, surveyed: Surveyed, now: float) -> None:
        before, after = self._connections, surveyed.connections
        self._connections = after
        old = self._outlets
        self._outlets = {
            output: old.get(output)
            or HeldNotes(output, None if name == protocol.SYNTH else self._feedback)
            for name, output in after.outputs.values()
        }
        retired = {output: old[output] for output in old if output not in self._outlets}
        for outlet in retired.values():
            self._ensemble.abandon(outlet, now)
        self._seat(now)
        self._seat_players(before, surveyed, now)
        for output, outlet in retired.items():
            outlet.release_all(now)
            outlet.flush()
            self._switchboard.retire(output)
        if not surveyed.is_answer:
            self._reports += map(protocol.Notice, after.changes_since(before))
        problems = after.problems | self._transport.problems
        if surveyed.wiring.clock_source == "midi" and not clock_input(surveyed.wiring):
            problems["midi"] = "following MIDI clock needs an input port"
        outputs = {asked: name for asked, (name, _) in after.outputs.items()}
        inputs = {asked: name for asked, (name, _) in after.inputs.items()}
        self._wired = protocol.Wired(
            outputs, inputs, problems, self._transport.lead(), after.ambiguous
        )
        self._report(self._wired)

    def _follow_lead(self) -> None:
        changed = [output for output, outlet in self._outlets.items() if outlet.lead != output.lead]
        for output in changed:
            self._outlets[output].lead = output.lead
        if changed:
            self._report(self._wired._replace(lead=self._transport.lead()))

    def _seat_players(self, before: Connections, surveyed: Surveyed, now: float) -> None:
        old, self._players = self._players, {}
        for asked in surveyed.wiring.inputs:
            found = surveyed.connections.inputs.get(asked)
            if found and found[0] not in self._players:
                kept = old.pop(found[0], None) if before.inputs.get(asked) == found else None
                voices = self._ensemble.voices
                self._players[found[0]] = kept or InputState(
                    asked, self._line, voices, self._report
                )
        for player in old.values():
            player.let_go(now)

    def _release_all(self, now: float) -> None:
        for outlet in self._outlets.values():
            outlet.release_all(now)

    def _quit(self, now: float) -> None:
        self.has_quit = True
        self._release_all(now)
        try:
            self._transport.obey(protocol.Pause(), now)
        finally:  # we may be quitting because of a fault up there
            for outlet in self._outlets.values():
                outlet.flush()
            self._switchboard.close()
        self._reports += self._ensemble.tally.take(now)
        self._transport.clock.close()


def _echoes(wiring: protocol.Wiring) -> object:
    """Return all that decides where the player's pedal goes."""
    voices = [wiring.thru or "", *(passed.voice for passed in wiring.passed)]
    return wiring.passed, [wiring.routes.get(voice) for voice in voices]
