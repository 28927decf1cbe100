"""All that the conductor needs from outside, so that tests can run it on a fake clock."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from perform.errors import PerformError
from perform.live.messages import Remark, Report
from perform.live.pipes import PipeClosedError
from perform.live.port import protocol
from perform.live.recording.journal import AllSaved, Entry
from perform.live.workers import model_jobs
from perform.runners import continuator_jobs as jobs

Outcome = TypeVar("Outcome")
Finish = Callable[[Any], object]


class BackgroundJobs:
    """With no `bell` to ring when one is done, each is done on the spot."""

    def __init__(self, bell: Callable[[], object] | None = None) -> None:
        self._bell = bell
        self._thread = ThreadPoolExecutor(1) if bell else None
        self._under_way: deque[tuple[Future[Any], Finish | None, Finish | None]] = deque()

    def run(
        self,
        job: Callable[[], Outcome],
        then: Callable[[Outcome], object] | None = None,
        failed: Callable[[PerformError], object] | None = None,
        urgent: bool = True,
    ) -> None:
        """`then` or `failed` is called by `finish`, for which only an `urgent` job rings."""
        future: Future[Outcome] = self._thread.submit(job) if self._thread else _on_the_spot(job)
        self._under_way.append((future, then, failed))
        if urgent and (bell := self._bell):
            future.add_done_callback(lambda _: bell())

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


Sent = TypeVar("Sent", contravariant=True)
Received = TypeVar("Received")

RESTART_SECONDS = 0.5
"""The least time between two starts of a process that keeps dying."""


class Peer(Protocol[Sent, Received]):
    def send(self, message: Sent, /) -> None: ...

    def receive(self, timeout: float = 0.0, /) -> list[Received]: ...

    def close(self) -> None: ...

    @property
    def has_failed(self) -> bool: ...


def last_words(peer: Peer[Any, Received]) -> list[Received]:
    """All that a peer that has been closed had still to say."""
    words: list[Received] = []
    with suppress(PipeClosedError):
        while more := peer.receive(1.0):
            words += more
    return words


class Services(NamedTuple):
    """Files are read and written by errands, apart, so that a slow save never holds up the take."""

    report: Callable[[Report | Entry | AllSaved], object]
    start_port: Callable[[], Peer[protocol.Order, protocol.PortReport]]
    start_continuator: Callable[[], Peer[jobs.ContinuatorJob, jobs.ContinuatorResult]]
    start_runner: Callable[[], Peer[model_jobs.ModelJob, model_jobs.ModelResult]]
    reading: BackgroundJobs
    writing: BackgroundJobs
    bell: Callable[[], object]
    folder: Path
    """What relative paths start from. It may go while the music plays."""

    def tell(self, text: str) -> None:
        self.report(Remark(text))

    def warn(self, problem: object) -> None:
        self.report(Remark(str(problem), is_problem=True))
