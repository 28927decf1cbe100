"""A client's handle on a performance, for the terminal and for programs."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from math import inf
from time import perf_counter, sleep
from types import TracebackType
from typing import Self

from perform.live.messages import Command, Do, Ended, Plan, Report
from perform.live.pipes import LOOK_SECONDS, Child, read_lines
from perform.live.port.history import MARK, LastReports
from perform.live.recording.journal import MESSAGES, AllSaved, Entry, Restart
from perform.live.supervisor import Supervisor
from perform.wording import printable

_LAST_REPORTS_SECONDS = 1.0
_LONGEST_WAIT = 1.0  # on Windows, no signal ends a wait


class _ConductorProcess(Child[Plan | Restart | Command, Report | Entry | AllSaved]):
    """Its children share its standard error, which is passed on to ours."""

    def __init__(self, bell: Callable[[], object]) -> None:
        super().__init__("perform.live.conductor", MESSAGES, bell=bell, reads_errors=True)
        self._last: LastReports | None = None
        self._has_spoken = threading.Event()
        assert self.process.stderr
        read_lines(self.process.stderr, self._read_error)

    def _read_error(self, line: bytes | None) -> None:
        if line is None or line.startswith(MARK):
            with suppress(ValueError):  # another process may have written into it
                self._last = LastReports.of_line(line) if line else self._last
            self._has_spoken.set()
        elif line.strip():
            with suppress(OSError, ValueError):  # the terminal may have gone
                print(printable(line.decode(errors="replace").rstrip()), file=sys.stderr)

    def last_reports(self) -> LastReports | None:
        self._has_spoken.wait(_LAST_REPORTS_SECONDS)
        return self._last


class Performance:
    """Starts the conductor. Send it commands, receive its reports, and close it.

    A conductor that dies or hangs is replaced. The last report is always an `Ended`. `bell` is
    called, on another thread, whenever there is something to receive.
    """

    def __init__(self, plan: Plan, bell: Callable[[], object] | None = None) -> None:
        self.has_ended = False
        self._bell = bell or (lambda: None)
        self._rung, self._lock = threading.Event(), threading.RLock()
        self._unread: list[Report] = []
        self._supervisor = Supervisor(plan, self._start)
        threading.Thread(target=self._watch, daemon=True).start()

    def _start(self) -> _ConductorProcess:
        self._conductor = _ConductorProcess(self._ring)
        return self._conductor

    def _ring(self) -> None:
        self._rung.set()
        self._bell()

    def _watch(self) -> None:
        """So that a hang is noticed even while the program is not receiving."""
        while not self._supervisor.has_ended:
            sleep(LOOK_SECONDS)
            if self._poll():
                self._ring()

    def _poll(self) -> bool:
        with self._lock:
            self._unread += (reports := self._supervisor.poll(perf_counter()))
        return bool(reports)

    @property
    def pid(self) -> int:
        return self._conductor.process.pid

    def send(self, command: Command) -> None:
        """This does not wait to be obeyed. A command that cannot be comes back as a `Remark`."""
        with self._lock:
            self._supervisor.send(command)

    def receive(self, timeout: float | None = 0.0) -> list[Report]:
        """What has been reported, waiting up to `timeout` seconds for the first."""
        give_up = inf if timeout is None else perf_counter() + timeout
        while not self.has_ended:
            self._rung.clear()
            with self._lock:
                self._poll()
                reports, self._unread = self._unread, []
            if reports or (left := give_up - perf_counter()) <= 0:
                self.has_ended = any(isinstance(report, Ended) for report in reports)
                return reports
            self._rung.wait(min(left, _LONGEST_WAIT))
        return []

    def restart(self) -> None:
        """After it has ended, go on from where it was."""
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
