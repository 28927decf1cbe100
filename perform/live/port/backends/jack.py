"""Opens ports through JACK-Client, which puts each message on its exact frame."""

import contextlib
from collections import deque
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from math import inf
from time import perf_counter, sleep
from typing import Any

import jack

from perform.live.port.backends import names
from perform.live.port.backends.base import NO_JACK, Deliver, PortError, PortNames

_DRIFT = 200e-6  # the most that a sound card's crystal runs slow against ours
_SLIP_SECONDS = 0.0003
_SLIP_CYCLES = 12  # so many callbacks in a row, each `_SLIP_SECONDS` late, mean an xrun
_MARGIN_SECONDS = 0.01  # how late our own loop may wake, with no note the worse for it
_TIMEOUT_SECONDS = 1.0


class FrameClock:
    """A map from JACK's count of frames to our time.

    A callback is never early and often late, so the earliest ones tell the truth.
    """

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._frame = 0
        self._began = inf
        self._late_cycles = 0
        self._least_late = inf

    def cycle_began(self, frame: int, now: float) -> float:
        """Return the time of `frame`, the first of the cycle whose callback came `now`."""
        elapsed = (frame - self._frame) % (1 << 32) / self._rate  # the count wraps in a day
        began = min(now, self._began + elapsed * (1 + _DRIFT))
        if now - began > _SLIP_SECONDS:
            self._late_cycles += 1
            self._least_late = min(self._least_late, now - began)
            if self._late_cycles == _SLIP_CYCLES:  # not we but the server is behind: an xrun
                began += self._least_late
                self._late_cycles, self._least_late = 0, inf
        elif self._late_cycles:
            self._late_cycles, self._least_late = 0, inf
        self._frame, self._began = frame, began
        return began


class JackBackend:
    """A `Backend` with one JACK client for all ports. Its calls release the GIL to wait."""

    def __init__(self) -> None:
        try:
            self._client = jack.Client(names.CLIENT, no_start_server=True)
        except jack.JackError as error:
            raise PortError(NO_JACK) from error
        self.rate: int = self._client.samplerate
        self.period: float = self._client.blocksize / self.rate
        self._lead_changed: Callable[[], None] = lambda: None
        self._clock = FrameClock(self.rate)
        self._ports: tuple[_JackOutput | _JackInput, ...] = ()
        self._cycles = 0
        self._alive = True
        self._client.set_process_callback(self._process)
        self._client.set_shutdown_callback(self._shut_down)

    def scan(self) -> PortNames:
        """List the MIDI ports, but for our own cables."""
        try:
            sources = self._client.get_ports(is_midi=True, is_output=True)
            sinks = self._client.get_ports(is_midi=True, is_input=True)
        except jack.JackError as error:
            raise PortError(f"JACK cannot list its ports ({error})") from error
        return PortNames(
            "JACK",
            names.without_cables(port.name for port in sources if port),
            names.without_cables(port.name for port in sinks if port),
        )

    def open_output(self, name: str | None) -> "_JackOutput":
        """Register an output, and connect it to `name` unless it is virtual."""
        port = self._register(self._client.midi_outports, name, names.VIRTUAL_OUTPUT)
        output = _JackOutput(self, port, name)
        self._attach(output, port, name)
        return output

    def open_input(self, name: str | None, deliver: Deliver) -> "_JackInput":
        """Register an input, and connect `name` to it unless it is virtual."""
        port = self._register(self._client.midi_inports, name, names.VIRTUAL_INPUT)
        listener = _JackInput(self, port, name, deliver)
        self._attach(listener, name, port)
        return listener

    def watch_lead(self, changed: Callable[[], None]) -> None:
        """Call `changed`, on JACK's thread, whenever the server's period changes."""
        self._lead_changed = changed

    def is_alive(self) -> bool:
        """Tell whether it is still open, and the server still runs."""
        return self._alive

    def close(self) -> None:
        """Close the client, and with it all our ports."""
        self._alive = False
        self._client.close()

    def detach(self, ours: "_JackPort") -> None:
        """Unregister a port, once no cycle is using it and its last messages have been read."""
        self._wait_for_cycles()
        self._ports = tuple(port for port in self._ports if port is not ours)
        if self._alive:
            with contextlib.suppress(jack.JackError):
                ours.port.disconnect()
                self._wait_for_cycles()
                ours.port.unregister()

    def wait_until(self, is_done: Callable[[], bool]) -> None:
        """Wait until `is_done()`, but no longer than a second or than the server runs."""
        give_up = perf_counter() + _TIMEOUT_SECONDS
        while self._alive and not is_done() and perf_counter() < give_up:
            sleep(self.period / 2)

    def _wait_for_cycles(self) -> None:
        enough = self._cycles + 2
        self.wait_until(lambda: self._cycles >= enough)

    def _register(self, ports: Any, name: str | None, virtual_name: str) -> Any:
        try:
            self._client.activate()  # not before, so that a mere scan stays out of the cycle
            return ports.register(names.cable_name() if name else virtual_name)
        except jack.JackError as error:
            raise PortError(f'"{name or virtual_name}" cannot be opened ({error})') from error

    def _attach(self, ours: "_JackOutput | _JackInput", source: object, sink: object) -> None:
        self._ports += (ours,)
        if ours.name is not None:
            try:
                self._client.connect(source, sink)
            except jack.JackError as error:
                self.detach(ours)
                raise PortError(f'"{ours.name}" cannot be opened ({error})') from error
        self._wait_for_cycles()  # the connection begins with the next one

    def _process(self, frames: int) -> None:
        now = perf_counter()
        began = self._clock.cycle_began(self._client.last_frame_time, now)
        if self.period != frames / self.rate:
            self.period = frames / self.rate
            self._lead_changed()
        for port in self._ports:
            port.process(began, frames)
        self._cycles += 1

    def _shut_down(self, *_: object) -> None:
        self._alive = False


