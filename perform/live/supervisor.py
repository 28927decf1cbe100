"""Keeps a conductor running for a client: one that dies or hangs is replaced, and goes on."""

from collections import deque
from collections.abc import Callable
from math import inf
from typing import Protocol

from perform.live.ipc.pipe import PipeClosedError
from perform.live.ipc.worker import RestartLimit
from perform.live.messages import Audition, Command, Do, Ended, Key, Leaving, Plan, Remark, Report
from perform.live.port.history import LastReports
from perform.live.recording.journal import AllSaved, Entry, Journal

_DIED = "the conductor has stopped unexpectedly; every note was released"
_MOST_RESTARTS, _WITHIN_SECONDS = 5, 30.0
_SAVING_SECONDS = 10.0  # after this, one more `quit` stops the wait


class ConductorPeer(Protocol):
    """What a supervisor uses of the conductor's process, so that a test can fake it."""

    def send(self, message: Plan | Journal | Command, /) -> None:
        """Send a message without blocking."""

    def receive(self) -> list[Report | Entry | AllSaved]:
        """Return what has come. Raises `PipeClosedError` once it has died or hung."""

    def hurry(self) -> None:
        """Take a shorter silence for a hang, since the performer is waiting."""

    def last_reports(self) -> LastReports | None:
        """Return what its port process left, once it has died."""

    def close(self) -> None:
        """Close the pipe, and wait for the process to exit."""


class Supervisor:
    """The owner of a conductor, with a copy of its journal from which to restart it.

    It has no thread and reads no clock: call `poll` often.
    """

    def __init__(self, plan: Plan, start: Callable[[], ConductorPeer]) -> None:
        self.has_ended = False
        self._plan, self._start = plan, start
        self._journal = Journal(records=plan.record is not None)
        self._restarts = RestartLimit(_MOST_RESTARTS, _WITHIN_SECONDS)
        self.restart()

    def restart(self) -> None:
        """Start a conductor, which goes on from the last one if there was one."""
        self.has_ended = self._is_saved = self._is_leaving = False
        self._pending: deque[Command | None] = deque()  # not yet obeyed; None if not to repeat
        self._obeyed = 0
        self._saving_since, self._is_saving_slowly, self._gives_up = inf, False, False
        self.conductor = self._start()
        if self._journal.latest.state:
            self.conductor.send(self._journal)
        else:
            self._journal = Journal(records=self._plan.record is not None)
        self.conductor.send(self._plan)

    def send(self, command: Command, may_repeat: bool = True) -> None:
        """Send a command. If it `may_repeat`, a new conductor gets it should this one die first."""
        if self.has_ended:
            return
        action = command.action if isinstance(command, Do) else None
        self._is_leaving |= action == "quit"
        self._gives_up |= action == "quit" and self._is_saving_slowly
        is_momentary = isinstance(command, Key | Audition)
        self._pending.append(command if may_repeat and not is_momentary else None)
        self.conductor.send(command)
        if action in ("panic", "quit"):
            self.conductor.hurry()

    def poll(self, now: float) -> list[Report]:
        """Return the new reports, and replace a dead conductor. The last is always an `Ended`."""
        if self.has_ended:
            return []
        if self._gives_up:
            self.has_ended = True
            return [Ended("your files are still being written; that goes on in the background")]
        try:
            received = self.conductor.receive()
        except PipeClosedError:
            return self._recover(now)
        reports: list[Report] = []
        for report in received:
            match report:
                case Entry():
                    self._add(report)
                case AllSaved():
                    self._is_saved = True
                case Ended(problem):
                    return reports + self._end(problem)
                case _:
                    self._saving_since = now if isinstance(report, Leaving) else self._saving_since
                    reports.append(report)
        if now > self._saving_since + _SAVING_SECONDS and not self._is_saving_slowly:
            self._is_saving_slowly = True
            reports.append(Remark("still writing; quit again to leave that to the background"))
        return reports

    def _add(self, entry: Entry) -> None:
        self._journal.add(entry)
        while self._obeyed < entry.checkpoint.commands:
            self._pending.popleft()
            self._obeyed += 1

    def _recover(self, now: float) -> list[Report]:
        self.conductor.close()
        if self._is_saved or not self._journal.latest.state:
            return self._end(None if self._is_saved or self._is_leaving else _DIED)
        from perform.live.recording.recovery import add_last_reports  # it brings the engine

        add_last_reports(self._journal, self.conductor.last_reports(), now)
        pending = list(filter(None, self._pending))
        if self._is_leaving and all(each in (Do("quit"), Do("panic")) for each in pending):
            return [Remark(_DIED, is_problem=True), *self._end(None)]
        if not self._restarts.take(now):
            self._restarts = RestartLimit(_MOST_RESTARTS, _WITHIN_SECONDS)  # for a restart by hand
            return self._end("the conductor keeps stopping; every note was released")
        self.restart()
        for command in pending:  # once only, in case it died of one of them
            self.send(command, may_repeat=False)
        return [Remark("the conductor has stopped, and is being started again", is_problem=True)]

    def _end(self, problem: str | None) -> list[Report]:
        self.has_ended = True
        self.conductor.close()
        reports: list[Report] = []
        if self._journal.latest.state and not self._is_saved:
            from perform.live.recording.save_on_exit import save_all  # it brings the engine

            failure = save_all(self._plan, self._journal, reports.append)
            problem = "\n".join(filter(None, (problem, failure))) or None
        return [*reports, Ended(problem)]
