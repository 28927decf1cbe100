"""Slow jobs, done in order on another thread, since the conductor never waits."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from perform.errors import PerformError

Outcome = TypeVar("Outcome")
Finish = Callable[[Any], object]


class Errands:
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