class _JackPort:
    def __init__(self, backend: JackBackend, port: Any, name: str | None) -> None:
        self.port, self.name = port, name
        self._backend = backend

    def is_alive(self) -> bool:
        # A port that went and came back between two scans has lost its connection.
        return self._backend.is_alive() and (not self.name or self.port.number_of_connections > 0)

    def close(self) -> None:
        self._backend.detach(self)


class _JackOutput(_JackPort):
    def __init__(self, backend: JackBackend, port: Any, name: str | None) -> None:
        super().__init__(backend, port, name)
        self._incoming: deque[tuple[float, bytes]] = deque()  # from our loop to JACK's thread
        self._waiting: list[tuple[float, int, bytes]] = []
        self._sequence = count()

    @property
    def lead(self) -> float:
        return self._backend.period + _MARGIN_SECONDS

    def send(self, messages: list[tuple[float, bytes]]) -> None:
        self._incoming.extend(messages)

    def close(self) -> None:
        self._backend.wait_until(lambda: not (self._incoming or self._waiting))
        super().close()

    def process(self, began: float, frames: int) -> None:
        port, waiting, rate = self.port, self._waiting, self._backend.rate
        port.clear_buffer()
        while self._incoming:
            due, message = self._incoming.popleft()
            heappush(waiting, (due, next(self._sequence), message))
        # More than a message a frame could overrun the cycle; the rest go in the next.
        for _ in range(min(len(waiting), frames)):
            due, _, message = waiting[0]
            offset = max(0, round((due - began) * rate))
            if offset >= frames:
                break
            try:
                port.write_midi_event(offset, message)
            except jack.JackError:  # the buffer is full
                break
            heappop(waiting)


class _JackInput(_JackPort):
    def __init__(self, backend: JackBackend, port: Any, name: str | None, deliver: Deliver) -> None:
        super().__init__(backend, port, name)
        self._deliver = deliver

    def process(self, began: float, frames: int) -> None:
        for offset, data in self.port.incoming_midi_events():
            self._deliver(began + offset / self._backend.rate, bytes(data))
