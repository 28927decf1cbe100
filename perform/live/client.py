"""`Performance`, through which the terminal and programs start and control a performance."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from math import inf
from time import perf_counter, sleep
from types import NoneType, TracebackType
from typing import Any, Self

from perform.live.ipc.child import Child
from perform.live.ipc.pipe import HEARTBEAT_SECONDS
from perform.live.ipc.streams import read_items, split_lines
from perform.live.messages import Command, Do, Ended, Plan, Report
from perform.live.port.history import MARK, LastReports
from perform.live.recording.journal import AllSaved, Entry, Journal
from perform.live.supervisor import Supervisor
from perform.wording import printable

_LAST_REPORTS_SECONDS = 1.0
_LONGEST_WAIT = 1.0  # on Windows, no signal ends a wait


class _ConductorProcess(Child[Plan | Journal | Command, Report | Entry | AllSaved]):
    """The conductor as a child. Its standard error, which its children share, is passed on."""

    def __init__(self, wake: Callable[[], object]) -> None:
        super().__init__("perform.live.conductor", wake, reads_errors=True)
        self._last: LastReports | None = None
        self._got_last_reports = threading.Event()
        assert self.process.stderr
        read_items(self.process.stderr, split_lines, self._read_error)

    def _read_error(self, line: bytes | None) -> None:
        if line is None or line.startswith(MARK):
            if line and (last := LastReports.of_line(line)):
                self._last = last
            self._got_last_reports.set()
        elif line.strip():
            with suppress(OSError, ValueError):  # the terminal may have gone
                print(printable(line.decode(errors="replace").rstrip()), file=sys.stderr)

    def last_reports(self) -> LastReports | None:
        """Return what its port process wrote on losing it, waiting a moment for that."""
        self._got_last_reports.wait(_LAST_REPORTS_SECONDS)
        return self._last


def _require_plain(value: Any) -> None:
    """Raise TypeError for an object of the caller's own, which the conductor may not unpickle."""
    kind = type(value)
    if kind in (tuple, list, frozenset, dict) or kind.__module__ == Plan.__module__:
        for item in value.items() if kind is dict else value:
            _require_plain(item)
    elif kind not in (NoneType, bool, int, float, str, bytes, Fraction):
        raise TypeError(f"a {kind.__name__} cannot be sent to a performance")


class Performance:
    """A live performance in processes of its own. Send it commands, receive reports, and close it.

    A conductor that dies or hangs is replaced. The last report is always an `Ended`. `bell` is
    called, on another thread, whenever there is something to receive.
    """

    def __init__(self, plan: Plan, bell: Callable[[], object] | None = None) -> None:
        _require_plain(plan)
        self.has_ended = False
        self._wake_caller = bell or (lambda: None)
        self._woken, self._lock = threading.Event(), threading.RLock()
        self._unread: list[Report] = []
        self._supervisor = Supervisor(plan, self._start)
        threading.Thread(target=self._watch, daemon=True).start()

    def _start(self) -> _ConductorProcess:
        self._conductor = _ConductorProcess(self._wake)
        return self._conductor

    def _wake(self) -> None:
        self._woken.set()
        self._wake_caller()

    def _watch(self) -> None:
        """Poll on a thread, so that a hang is noticed even while the program is not receiving."""
        while not self._supervisor.has_ended:
            sleep(HEARTBEAT_SECONDS)
            if self._poll():
                self._wake()

    def _poll(self) -> bool:
        with self._lock:
            self._unread += (reports := self._supervisor.poll(perf_counter()))
        return bool(reports)

    @property
    def pid(self) -> int:
        """The process id of the present conductor."""
        return self._conductor.process.pid

    def send(self, command: Command) -> None:
        """Send a command without waiting. One that cannot be obeyed comes back as a `Remark`."""
        if not isinstance(command, Command):
            raise TypeError(f"a {type(command).__name__} is not a command")
        _require_plain(command)
        with self._lock:
            self._supervisor.send(command)

    def receive(self, timeout: float | None = 0.0) -> list[Report]:
        """Return the new reports, waiting up to `timeout` seconds (None: for ever) for any."""
        give_up = inf if timeout is None else perf_counter() + timeout
        while not self.has_ended:
            self._woken.clear()
            with self._lock:
                self._poll()
                reports, self._unread = self._unread, []
            if reports or (left := give_up - perf_counter()) <= 0:
                self.has_ended = any(isinstance(report, Ended) for report in reports)
                return reports
            self._woken.wait(min(left, _LONGEST_WAIT))
        return []

    def restart(self) -> None:
        """Go on from where the performance was, if it has ended."""
        if self.has_ended:
            self.has_ended = False
            with self._lock:
                self._supervisor.restart()
            threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> list[Report]:
        """Release every note, finish the take, and return the last reports."""
        self.send(Do("quit"))
        reports = []
        while not self.has_ended:
            reports += self.receive(None)
        return reports

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self.close()
