"""Takes a derivation's commissions to the studio's process, and never waits for them."""

from perform.api.piece import Piece
from perform.derive.commissions import Commission, Parts
from perform.errors import PerformError
from perform.live import studio_jobs as jobs
from perform.live.conductor.surroundings import Peer, Surroundings
from perform.live.messages import Working
from perform.live.pipes import PipeClosedError

_MOST_KEPT = 64


class Commissioner:
    """One job is out at a time. A line that still needs its notes asks again, so none pile up."""

    def __init__(self, around: Surroundings) -> None:
        self._around = around
        self._studio: Peer[jobs.Job, jobs.Result] | None = None
        self._in_hand: jobs.Job | None = None
        self._to_prepare: list[jobs.Prepare] = []
        self._prepared: set[jobs.Prepare] = set()
        self._done: dict[jobs.Job, jobs.Done] = {}

    def prepare(self, piece: Piece) -> None:
        """Have the models of a piece loaded, which may be a long time before it plays."""
        job = jobs.Prepare(tuple(piece.library.styles.values()), piece.harmonizes)
        if any(job) and job not in self._prepared:
            self._prepared.add(job)
            self._to_prepare.append(job)
            self._prepare_next()

    @property
    def is_preparing(self) -> bool:
        return bool(self._to_prepare) or isinstance(self._in_hand, jobs.Prepare)

    def fill(self, commission: Commission) -> Parts | None:
        if (done := self._done.get(commission)) is None:
            if self._in_hand is None:
                self._send(commission)
            return None
        if done.problem:
            raise PerformError(done.problem)
        return done.parts

    def collect(self) -> bool:
        """Take in what the studio has finished, and say whether there was anything."""
        try:
            results = self._studio.receive() if self._studio else []
        except PipeClosedError:
            self._studio = None
            results = [jobs.Done(problem="the models' process has stopped, and starts again")]
        for result in results:
            if isinstance(result, Working):
                self._around.report(result)
            elif self._in_hand is not None:
                self._finish(self._in_hand, result)
        return bool(results)

    def _finish(self, job: jobs.Job, done: jobs.Done) -> None:
        self._in_hand = None
        if not isinstance(job, jobs.Prepare):
            self._done[job] = done
            if len(self._done) > _MOST_KEPT:
                del self._done[next(iter(self._done))]
        elif done.problem:
            self._around.warn(done.problem)
        self._prepare_next()

    def _prepare_next(self) -> None:
        if self._to_prepare and self._in_hand is None:
            self._send(self._to_prepare.pop(0))

    def _send(self, job: jobs.Job) -> None:
        self._studio = self._studio or self._around.start_studio()
        self._studio.send(job)
        self._in_hand = job

    def close(self) -> None:
        if self._studio:
            self._studio.close()
