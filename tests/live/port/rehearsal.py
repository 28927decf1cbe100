"""The port process's core on a fake clock, with pretend ports."""

from typing import NamedTuple

from perform.live.port import protocol
from perform.live.port.backends.base import PortError, PortNames
from perform.live.port.connections import PortConnections
from perform.live.port.core import Core


class Sent(NamedTuple):
    time: float
    port: str
    message: bytes


class PretendPort:
    def __init__(self, rehearsal, name, hear=None):
        self.rehearsal, self.name, self.hear = rehearsal, name, hear
        self.is_open = True
        rehearsal.opened.append(self)

    @property
    def lead(self):
        return self.rehearsal.lead

    def send(self, messages):
        assert self.is_open, f"{self.name} was used after it was closed"
        if self.name in (*self.rehearsal.outputs, protocol.SYNTH, protocol.VIRTUAL):
            now = self.rehearsal.now
            self.rehearsal.log += [Sent(max(due, now), self.name, m) for due, m in messages]

    def is_alive(self):
        return self.is_open

    def close(self):
        self.is_open = False


class Rehearsal:
    """Has `PortProcess`'s `send`, `receive` and `close`. Time moves only by `advance`.

    Change `outputs` and `inputs` to plug and unplug. `synth` and `virtual` are always there.
    Every output wants its messages `lead` seconds early. `link` is the session to join.
    """

    def __init__(self, outputs=("Synth",), inputs=(), lead=0.0, link=None, now=0.0):
        self.outputs, self.inputs = list(outputs), list(inputs)
        self.lead, self.link, self.now = lead, link, now
        self.opened, self.log, self.scans = [], [], []
        self.failing_scans = 0
        self.start_core()

    def start_core(self):
        self.core = Core(PortConnections(lambda: _Backend(self), self._open_synth), self._join_link)

    def send(self, *orders):
        for order in orders:
            self.core.obey(order, self.now)
            self.core.run(self.now)

    def receive(self, timeout=0.0):
        return self.core.take_reports()

    def close(self):
        self.send(protocol.Quit())

    def advance(self, seconds):
        self.advance_to(self.now + seconds)

    def advance_to(self, time):
        while (deadline := self.core.deadline()) <= time:
            self.now = max(self.now, deadline)
            self.core.run(self.now)
        self.now = max(self.now, time)

    def play(self, port, *message):
        """Have a message arrive now at an input."""
        for opened in self.opened:
            if opened.name == port and opened.hear and opened.is_open:
                opened.hear(self.now, bytes(message))
        self.core.run(self.now)

    def sent(self, port=None):
        """Return the messages in the order that their ports deliver them."""
        return sorted((s for s in self.log if port in (None, s.port)), key=lambda s: s.time)

    def _open_synth(self, _soundfont, _notify):
        return PretendPort(self, protocol.SYNTH)

    def _join_link(self, _tempo):
        if self.link is None:
            raise PortError("there is no Link in this rehearsal")
        return self.link


class _Backend:
    def __init__(self, rehearsal):
        self.rehearsal = rehearsal

    def scan(self):
        self.rehearsal.scans.append(self.rehearsal.now)
        if self.rehearsal.failing_scans:
            self.rehearsal.failing_scans -= 1
            raise PortError("the ports cannot be listed")
        return PortNames("pretend", tuple(self.rehearsal.inputs), tuple(self.rehearsal.outputs))

    def open_output(self, name):
        return PretendPort(self.rehearsal, name or protocol.VIRTUAL)

    def open_input(self, name, hear):
        return PretendPort(self.rehearsal, name or protocol.VIRTUAL, hear)

    def watch_lead(self, changed):
        self.rehearsal.lead_changed = changed

    def is_alive(self):
        return True

    def close(self):
        """It holds nothing."""
