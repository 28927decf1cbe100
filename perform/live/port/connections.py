"""Keeps the wanted ports open as devices come and go."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, TypeVar

from perform.live.port.backends.base import (
    AmbiguousPortError,
    Backend,
    Output,
    Port,
    PortError,
    PortNames,
    scan_until_stable,
)
from perform.live.port.backends.names import find_port
from perform.live.port.midi_bytes import is_whole
from perform.live.port.protocol import SYNTH, VIRTUAL, Notice, Wiring

_PortT = TypeVar("_PortT", bound=Port)

OpenSynth = Callable[[str | None, Callable[[str], None]], Output]
"""Takes a soundfont, and a way to tell the user something."""

_LONGEST_PAUSE = 16  # refreshes between two starts of a synth that keeps stopping


class OpenPorts(NamedTuple):
    """The open ports by the names they were asked for, each with its full name."""

    outputs: dict[str, tuple[str, Output]]
    inputs: dict[str, tuple[str, Port]]
    problems: dict[str, str]
    ambiguous: tuple[str, ...] = ()

    def changes_since(self, before: "OpenPorts") -> list[str]:
        """Return a notice for each port that has gone or come."""
        old = {port: name for name, port in (*before.outputs.values(), *before.inputs.values())}
        new = {port: name for name, port in (*self.outputs.values(), *self.inputs.values())}
        gone = [name for name in old.values() if name not in new.values()]
        come = [name for port, name in new.items() if port not in old]
        notices = [f'"{name}" is unplugged; waiting for it' for name in gone if name != SYNTH]
        notices += [f'"{name}" is connected' for name in come]
        return list(dict.fromkeys(notices))


class PortsRefreshed(NamedTuple):
    """An event with the ports that are open for `wiring`, after a `refresh`."""

    connections: OpenPorts
    wiring: Wiring
    is_answer: bool  # to a new wiring, rather than a routine scan


class ReceivedMessage(NamedTuple):
    """An event with a MIDI message from an input."""

    time: float
    port: str  # its full name
    message: bytes


class LeadChanged(NamedTuple):
    """An event for when some outputs want their messages earlier or later than before."""


PortEvent = PortsRefreshed | ReceivedMessage | LeadChanged | Notice


class PortConnections:
    """The scanner, opener and closer of ports. That is slow, so `run_job` runs each job.

    What it finds and receives is left in `events`, and `wake` is called. An output that drops out
    of the open ports stays open until `close_output`, so that its notes can be released.
    """

    def __init__(
        self,
        open_backend: Callable[[], Backend],
        open_synth: OpenSynth,
        run_job: Callable[[Callable[[], None]], None] = lambda job: job(),
        wake: Callable[[], None] = lambda: None,
    ) -> None:
        self.events: deque[PortEvent] = deque()
        self.is_busy = False
        self._open_backend, self._open_synth = open_backend, open_synth
        self._run_job, self._wake = run_job, wake
        self._backend: Backend | None = None
        self._names: PortNames | None = None  # the backend's last list
        self._outputs: dict[str, Output] = {}
        self._inputs: dict[str, Port] = {}
        self._connections = OpenPorts({}, {}, {})
        self._soundfont: str | None = None
        self._synth_age = 0  # refreshes since it was last started
        self._synth_pause = 0

    def refresh(self, wiring: Wiring, *, is_answer: bool) -> None:
        """Start to scan, and to open the ports that `wiring` wants.

        A `PortsRefreshed` follows if anything has changed, and always if this `is_answer` to an
        order.
        """
        self.is_busy = True
        self._run_job(partial(self._refresh, wiring, is_answer))

    def close_output(self, output: Output) -> None:
        """Start to close an output that is no longer wanted."""
        self._run_job(output.close)

    def close(self) -> None:
        """Start to close every port, and the backend."""
        self._run_job(self._close)

    def _refresh(self, wiring: Wiring, is_answer: bool) -> None:
        outputs = dict.fromkeys([*(r.port for r in wiring.routes.values()), *wiring.clock_outputs])
        inputs = dict.fromkeys(filter(None, [*wiring.inputs, clock_input(wiring)]))
        self._synth_age += 1
        if is_answer or self._synth_age > 4 * _LONGEST_PAUSE:
            self._synth_pause = 0
        if wiring.soundfont != self._soundfont:
            self._soundfont = wiring.soundfont
            self._outputs.pop(SYNTH, None)
        names = self._scan() if inputs or outputs.keys() - {SYNTH} else PortNames(None, (), ())
        problems: dict[str, PortError] = {}
        old_inputs = list(self._inputs.values())
        connections = OpenPorts(
            self._connect(outputs, "output", names, self._outputs, self._open_output, problems),
            self._connect(inputs, "input", names, self._inputs, self._open_input, problems),
            {asked: str(error) for asked, error in problems.items()},
            tuple(asked for asked in problems if isinstance(problems[asked], AmbiguousPortError)),
        )
        for port in old_inputs:
            if port not in self._inputs.values():
                port.close()
        if is_answer or connections != self._connections:
            self._connections = connections
            self._post(PortsRefreshed(connections, wiring, is_answer))
        self.is_busy = False

    def _scan(self) -> PortNames | PortError:
        if self._backend and not self._backend.is_alive():
            self._backend.close()
            self._backend = self._names = None
        try:
            if self._backend is None:
                self._backend = self._open_backend()
                self._backend.watch_lead(lambda: self._post(LeadChanged()))
            self._names = scan_until_stable(self._backend, self._names)
        except PortError as error:
            return self._names or error  # a failed scan is no reason to close what plays
        return self._names

    def _connect(
        self,
        wanted: Iterable[str],
        direction: str,
        names: PortNames | PortError,
        open_ports: dict[str, _PortT],
        open_port: Callable[[str], _PortT],
        problems: dict[str, PortError],
    ) -> dict[str, tuple[str, _PortT]]:
        """Leave just the `wanted` ports in `open_ports`, and return them by those names."""
        is_output = direction == "output"
        before = self._connections.outputs if is_output else self._connections.inputs
        found = {}
        for asked in wanted:
            try:
                if asked == SYNTH and is_output:
                    name = SYNTH
                elif isinstance(names, PortError):
                    raise PortError(f'cannot open the MIDI {direction} "{asked}": {names}')
                else:
                    present = names.outputs if is_output else names.inputs
                    if asked == VIRTUAL:
                        name = VIRTUAL
                    elif asked in before and before[asked][0] in present:
                        name = before[asked][0]  # a newcomer with a like name changes nothing
                    else:
                        name = find_port(asked, present, direction, names.system)
                if name not in open_ports or not open_ports[name].is_alive():
                    open_ports[name] = open_port(name)
                found[asked] = (name, open_ports[name])
            except PortError as error:
                problems[asked] = error.with_traceback(None)
        open_ports.clear()
        open_ports.update(found.values())
        return found

    def _open_output(self, name: str) -> Output:
        if name == SYNTH:
            if self._synth_age < self._synth_pause:
                raise PortError("the built-in synth keeps stopping, and will be started again")
            self._synth_age = 0
            self._synth_pause = min(2 * self._synth_pause or 1, _LONGEST_PAUSE)
            return self._open_synth(self._soundfont, lambda text: self._post(Notice(text)))
        assert self._backend
        return self._backend.open_output(None if name == VIRTUAL else name)

    def _open_input(self, name: str) -> Port:
        def deliver(time: float, message: bytes) -> None:
            if is_whole(message):
                self._post(ReceivedMessage(time, name, message))

        assert self._backend
        return self._backend.open_input(None if name == VIRTUAL else name, deliver)

    def _close(self) -> None:
        for port in (*self._outputs.values(), *self._inputs.values()):
            port.close()
        if self._backend:
            self._backend.close()

    def _post(self, event: PortEvent) -> None:
        self.events.append(event)
        self._wake()


def clock_input(wiring: Wiring) -> str | None:
    """Return the name of the input whose MIDI clock we follow, if we follow one."""
    if wiring.clock_source != "midi":
        return None
    return wiring.clock_input or next(iter(wiring.inputs), None)
