"""Many jobs of one kind, on all cores or on a cluster."""

import logging
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from time import perf_counter
from typing import Any, Generic, TypeAlias, TypeVar, cast

from perform.errors import PerformError
from perform.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_WORKERS = 3.0  # seconds of work: starting them costs about one
_PATIENCE = 3  # seconds for a cluster to answer


def map_jobs(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    doing: str = "",
    progress: Progress | None = None,
    cluster: str | None = None,
    seconds: float = 0,
) -> Iterator[Result]:
    """Yield `work(item)` for each item in order, the same wherever it is done.

    Jobs run here until their pace shows that the rest will repay starting workers. `seconds`,
    a guess at the whole, can settle that at the start. With the address of a Dask `cluster`,
    all run there, so they should take and give data, not the names of files.
    """
    jobs = [_Job(work, item) for item in items]
    outcomes = _on_this_machine(jobs, seconds) if cluster is None else _on_cluster(jobs, cluster)
    if progress:
        progress(0, len(jobs), doing)
    try:
        for done, outcome in enumerate(outcomes, 1):
            if isinstance(outcome, _Refusal):
                raise outcome.error()
            if progress:
                progress(done, len(jobs), doing)
            yield outcome
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib's, of jobs left undone
            outcomes.close()


@dataclass(frozen=True)
class _Refusal:
    """A user's error in pieces, since pickle cannot rebuild one that has its own arguments."""

    kind: type[PerformError]
    args: tuple[object, ...]
    fields: dict[str, object]

    def error(self) -> PerformError:
        error = self.kind.__new__(self.kind, *self.args)
        vars(error).update(self.fields)
        return error


_Outcomes: TypeAlias = Generator[Result | _Refusal, None, None]


@dataclass(frozen=True, eq=False, repr=False)
class _Job(Generic[Item, Result]):
    work: Callable[[Item], Result]
    item: Item

    def __call__(self) -> Result | _Refusal:
        from threadpoolctl import threadpool_limits

        try:
            with threadpool_limits(1):  # more threads would add in another order
                return self.work(self.item)
        except PerformError as error:
            return _Refusal(type(error), error.args, vars(error))


def _on_this_machine(jobs: Sequence[_Job[Item, Result]], seconds: float) -> _Outcomes[Result]:
    spent = 0.0
    for done, job in enumerate(jobs):
        left = len(jobs) - done
        # One slow start, such as an import, says little about the pace.
        to_come = spent / done * left if spent > _WORTH_WORKERS / 6 else 0
        if left > 1 and max(seconds, to_come) > _WORTH_WORKERS:
            yield from _on_all_cores(jobs[done:])
            return
        start = perf_counter()
        outcome = job()
        spent += perf_counter() - start
        yield outcome


def _on_all_cores(jobs: Sequence[_Job[Item, Result]]) -> _Outcomes[Result]:
    from joblib import Parallel, cpu_count, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=1):
        workers = Parallel(min(cpu_count(), len(jobs)), return_as="generator", max_nbytes=None)
    try:
        yield from workers(delayed(job)() for job in jobs)
    except BrokenExecutor:
        raise PerformError("a worker was stopped, perhaps for want of memory") from None


def _on_cluster(jobs: Sequence[_Job[Item, Result]], address: str) -> _Outcomes[Result]:
    with _client(address) as client:
        from distributed import KilledWorker

        try:
            with warnings.catch_warnings(action="ignore"):  # Dask's, of jobs that carry much data
                futures = [client.submit(job, pure=False) for job in jobs][::-1]
            while futures:
                yield futures.pop().result()
        except (CancelledError, KilledWorker):
            raise PerformError(
                f"the cluster at {address} stopped before the work was done"
            ) from None


@contextmanager
def _client(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise PerformError(
            "a cluster needs its extra: in Perform's folder, pip install '.[cluster]' "
            "(on Windows for Arm, with Python 3.12 or later)"
        ) from None
    host, _, port = address.rstrip("/").rpartition(":")
    if not (host and port.isdecimal() and int(port[:6]) < 2**16):  # Dask can hang on these
        raise PerformError("give the cluster's address and port, such as tcp://127.0.0.1:8786")
    try:
        client = cast(Any, Client)(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError):
        raise PerformError(f"no Dask scheduler answers at {address}") from None
    with silence_logging_cmgr(logging.CRITICAL), client:  # a lost cluster logs tracebacks
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise PerformError(f"the cluster at {address} has no workers") from None
        installed = [client.run_on_scheduler(find_spec, "perform")]
        if not all([*installed, *client.run(find_spec, "perform").values()]):
            raise PerformError(f"install Perform on each machine of the cluster at {address}")
        yield client
