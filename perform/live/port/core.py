"""The logic of the port process: obeys orders, handles input, and sends what is due."""

from math import inf

from perform.live.port import protocol
from perform.live.port.backends.base import Output
from perform.live.port.beat_timeline import BeatTimeline
from perform.live.port.clocks.link import JoinLink, join_link
from perform.live.port.connections import (
    LeadChanged,
    OpenPorts,
    PortConnections,
    PortsRefreshed,
    ReceivedMessage,
    clock_input,
)
from perform.live.port.feedback import FeedbackDetector
from perform.live.port.held_notes import HeldNotes
from perform.live.port.input import InputState
from perform.live.port.midi_bytes import SYSTEM, is_claimed, is_whole
from perform.live.port.routing import Router
from perform.live.port.transport import PortTransport
from perform.music.general_midi import is_note_on

_SCAN_SECONDS = 0.5
_IDLE_SECONDS = 0.01  # a scan can hold the interpreter, so it waits for this much silence
_MOST_SCAN_DELAY = 2.0


class Core:
    """The logic of the port process, which sends and receives MIDI. Time and ports are passed in.

    Give it orders with `obey`, and call `run` after them and at each `deadline`.
    """

    def __init__(self, ports: PortConnections, join_link: JoinLink = join_link) -> None:
        self.has_quit = False
        self._ports = ports
        self._timeline = BeatTimeline()
        self._router = Router(self._timeline)
        self._transport = PortTransport(self._timeline, self._router, self._report, join_link)
        self._wiring = protocol.Wiring({})
        self._connections = OpenPorts({}, {}, {})
        self._last_wired = protocol.Wired({}, {}, {}, 0.0)
        self._no_output = HeldNotes(None)
        self._held_notes: dict[Output, HeldNotes] = {}
        self._inputs: dict[str, InputState] = {}  # by the full name of the port
        self._typed_input = self._new_input(protocol.TYPED)
        self._feedback = FeedbackDetector()
        self._reports: list[protocol.PortReport] = []
        self._now = -inf
        self._next_scan = inf

    def obey(self, order: protocol.Order, now: float) -> None:
        """Carry out one order. Its MIDI messages leave at the next `run`, or at once for `Quit`."""
        self._now = now
        router, clock = self._router, self._transport.clock
        if self.has_quit:
            return
        match order:
            case protocol.Queue(notes, controls, tempos, epoch):
                if epoch == self._transport.epoch:
                    router.add((*controls, *notes))
                    if tempos:
                        clock.tempos.add(tempos)
                        clock.retime(now)
            case protocol.EndEarly(endings):
                router.end_early(dict(endings))
            case protocol.Wiring():
                self._apply_wiring(order, now)
            case protocol.Cancel():
                router.cancel(order, now)
                if order.voices is None:
                    clock.retime(now)  # so that a tempo which has been reached stays
                    clock.tempos.cancel(order.beat)
                    clock.retime(now)
            case protocol.Mute():
                router.mute(order, now)
            case protocol.Panic(keys):
                self._release_all(now)
                router.panic(keys, now)
            case protocol.Typed(message):
                if is_whole(message) and message[0] < SYSTEM:
                    self._typed_input.receive(now, message, self._wiring, now)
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
        self._handle_events(now)
        self._transport.run(now)
        for held in (*self._held_notes.values(), self._no_output):
            held.flush()
        if self._router.played.deadline() <= now:
            self._reports += self._router.played.take(now)
        if self._scan_time() <= now:
            self._next_scan = now + _SCAN_SECONDS
            if not self._ports.is_busy:
                self._ports.refresh(self._wiring, is_answer=False)

    def deadline(self) -> float:
        """Return when `run` is next needed, unless an order or a port's event comes first."""
        if self.has_quit:
            return inf
        if self._ports.events:
            return self._now
        played = self._router.played
        return min(self._transport.deadline(self._now), played.deadline(), self._scan_time())

    def take_reports(self) -> list[protocol.PortReport]:
        """Return and forget the reports for the conductor, oldest first."""
        reports, self._reports = self._reports, []
        return reports

    def _report(self, report: protocol.PortReport) -> None:
        if isinstance(report, protocol.Moved | protocol.Stopped | protocol.Finished):
            self._reports += self._router.played.take(self._now)
        self._reports.append(report)

    def _scan_time(self) -> float:
        if self._transport.next_send(self._now) > max(self._next_scan, self._now) + _IDLE_SECONDS:
            return self._next_scan
        return self._next_scan + _MOST_SCAN_DELAY

    def _apply_wiring(self, wiring: protocol.Wiring, now: float) -> None:
        if _pedal_routes(wiring) != _pedal_routes(self._wiring):
            for state in self._inputs.values():
                state.lift_pedals(now)
        self._wiring, self._next_scan = wiring, now + _SCAN_SECONDS
        self._transport.choose_clock(wiring, now)
        self._set_routes(now)
        self._ports.refresh(wiring, is_answer=True)
        self._handle_events(now)

    def _set_routes(self, now: float) -> None:
        wiring = self._wiring
        self._router.set_routes(wiring.routes, self._held_notes_for, now)
        # A synth's clock is as early or late as its first voice.
        routes = reversed(wiring.routes.values())
        latencies = {self._held_notes_for(route.port): route.latency_ms / 1000 for route in routes}
        clocked = [held for held in map(self._held_notes_for, wiring.clock_outputs) if held.output]
        self._transport.send_clock_to({held: latencies.get(held, 0.0) for held in clocked}, now)

    def _held_notes_for(self, port: str) -> HeldNotes:
        found = self._connections.outputs.get(port)
        return self._held_notes[found[1]] if found else self._no_output

    def _handle_events(self, now: float) -> None:
        events = self._ports.events
        for _ in range(len(events)):  # a flood of input must not keep the notes waiting
            event = events.popleft()
            if isinstance(event, ReceivedMessage):
                self._receive(event, now)
            elif isinstance(event, PortsRefreshed):
                self._apply_connections(event, now)
            elif isinstance(event, LeadChanged):
                self._update_leads()
            else:
                self._report(event)

    def _receive(self, received: ReceivedMessage, now: float) -> None:
        time, port, message = received
        if message[0] >= SYSTEM:
            source = self._connections.inputs.get(clock_input(self._wiring) or "")
            if source and source[0] == port:
                self._transport.clock.receive(time, message)
        elif (state := self._inputs.get(port)) and (
            # The release of what the player holds is never doubted, or it could stick.
            state.is_release(message) or not self._feedback.is_feedback(time, message)
        ):
            state.receive(time, message, self._wiring, now)

    def _apply_connections(self, refresh: PortsRefreshed, now: float) -> None:
        """Move voices and inputs to the ports now open, and release and close the others."""
        before, after = self._connections, refresh.connections
        self._connections = after
        old = self._held_notes
        self._held_notes = {
            output: old.get(output)
            or HeldNotes(output, None if name == protocol.SYNTH else self._feedback)
            for name, output in after.outputs.values()
        }
        closing = {output: old[output] for output in old if output not in self._held_notes}
        for held in closing.values():
            self._router.cut_output(held, now)
        self._set_routes(now)
        self._update_inputs(before, refresh, now)
        for output, held in closing.items():
            held.release_all(now)
            held.flush()
            self._ports.close_output(output)
        if not refresh.is_answer:
            self._reports += map(protocol.Notice, after.changes_since(before))
        problems = after.problems | self._transport.problems
        if refresh.wiring.clock_source == "midi" and not clock_input(refresh.wiring):
            problems["midi"] = "following MIDI clock needs an input port"
        outputs = {asked: name for asked, (name, _) in after.outputs.items()}
        inputs = {asked: name for asked, (name, _) in after.inputs.items()}
        self._last_wired = protocol.Wired(
            outputs, inputs, problems, self._transport.lead(), after.ambiguous
        )
        self._report(self._last_wired)

    def _update_leads(self) -> None:
        changed = [output for output, held in self._held_notes.items() if held.lead != output.lead]
        for output in changed:
            self._held_notes[output].lead = output.lead
        if changed:
            self._report(self._last_wired._replace(lead=self._transport.lead()))

    def _update_inputs(self, before: OpenPorts, refresh: PortsRefreshed, now: float) -> None:
        old, self._inputs = self._inputs, {}
        for asked in refresh.wiring.inputs:
            found = refresh.connections.inputs.get(asked)
            if found and found[0] not in self._inputs:
                kept = old.pop(found[0], None) if before.inputs.get(asked) == found else None
                self._inputs[found[0]] = kept or self._new_input(asked)
        for state in old.values():
            state.release_all(now)

    def _new_input(self, name: str) -> InputState:
        return InputState(name, self._timeline, self._router.voices, self._report_input)

    def _report_input(self, heard: protocol.InputMessage) -> None:
        if is_note_on(heard.message) and not is_claimed(heard.message, self._wiring.claimed):
            self._transport.hear_note(heard.time, self._now)
        self._report(heard)

    def _release_all(self, now: float) -> None:
        for held in self._held_notes.values():
            held.release_all(now)

    def _quit(self, now: float) -> None:
        self.has_quit = True
        self._release_all(now)
        try:
            self._transport.obey(protocol.Pause(), now)
        finally:  # we may be quitting because of a fault up there
            for held in self._held_notes.values():
                held.flush()
            self._ports.close()
        self._reports += self._router.played.take(now)
        self._transport.clock.close()


def _pedal_routes(wiring: protocol.Wiring) -> object:
    """Return all that decides where the player's pedal goes."""
    voices = [wiring.thru or "", *(passed.voice for passed in wiring.passed)]
    return wiring.passed, [wiring.routes.get(voice) for voice in voices]
