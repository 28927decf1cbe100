"""The interfaces that the port process needs from a MIDI system."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Protocol

from perform.errors import PerformError

Deliver = Callable[[float, bytes], None]
"""Takes the time and bytes of an incoming message, on any thread."""

NO_JACK = "no JACK server is running"
_SCANS_AT_MOST = 4


class PortError(PerformError):
    """The error for a port that cannot be found or opened."""


class AmbiguousPortError(PortError):
    """The error for a name that fits several ports, so that waiting will not help."""


class PortNames(NamedTuple):
    """The names of the MIDI inputs and outputs, and of their MIDI system, if there is one."""

    system: str | None
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


class Port(Protocol):
    """An open input or output. Both methods may block."""

    def is_alive(self) -> bool:
        """Tell whether it still leads anywhere, as far as it knows itself."""

    def close(self) -> None:
        """Deliver what is left, and close."""


class Output(Port, Protocol):
    """An open output, which wants each message `lead` seconds before it is due."""

    @property
    def lead(self) -> float:
        """How many seconds early it must be given a message."""

    def send(self, messages: list[tuple[float, bytes]]) -> None:
        """Deliver each message at its time. They come sorted, but may precede an earlier call's."""


class Backend(Protocol):
    """One MIDI system. A port name of None makes a virtual port; failures are `PortError`."""

    def scan(self) -> PortNames:
        """List the ports. This can fail merely because one goes meanwhile."""

    def open_output(self, name: str | None) -> Output:
        """Open the output with this full name."""

    def open_input(self, name: str | None, deliver: Deliver) -> Port:
        """Open the input with this full name, and `deliver` each of its messages."""

    def watch_lead(self, changed: Callable[[], None]) -> None:
        """Call `changed`, on any thread, whenever its outputs come to want another lead."""

    def is_alive(self) -> bool:
        """Tell whether its server still runs."""

    def close(self) -> None:
        """Disconnect from the MIDI system."""


def scan_until_stable(backend: Backend, known: PortNames | None = None) -> PortNames:
    """Scan until a list is the `known` one, or comes twice.

    Ports are read one by one, so one that comes or goes meanwhile fails a scan or hides another.
    """
    for _ in range(_SCANS_AT_MOST - 1):
        with suppress(PortError):
            if (names := backend.scan()) == known:
                return names
            known = names
    return backend.scan()
