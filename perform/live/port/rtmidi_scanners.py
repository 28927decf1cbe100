"""Listing RtMidi's ports, again and again, with no new handle for each look."""

import ctypes
import re
from collections import Counter
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from perform.live.port.backend import NO_JACK, PortError
from perform.live.port.names import CLIENT

_NAME = f"{CLIENT}-scan"
WINDOWS_API = 4
_ALSA_CLIENTS = Path("/proc/asound/seq/clients")
_NO_START_SERVER = 1
_IS_SINK, _IS_SOURCE = 1, 2
_Shutdown = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def port_names(client: Any) -> list[str]:
    """Return the ports that an RtMidi client can open, in its order, by names that last."""
    # RtMidi gives UTF-8, which python-rtmidi would read as Latin-1 or Mac Roman.
    is_guessing = type(client).__module__.startswith("rtmidi")
    listed = client.get_ports(encoding="utf-8") if is_guessing else client.get_ports()
    names = [name or "unnamed" for name in listed]
    if int(client.get_current_api()) == WINDOWS_API:
        # Each has its place in the list added, which changes as other devices come and go.
        names = [name.removesuffix(f" {place}") for place, name in enumerate(names)]
    namesakes: Counter[str] = Counter()
    for place, name in enumerate(names):
        namesakes[name] += 1
        if namesakes[name] > 1:
            names[place] = f"{name} #{namesakes[name]}"
    return names


class Scanner:
    """Two RtMidi clients that never open a port."""

    def __init__(self, library: Any, api: object) -> None:
        self._clients = library.MidiIn(api, _NAME), library.MidiOut(api, _NAME)
        self.is_alive = True

    def scan(self) -> tuple[list[str], list[str]]:
        """Return the ports we can hear, and those we can play to."""
        return port_names(self._clients[0]), port_names(self._clients[1])

    def is_connected(self, cable: str) -> bool:
        """Tell whether our end of a connection still has another, which RtMidi cannot see."""
        return True

    def close(self) -> None:
        self.is_alive = False
        for client in self._clients:
            client.delete()


class AlsaScanner(Scanner):
    """Also reads the kernel's list of the sequencer's connections."""

    def is_connected(self, cable: str) -> bool:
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
    """Asks JACK itself.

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
        return self._ports(_IS_SOURCE), self._ports(_IS_SINK)

    def is_connected(self, cable: str) -> bool:
        jack = self._jack
        names = [name for name in self._ports(0) if name.endswith(f":{cable}")]
        ports = [jack.jack_port_by_name(self._client, name.encode()) for name in names]
        return any(port and jack.jack_port_connected(ctypes.c_void_p(port)) for port in ports)

    def close(self) -> None:
        self.is_alive = False
        self._jack.jack_client_close(self._client)

    def _ports(self, flags: int) -> list[str]:
        found = self._jack.jack_get_ports(self._client, None, b"midi", ctypes.c_ulong(flags))
        if not found:
            return []
        names = [
            name.decode(errors="replace") for name in takewhile(bool, (found[n] for n in count()))
        ]
        self._jack.jack_free(found)
        return names
