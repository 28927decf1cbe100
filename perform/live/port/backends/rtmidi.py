"""Opens ports through RtMidi, which sends each message the moment it is given it."""

import contextlib
import ctypes
import re
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import count, takewhile
from pathlib import Path
from time import perf_counter, sleep
from typing import Any, NamedTuple

from perform.live.port.backends import names
from perform.live.port.backends.base import NO_JACK, Deliver, PortError, PortNames
from perform.live.port.backends.names import CLIENT
from perform.music.general_midi import NOTE_OFF

_NAME = f"{CLIENT}-scan"
WINDOWS_API = 4
_ALSA_CLIENTS = Path("/proc/asound/seq/clients")
_NO_START_SERVER = 1
_IS_SINK, _IS_SOURCE = 1, 2
_Shutdown = ctypes.CFUNCTYPE(None, ctypes.c_void_p)

# A timed wait overshoots by up to about this, so it ends early and a busy loop does the rest.
_SPIN_SECONDS = {"win32": 0.0025, "darwin": 0.0012}.get(sys.platform, 0.0005)
# A JACK period's buffer holds a few thousand messages, and RtMidi loses those beyond.
_BURST, _BURST_PAUSE_SECONDS = 1000, 0.025
_JACK_CYCLE_SECONDS = 0.05  # a period of 2,048 frames, with room to spare
_QUIET_SECONDS = 0.05
# Clients that must never be deleted, since part of them would be freed twice: those of a JACK
# server that has gone, and a Windows input that has failed to close (RtMidi issue 376).
_NEVER_DELETED: list[object] = []


class MidiSystem(NamedTuple):
    """A MIDI system that RtMidi can use."""

    name: str
    api: int  # RtMidi's own number for it


CORE_MIDI, ALSA = MidiSystem("CoreMIDI", 1), MidiSystem("ALSA", 2)
JACK, WINDOWS = MidiSystem("JACK", 3), MidiSystem(names.WINDOWS_MIDI, WINDOWS_API)


def port_names(client: Any) -> list[str]:
    """Return the ports that an RtMidi client can open, in its order, by names that last."""
    # RtMidi gives UTF-8, which python-rtmidi would read as Latin-1 or Mac Roman.
    is_guessing = type(client).__module__.startswith("rtmidi")
    listed = client.get_ports(encoding="utf-8") if is_guessing else client.get_ports()
    names = [name or "unnamed" for name in listed]
    if int(client.get_current_api()) == WINDOWS_API:
        # Each has its place in the list added, which changes as other devices come and go.
        names = [name.removesuffix(f" {place}") for place, name in enumerate(names)]
    seen: Counter[str] = Counter()
    for place, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            names[place] = f"{name} #{seen[name]}"
    return names


class PortScanner:
    """A lister of ports, made of two RtMidi clients that never open one."""

    def __init__(self, library: Any, api: object) -> None:
        self._clients = library.MidiIn(api, _NAME), library.MidiOut(api, _NAME)
        self.is_alive = True

    def scan(self) -> tuple[list[str], list[str]]:
        """Return the names of the inputs and of the outputs."""
        return port_names(self._clients[0]), port_names(self._clients[1])

    def is_connected(self, cable: str) -> bool:
        """Tell whether our end of a connection still has another, which RtMidi cannot see."""
        return True

    def close(self) -> None:
        """Delete both clients."""
        self.is_alive = False
        for client in self._clients:
            client.delete()


class AlsaScanner(PortScanner):
    """A scanner that also reads the kernel's list of the ALSA sequencer's connections."""

    def is_connected(self, cable: str) -> bool:
        """Tell whether the kernel lists a connection for `cable`. If in doubt, it does."""
        try:
            clients = _ALSA_CLIENTS.read_text(errors="replace")
        except OSError:  # a container may hide it
            return True
        # A port's line is followed by "Connecting To" or "Connected From".
        return not re.search(rf'"{cable}".*\n(?! +Connect)', clients)


def load_libjack() -> ctypes.CDLL:
    """Load the system's libjack, so that an RtMidi imported after this uses it.

    The copy in RtMidi's wheel may not speak the protocol of the installed server.
    """
    try:
        return ctypes.CDLL("libjack.so.0", ctypes.RTLD_GLOBAL)
    except OSError as error:
        raise PortError(NO_JACK) from error


