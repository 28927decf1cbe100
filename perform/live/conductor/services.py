"""What the conductor needs from outside (processes, background jobs), and its error guard."""

import traceback
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, TypeVar

from perform.errors import PerformError
from perform.live.conductor.clock import ConductorClock
from perform.live.ipc.worker import Peer
from perform.live.messages import Remark, Report
from perform.live.port import protocol
from perform.live.recording.journal import AllSaved, Entry
from perform.live.workers import model_jobs
from perform.runners import continuator_jobs as jobs

Outcome = TypeVar("Outcome")
Arguments = ParamSpec("Arguments")
Finish = Callable[[Any], object]

_QUIET_SECONDS, _MOST_ERRORS = 2, 10


class BackgroundJobs:
    """A thread that runs jobs in order. With no `wake` to call, each is done on the spot."""

    def __init__(self, wake: Callable[[], object] | None = None) -> None:
        self._wake = wake
        self._thread = ThreadPoolExecutor(1) if wake else None
        self._under_way: deque[tuple[Future[Any], Finish | None, Finish | None]] = deque()

    def run(
        self,
        job: Callable[[], Outcome],
        then: Callable[[Outcome], object] | None = None,
        failed: Callable[[PerformError], object] | None = None,
        urgent: bool = True,
    ) -> None:
        """Start a job. `finish` calls `then` or `failed`, and only an `urgent` job wakes it."""
        future: Future[Outcome] = self._thread.submit(job) if self._thread else _on_the_spot(job)
        self._under_way.append((future, then, failed))
        if urgent and (wake := self._wake):
            future.add_done_callback(lambda _: wake())

    def finish(self) -> None:
        """Hand over what is done. An error that nobody asked for is raised here."""
        while self.has_finished:
            future, then, failed = self._under_way.popleft()
            if failed and isinstance(error := future.exception(), PerformError):
                failed(error)
                continue
            outcome = future.result()
            if then:
                then(outcome)

    def wait(self, timeout: float) -> bool:
        """Wait for the jobs that are left, and say whether they are all done."""
        return not wait([future for future, *_ in self._under_way], timeout).not_done

    @property
    def has_finished(self) -> bool:
        """Whether `finish` has something to hand over."""
        return bool(self._under_way) and self._under_way[0][0].done()


def _on_the_spot(job: Callable[[], Outcome]) -> Future[Outcome]:
    future: Future[Outcome] = Future()
    try:
        future.set_result(job())
    except Exception as error:
        future.set_exception(error)
    return future


class Services(NamedTuple):
    """The conductor's links to the outside, which tests replace to run it on a fake clock.

    Files are read and written on separate threads, so that a slow save never holds up the take.
    """

    report: Callable[[Report | Entry | AllSaved], object]
    start_port: Callable[[], Peer[protocol.Order, protocol.PortReport]]
    start_continuator: Callable[[], Peer[jobs.ContinuatorJob, jobs.ContinuatorResult]]
    start_runner: Callable[[], Peer[model_jobs.ModelJob, model_jobs.ModelResult]]
    reading: BackgroundJobs
    writing: BackgroundJobs
    wake: Callable[[], object]
    folder: Path
    """What relative paths start from. It may go while the music plays."""

    def tell(self, text: str) -> None:
        """Show the user a remark."""
        self.report(Remark(text))

    def warn(self, problem: object) -> None:
        """Show the user a problem."""
        self.report(Remark(str(problem), is_problem=True))


class ErrorGuard:
    """A caller that reports errors instead of raising them, since the music must not stop.

    Within `_QUIET_SECONDS` it reports no error twice, and no more than `_MOST_ERRORS`.
    """

    def __init__(self, clock: ConductorClock, services: Services) -> None:
        self._clock, self._services = clock, services
        self._told: dict[str, float] = {}

    def __call__(
        self, work: Callable[Arguments, object], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> None:
        try:
            work(*args, **kwargs)
        except PerformError as error:
            self._tell(str(error))
        except Exception:
            self._tell(f"a fault in Perform:\n{traceback.format_exc()}")

    def _tell(self, problem: str) -> None:
        now = self._clock.now
        self._told = {text: at for text, at in self._told.items() if at > now - _QUIET_SECONDS}
        if problem not in self._told and len(self._told) < _MOST_ERRORS:
            self._services.warn(problem)
            self._told[problem] = now

    def forget(self) -> None:
        """Report the next error even if it has just been reported."""
        self._told.clear()
