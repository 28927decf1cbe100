"""The client of the models' process: sends it a derivation's requests, and never waits for them."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from perform.derive.requests import ModelRequest
from perform.derive.timeline import Parts
from perform.errors import PerformError
from perform.live.conductor.services import Services
from perform.live.ipc.pipe import PipeClosedError
from perform.live.ipc.worker import Worker
from perform.live.messages import Working
from perform.live.workers import model_jobs as jobs
from perform.piece.piece import Piece

_PendingJob: TypeAlias = tuple[jobs.ModelJob, Callable[[jobs.Done], object]]

_MOST_KEPT = 64


class ModelClient:
    """The queue of jobs for the models' process, and their results.

    One job is out at a time. A line that still needs its notes asks again, so none pile up.
    """

    def __init__(self, services: Services) -> None:
        self._services = services
        self._worker = Worker(services.start_runner)
        self._running: _PendingJob | None = None
        self._waiting: list[_PendingJob] = []
        self._prepared: set[jobs.Prepare] = set()
        self._has_told_of_training = False
        self._done: dict[ModelRequest, jobs.Done] = {}

    def prepare(self, piece: Piece) -> None:
        """Have the models of a piece loaded, which may be a long time before it plays."""
        job = jobs.Prepare(tuple(piece.library.styles.values()), piece.harmonizes)
        if any(job) and job not in self._prepared:
            self._prepared.add(job)
            self.order(job, self._tell_of_problem)

    def _tell_of_problem(self, done: jobs.Done) -> None:
        if done.problem:
            self._services.warn(done.problem)

    @property
    def is_preparing(self) -> bool:
        """Whether any piece's models are still being loaded."""
        pending = filter(None, (self._running, *self._waiting))
        return any(isinstance(job, jobs.Prepare) for job, _ in pending)

    def order(self, job: jobs.ModelJob, then: Callable[[jobs.Done], object]) -> None:
        """Queue a job. `collect` calls `then` with its result."""
        self._waiting.append((job, then))
        self._send_next()

    def fill(self, request: ModelRequest) -> Parts | None:
        """Return the notes for a request, or None if they are not ready, and ask for them."""
        if (done := self._done.get(request)) is None:
            if self._running is None:
                self.order(request, partial(self._keep, request))
            return None
        if done.problem:
            raise PerformError(done.problem)
        return done.parts

    def _keep(self, request: ModelRequest, done: jobs.Done) -> None:
        self._done[request] = done
        if len(self._done) > _MOST_KEPT:
            del self._done[next(iter(self._done))]

    def collect(self, now: float) -> bool:
        """Take in what the runner has finished, and say whether there was anything."""
        try:
            results = self._worker.poll(now)
        except PipeClosedError:
            self._restart()
            return True
        for result in results:
            if isinstance(result, Working):
                self._show(result)
            elif job := self._running:
                self._running = None
                self._send_next()
                job[1](result)
        return bool(results)

    def _show(self, working: Working) -> None:
        if not self._has_told_of_training:
            self._has_told_of_training = True
            self._services.tell("on first use the harmonizer trains itself, for up to a minute")
        self._services.report(working)

    def _restart(self) -> None:
        """Start the process again, without the job that it died of, or it might never stay up."""
        self._services.warn("the models' process has stopped, and is being started again")
        job, self._running = self._running, None
        if not (job and isinstance(job[0], jobs.Prepare)):
            self._waiting[:0] = [(job, self._tell_of_problem) for job in self._prepared]
        self._send_next()
        if job:
            job[1](jobs.Done(problem="this was lost when the models' process stopped"))

    def _send_next(self) -> None:
        if self._waiting and self._running is None:
            self._running = self._waiting.pop(0)
            self._worker.send(self._running[0])

    def close(self) -> None:
        """Stop the process."""
        self._worker.close()
