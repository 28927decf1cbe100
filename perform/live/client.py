"""A client's handle on a performance, for the terminal and for programs."""

from collections.abc import Callable
from types import TracebackType
from typing import Self

from perform.live.messages import MESSAGES, Command, Do, Ended, Plan, Report
from perform.live.pipes import Child, PipeClosedError

DIED = "the conductor has stopped unexpectedly; every note was released"


class Performance:
    """Starts the conductor. Send it commands, receive its reports, and close it.

    The last report is always an `Ended`, even if the conductor dies. `bell` is called, on another
    thread, whenever there is something to receive.
    """

    def __init__(self, plan: Plan, bell: Callable[[], object] | None = None) -> None:
        self.has_ended = False
        self._conductor = Child[Plan | Command, Report](
            "perform.live.conductor", MESSAGES, bell=bell
        )
        self._conductor.send(plan)

    @property
    def pid(self) -> int:
        return self._conductor.process.pid

    def send(self, command: Command) -> None:
        """This never waits. A command that cannot be obeyed comes back as a `Remark`."""
        self._conductor.send(command)

    def receive(self, timeout: float | None = 0.0) -> list[Report]:
        """What has been reported, waiting up to `timeout` seconds for the first."""
        if self.has_ended:
            return []
        try:
            reports = self._conductor.receive(timeout)
        except PipeClosedError:
            reports = [Ended(DIED)]
        self.has_ended = any(isinstance(report, Ended) for report in reports)
        return reports

    def close(self) -> list[Report]:
        """Release every note, finish the take, and return the last reports."""
        self.send(Do("quit"))
        self._conductor.close()
        reports = []
        while not self.has_ended:
            reports += self.receive(None)
        return reports

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self.close()
