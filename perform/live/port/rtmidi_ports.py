"""Ports through RtMidi, which sends each message the moment it is given it."""

import contextlib
import gc
import sys
from collections.abc import Iterator
from importlib import import_module
from itertools import count
from os import getpid
from time import perf_counter, sleep
from typing import Any, NamedTuple

from perform.live.port import names
from perform.live.port.backend import NO_JACK, Hear, PortError, PortNames


class System(NamedTuple):
    name: str
    api: int  # RtMidi's own number for it


CORE_MIDI, ALSA = System("CoreMIDI", 1), System("ALSA", 2)
JACK, WINDOWS = System("JACK", 3), System("Windows MIDI", 4)

# A timed wait overshoots by up to about this, so it ends early and the rest is spun.
SPIN_SECONDS = {"win32": 0.0025, "darwin": 0.0012}.get(sys.platform, 0.0005)
# A JACK period's buffer holds a few thousand messages, and RtMidi loses those beyond.
_BURST, _BREATH_SECONDS = 1000, 0.025
_JACK_CYCLE_SECONDS = 0.05  # a period of 2,048 frames, with room to spare
_ECHO_SECONDS = 0.25
_TUNE_REQUEST = b"\xf6"


class RtMidiBackend:
    """python-rtmidi, or supriya-midi on a Python for which it has no wheels."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._cables = count(1)
        self._library = _import_library()
        compiled = getattr(self._library, "get_compiled_api", None)
        apis = {int(api): api for api in (compiled or self._library.get_compiled_apis)()}
        if system.api not in apis:  # RtMidi would quietly take another
            raise PortError(f"RtMidi was built without {system.name}")
        self._api = apis[system.api]
        # Two clients serve every scan: making one for each leaks handles on some systems.
        try:
            self._sources = self._library.MidiIn(self._api, f"{names.CLIENT}-scan")
            self._sinks = self._library.MidiOut(self._api, f"{names.CLIENT}-scan")
        except Exception as error:
            reason = NO_JACK if system == JACK else f"{system.name} cannot be opened ({error})"
            raise PortError(reason) from error
        self._echo = _Echo(self._sinks, self._sources) if system == JACK else None

    def scan(self) -> PortNames:
        with _failing_as(f"{self._system.name} cannot list its ports"):
            sources, sinks = self._sources.get_ports(), self._sinks.get_ports()
        return PortNames(
            self._system.name, names.without_cables(sources), names.without_cables(sinks)
        )

    def open_output(self, name: str | None) -> "_Output":
        return _Output(self._open(self._library.MidiOut, name, names.VIRTUAL_OUTPUT), self)

    def open_input(self, name: str | None, hear: Hear) -> "_Input":
        return _Input(self._open(self._library.MidiIn, name, names.VIRTUAL_INPUT), self, hear)

    def is_alive(self) -> bool:
        return self._sinks is not None and (self._echo is None or self._echo.returns())

    def close(self) -> None:
        clients, self._sources, self._sinks = (self._sources, self._sinks), None, None
        for client in clients:
            client.delete()

    def settle(self) -> None:
        """Wait until what was just done has taken effect, which on JACK is a cycle later."""
        sleep(_JACK_CYCLE_SECONDS if self._system == JACK else 0.005)

    def _open(self, kind: Any, name: str | None, virtual_name: str) -> Any:
        if name is None and self._system == WINDOWS:
            raise PortError("Windows has no virtual MIDI ports: make one with loopMIDI and name it")
        with _failing_as(f'"{name or virtual_name}" cannot be opened'):
            client = kind(self._api, names.CLIENT if name is None else f"{names.CLIENT}-cable")
            try:
                if name is None:
                    client.open_virtual_port(virtual_name)
                else:
                    number = client.get_ports().index(name)
                    client.open_port(number, names.cable_name(next(self._cables)))
            except BaseException:
                client.delete()
                raise
        self.settle()
        return client


class _Echo:
    """RtMidi never learns that a JACK server has gone, so we keep sending ourselves a message."""

    def __init__(self, output: Any, listener: Any) -> None:
        self._output, self._listener = output, listener
        self._called_at = perf_counter()
        self._unanswered = 0
        name = names.cable_name(getpid())
        try:
            listener.open_virtual_port(name)
            ours = [port.endswith(f":{name}") for port in output.get_ports()].index(True)
            output.open_port(ours, names.cable_name(0))
        except Exception as error:  # with no server, some versions had only warned so far
            raise PortError(NO_JACK) from error

    def returns(self) -> bool:
        if perf_counter() > self._called_at + _ECHO_SECONDS:
            self._called_at = perf_counter()
            self._unanswered += 1
            while self._listener.get_message():
                self._unanswered = 0
            self._output.send_message(_TUNE_REQUEST)
        return self._unanswered < 3


class _Port:
    def __init__(self, client: Any, backend: RtMidiBackend) -> None:
        self._client, self._backend = client, backend
        self._failed = False

    def is_alive(self) -> bool:
        return not self._failed and self._backend.is_alive()

    def close(self) -> None:
        self._backend.settle()
        with contextlib.suppress(PortError), _failing_as("it is gone already"):
            self._client.close_port()
        self._client.delete()


class _Output(_Port):
    lead = SPIN_SECONDS

    def __init__(self, client: Any, backend: RtMidiBackend) -> None:
        super().__init__(client, backend)
        self._burst, self._burst_began = 0, 0.0

    def send(self, messages: list[tuple[float, bytes]]) -> None:
        send_message = self._client.send_message
        latest = perf_counter() + self.lead
        if latest > self._burst_began + _BREATH_SECONDS:
            self._burst, self._burst_began = 0, latest
        try:
            for due, message in messages:
                while perf_counter() < min(due, latest):
                    pass
                send_message(message)
                self._burst += 1
                if self._burst == _BURST:
                    sleep(_BREATH_SECONDS)
                    self._burst, self._burst_began = 0, perf_counter()
        except Exception:  # unplugged, in whichever way this driver says so; a scan will see to it
            self._failed = True


class _Input(_Port):
    def __init__(self, client: Any, backend: RtMidiBackend, hear: Hear) -> None:
        super().__init__(client, backend)
        self._hear = hear
        client.ignore_types(sysex=True, timing=False, active_sense=True)
        client.set_callback(self._receive)

    def close(self) -> None:
        # Closing waits for RtMidi's thread while it holds the interpreter, so a callback that
        # has begun would wait for ever. None may begin, and `settle` lets the last one end.
        # That one still points at python-rtmidi's record of it, which cancelling would free.
        in_use = gc.get_referents(self._client)
        self._client.cancel_callback()
        super().close()
        in_use.clear()

    def _receive(self, event: Any, *_: object) -> None:
        # python-rtmidi pairs the bytes with a time, and supriya-midi passes them alone.
        self._hear(perf_counter(), bytes(event[0] if isinstance(event, tuple) else event))


def _import_library() -> Any:
    for name in ("rtmidi", "supriya_midi"):
        with contextlib.suppress(ImportError):
            return import_module(name)
    raise PortError("RtMidi cannot be loaded (on Linux it needs the ALSA library, libasound2)")


@contextlib.contextmanager
def _failing_as(what: str) -> Iterator[None]:
    """The two libraries share no base for their errors, so any error is the port's."""
    try:
        yield
    except Exception as error:
        raise PortError(f"{what} ({error})") from error