class JackScanner:
    """A lister of ports that asks libjack itself.

    RtMidi's own clients would be woken in every JACK cycle, and never learn that the server has
    gone: they would go on listing its ports, and hang on sending to them.
    """

    def __init__(self, jack: ctypes.CDLL) -> None:
        self._jack = jack
        jack.jack_client_open.restype = ctypes.c_void_p
        jack.jack_get_ports.restype = ctypes.POINTER(ctypes.c_char_p)
        jack.jack_port_by_name.restype = ctypes.c_void_p
        self._client = ctypes.c_void_p(
            jack.jack_client_open(_NAME.encode(), _NO_START_SERVER, None)
        )
        if not self._client:
            raise PortError(NO_JACK)
        self.is_alive = True
        self._on_shutdown = _Shutdown(lambda _: setattr(self, "is_alive", False))
        jack.jack_on_shutdown(self._client, self._on_shutdown, None)

    def scan(self) -> tuple[list[str], list[str]]:
        """Return the names of the inputs and of the outputs."""
        return self._ports(_IS_SOURCE), self._ports(_IS_SINK)

    def is_connected(self, cable: str) -> bool:
        """Tell whether our port `cable` is still connected to another."""
        jack = self._jack
        names = [name for name in self._ports(0) if name.endswith(f":{cable}")]
        ports = [jack.jack_port_by_name(self._client, name.encode()) for name in names]
        return any(port and jack.jack_port_connected(ctypes.c_void_p(port)) for port in ports)

    def close(self) -> None:
        """Close the JACK client."""
        self.is_alive = False
        self._jack.jack_client_close(self._client)

    def _ports(self, flags: int) -> list[str]:
        found = self._jack.jack_get_ports(self._client, None, b"midi", ctypes.c_ulong(flags))
        if not found:
            return []
        listed = takewhile(bool, (found[n] for n in count()))  # it ends with a null pointer
        names = [name.decode(errors="replace") for name in listed]
        self._jack.jack_free(found)
        return names


class RtMidiBackend:
    """A `Backend` on python-rtmidi, or on supriya-midi for a Python that it has no wheels for."""

    def __init__(self, system: MidiSystem) -> None:
        self._system = system
        libjack = load_libjack() if system == JACK else None
        self._library = _import_library()
        compiled = getattr(self._library, "get_compiled_api", None)
        apis = {int(api): api for api in (compiled or self._library.get_compiled_apis)()}
        if system.api not in apis:  # RtMidi would quietly take another
            raise PortError(f"RtMidi was built without {system.name}")
        self._api = apis[system.api]
        with _failing_as(f"{system.name} cannot be opened"):
            native = AlsaScanner if system == ALSA else PortScanner
            self.scanner = JackScanner(libjack) if libjack else native(self._library, self._api)

    def scan(self) -> PortNames:
        """List the ports, but for our own cables."""
        with _failing_as(f"{self._system.name} cannot list its ports"):
            sources, sinks = self.scanner.scan()
        return PortNames(
            self._system.name, names.without_cables(sources), names.without_cables(sinks)
        )

    def open_output(self, name: str | None) -> "_RtMidiOutput":
        """Open an output, with an RtMidi client of its own."""
        return _RtMidiOutput(*self._open(self._library.MidiOut, name, names.VIRTUAL_OUTPUT), self)

    def open_input(self, name: str | None, deliver: Deliver) -> "_RtMidiInput":
        """Open an input, with an RtMidi client of its own."""
        client, cable = self._open(self._library.MidiIn, name, names.VIRTUAL_INPUT)
        return _RtMidiInput(client, cable, self, deliver)

    def watch_lead(self, changed: Callable[[], None]) -> None:
        """Do nothing, since the lead is fixed."""

    def is_alive(self) -> bool:
        """Tell whether it is still open and, on JACK, the server still runs."""
        return self.scanner.is_alive

    def close(self) -> None:
        """Close the scanner. Each port is closed by itself."""
        self.scanner.close()

    def settle(self) -> None:
        """Wait until what was just done has taken effect, which on JACK is a cycle later."""
        sleep(_JACK_CYCLE_SECONDS if self._system == JACK else 0.005)

    def _open(self, kind: Any, name: str | None, virtual_name: str) -> tuple[Any, str | None]:
        """Return a client with its port open, and the name of our end if that is not virtual."""
        if name is None and self._system == WINDOWS:
            raise PortError(
                "Windows has no virtual MIDI ports: name a loopback port, made in the MIDI "
                f"Settings app of Windows MIDI Services or with loopMIDI. {names.LOOPMIDI_ADVICE}"
            )
        cable = None if name is None else names.cable_name()
        failure = f'"{name or virtual_name}" cannot be opened'
        if self._system == WINDOWS:  # where most drivers serve one program at a time
            failure += ": another program, such as a DAW, may be using it"
        with _failing_as(failure):
            client = kind(self._api, names.CLIENT if name is None else f"{names.CLIENT}-cable")
            try:
                if name is None:
                    client.open_virtual_port(virtual_name)
                else:
                    number = port_names(client).index(name)
                    client.open_port(number, cable)
            except BaseException:
                client.delete()
                raise
        self.settle()
        return client, cable


