"""All that the conductor needs from outside, so that tests can run it on a fake clock."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from perform.errors import PerformError
from perform.live.ipc.worker import Peer
from perform.live.messages import Remark, Report
from perform.live.port import protocol
from perform.live.recording.journal import AllSaved, Entry
from perform.live.workers import model_jobs
from perform.runners import continuator_jobs as jobs

Outcome = TypeVar("Outcome")
Finish = Callable[[Any], object]


class BackgroundJobs:
    """Runs jobs in order on a thread. With no `wake` to call, each is done on the spot."""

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
        """`then` or `failed` is called by `finish`, for which only an `urgent` job wakes."""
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
    """Files are read and written by errands, apart, so that a slow save never holds up the take."""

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
        self.report(Remark(text))

    def warn(self, problem: object) -> None:
        self.report(Remark(str(problem), is_problem=True))
