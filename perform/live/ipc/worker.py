"""Worker processes, which turn jobs into results: `Worker` in the parent, `serve` in the child."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from typing import Any, Generic, Protocol, TypeVar

from perform.live.ipc.child import connect_to_parent
from perform.live.ipc.pipe import HEARTBEAT_SECONDS, PipeClosedError

Job = TypeVar("Job", contravariant=True)
Result = TypeVar("Result")

MAX_SILENCE = 3.0
"""The seconds of silence after which a worker counts as hung, unless it asks for more."""


class Peer(Protocol[Job, Result]):
    """What a parent uses of a `Child`, so that a test can put a fake in its place."""

    def send(self, message: Job, /) -> None:
        """Send a message without blocking."""

    def receive(self, timeout: float | None = 0.0, /) -> list[Result]:
        """Return what has come, or raise `PipeClosedError`, as `Child.receive` does."""

    def close(self, timeout: float | None = ..., /) -> None:
        """Close the pipe, and give the process `timeout` seconds to exit."""

    @property
    def has_failed(self) -> bool:
        """Whether, once closed, it died or was killed."""


def close_and_drain(peer: Peer[Any, Result]) -> list[Result]:
    """Close `peer`, wait for it to exit, and return the messages that were not yet received."""
    peer.close()
    messages: list[Result] = []
    with suppress(PipeClosedError):
        while more := peer.receive(1.0):
            messages += more
    return messages


class RestartLimit:
    """A limit of `count` restarts in any `seconds`, for a process that keeps dying."""

    def __init__(self, count: int = 1, seconds: float = 0.5) -> None:
        self._seconds = seconds
        self._times: deque[float] = deque(maxlen=count)

    def take(self, now: float) -> bool:
        """Count a restart at `now` if the limit allows one, and return whether it does."""
        if len(self._times) == self._times.maxlen and now < self._times[0] + self._seconds:
            return False
        self._times.append(now)
        return True


class Worker(Generic[Job, Result]):
    """A worker process that is started when it is needed, and so again after it dies or hangs.

    Each new process is first sent `first_jobs()`, which can restore what the last one knew.
    """

    def __init__(
        self, start: Callable[[], Peer[Job, Result]], first_jobs: Callable[[], Iterable[Job]] = list
    ) -> None:
        self._start, self._first_jobs = start, first_jobs
        self._process: Peer[Job, Result] | None = None
        self._restarts = RestartLimit()

    def start(self) -> Peer[Job, Result]:
        """Start the process unless there is one, and return it."""
        if (process := self._process) is None:
            process = self._process = self._start()
            for job in self._first_jobs():
                process.send(job)
        return process

    def send(self, job: Job) -> None:
        """Send a job without blocking. It is lost if the process is dead, or dies."""
        self.start().send(job)

    def poll(self, now: float) -> list[Result]:
        """Return the results that have come, without waiting.

        Raises `PipeClosedError` once for each process that dies, as soon as another may be started.
        """
        try:
            return self._process.receive() if self._process else []
        except PipeClosedError:
            if not self._restarts.take(now):
                return []
            self.kill()
            raise

    def call(self, job: Job) -> Result:
        """Send a job and wait for its result. Raises `PipeClosedError` if the process dies."""
        process = self.start()
        process.send(job)
        try:
            return process.receive(None)[0]
        except PipeClosedError:
            self.kill()
            raise

    def close(self) -> list[Result]:
        """Wait for the process to exit, and return its last results."""
        process, self._process = self._process, None
        return close_and_drain(process) if process else []

    def kill(self) -> None:
        """End the process at once. Another thread may do this to interrupt a `call`."""
        process, self._process = self._process, None
        if process:
            process.close(0.0)


def serve(
    set_up: Callable[[Callable[[Result], None]], Callable[[Job], Result]],
    max_silence: float = MAX_SILENCE,
    long_job_silence: Callable[[Job], float | None] = lambda _: None,
    abandons_jobs: bool = False,
) -> None:
    """In a worker process, do each job in order and send its result, until the parent hangs up.

    `set_up` is given a function that sends progress, and returns the function that does a job.
    A job that takes `max_silence` seconds counts as a hang. But one for which `long_job_silence`
    gives a number may take any time, if the process is never frozen for that many seconds.
    The jobs that are left at the end are finished, unless it `abandons_jobs`.
    """
    parent = connect_to_parent()

    def exit_with_parent() -> None:
        parent.hung_up.wait()
        os._exit(0)

    if abandons_jobs:
        threading.Thread(target=exit_with_parent, daemon=True).start()
    work = set_up(parent.send)
    with suppress(PipeClosedError):
        while True:
            parent.keep_alive(max_silence)
            for job in parent.receive(2 * HEARTBEAT_SECONDS):
                seconds = long_job_silence(job)
                with parent.busy(seconds) if seconds else nullcontext():
                    parent.send(work(job))
    parent.close()