class _RtMidiPort:
    def __init__(self, client: Any, cable: str | None, backend: RtMidiBackend) -> None:
        self._client, self._cable, self._backend = client, cable, backend
        self._failed = False

    def is_alive(self) -> bool:
        if self._failed or not self._backend.is_alive():
            return False
        # A port that went and came back between two scans has lost its connection.
        return self._cable is None or self._backend.scanner.is_connected(self._cable)

    def close(self) -> None:
        if not self._backend.is_alive():
            _NEVER_DELETED.append(self._client)
            return
        self._backend.settle()
        try:
            self._client.close_port()
        except Exception:  # unplugged, in whichever way this driver says so
            _NEVER_DELETED.append(self._client)
        else:
            self._client.delete()


class _RtMidiOutput(_RtMidiPort):
    lead = _SPIN_SECONDS
    _burst, _burst_began = 0, 0.0  # how many messages have gone with no pause, and since when

    def send(self, messages: list[tuple[float, bytes]]) -> None:
        if self._failed or not self._backend.is_alive():
            return
        send_message = self._client.send_message
        latest = perf_counter() + self.lead
        if latest > self._burst_began + _BURST_PAUSE_SECONDS:
            self._burst, self._burst_began = 0, latest
        try:
            for due, message in messages:
                if message[0] & 0xF0 != NOTE_OFF:  # nobody hears a release come slightly early
                    due = min(due, latest)
                    while perf_counter() < due:
                        pass
                send_message(message)
                self._burst += 1
                if self._burst == _BURST:
                    sleep(_BURST_PAUSE_SECONDS)
                    self._burst, self._burst_began = 0, perf_counter()
        except Exception:  # unplugged, in whichever way this driver says so; a scan will see to it
            self._failed = True


class _RtMidiInput(_RtMidiPort):
    def __init__(
        self, client: Any, cable: str | None, backend: RtMidiBackend, deliver: Deliver
    ) -> None:
        super().__init__(client, cable, backend)
        self._deliver = deliver
        self._closing = False
        self._cancelled = threading.Lock()
        client.ignore_types(sysex=True, timing=False, active_sense=True)
        client.set_callback(self._receive)

    def close(self) -> None:
        # Closing holds the interpreter while it waits for RtMidi's thread, so no callback may be
        # waiting for it; and cancelling frees what such a callback is about to use. So on a busy
        # port the callback cancels itself, and only on a quiet one do we.
        self._closing = True
        sleep(_QUIET_SECONDS)
        self._cancel()
        super().close()

    def _cancel(self) -> None:
        if self._cancelled.acquire(blocking=False):
            self._client.cancel_callback()

    def _receive(self, event: Any, *_: object) -> None:
        if self._closing:
            self._cancel()
        else:  # python-rtmidi pairs the bytes with a time, and supriya-midi passes them alone
            self._deliver(perf_counter(), bytes(event[0] if isinstance(event, tuple) else event))


def _import_library() -> Any:
    for name in ("rtmidi", "supriya_midi"):
        with contextlib.suppress(ImportError):
            return import_module(name)
    raise PortError(
        "RtMidi cannot be loaded (on Linux it needs the ALSA library, libasound2; "
        "on Windows, Microsoft's Visual C++ Redistributable)"
    )


@contextlib.contextmanager
def _failing_as(what: str) -> Iterator[None]:
    """Turn any error into a `PortError`, since the two libraries share no base for theirs."""
    try:
        yield
    except PortError:
        raise
    except Exception as error:
        raise PortError(f"{what} ({error})") from error
