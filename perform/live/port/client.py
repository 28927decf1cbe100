"""Starts and closes the port process, for the conductor."""

from collections.abc import Callable

from perform.live.ipc.child import Child
from perform.live.port.protocol import Order, PortReport, Quit


class PortProcess(Child[Order, PortReport]):
    """The port process as a child: `send` it orders, `receive` its reports, and `close` it.

    Closing releases every note, and the last reports can still be received afterwards. `receive`
    raises `PipeClosedError` when the process has gone, or has hung.
    """

    def __init__(self, wake: Callable[[], object] | None = None) -> None:
        super().__init__("perform.live.port", wake)

    def close(self, timeout: float | None = 5.0) -> None:
        """Order it to quit, and give it `timeout` seconds to exit."""
        self.send(Quit())  # a pipe that just closes means that the conductor has died
        super().close(timeout)
