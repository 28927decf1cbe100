"""What the port process needs from a MIDI system."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Protocol

from perform.errors import PerformError

Hear = Callable[[float, bytes], None]
"""Takes the time and bytes of an incoming message, on any thread."""

NO_JACK = "no JACK server is running"
_SCANS_AT_MOST = 4


class PortError(PerformError):
    """A port cannot be found or opened."""


class AmbiguousPortError(PortError):
    """A name fits several ports, so waiting will not help."""


class PortNames(NamedTuple):
    """The ports we can hear and those we can play to, and whose they are, if anyone's."""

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
    def lead(self) -> float: ...

    def send(self, messages: list[tuple[float, bytes]]) -> None:
        """Deliver each message at its time. They come sorted, but may precede an earlier call's."""


class Backend(Protocol):
    """One MIDI system. A port name of None makes a virtual port; failures are `PortError`."""

    def scan(self) -> PortNames:
        """List the ports. This can fail merely because one goes meanwhile."""

    def open_output(self, name: str | None) -> Output: ...

    def open_input(self, name: str | None, hear: Hear) -> Port: ...

    def watch_lead(self, changed: Callable[[], None]) -> None:
        """Call `changed`, on any thread, whenever its outputs come to want another lead."""

    def is_alive(self) -> bool:
        """Tell whether its server still runs."""

    def close(self) -> None: ...


def scan_patiently(backend: Backend, known: PortNames | None = None) -> PortNames:
    """Scan until a list is the `known` one, or comes twice.

    Ports are read one by one, so one that comes or goes meanwhile fails a scan or hides another.
    """
    for _ in range(_SCANS_AT_MOST - 1):
        with suppress(PortError):
            if (names := backend.scan()) == known:
                return names
            known = names
    return backend.scan()
