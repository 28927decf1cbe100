"""What the port process needs from a MIDI system."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from perform.errors import PerformError

Hear = Callable[[float, bytes], None]
"""Takes the time and bytes of an incoming message, on any thread."""

NO_JACK = "no JACK server is running"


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

    def scan(self) -> PortNames: ...

    def open_output(self, name: str | None) -> Output: ...

    def open_input(self, name: str | None, hear: Hear) -> Port: ...

    def is_alive(self) -> bool:
        """Tell whether its server still runs."""

    def close(self) -> None: ...
