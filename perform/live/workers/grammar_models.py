"""Runs `improvise` and `harmonize` in a process of their own, so that no note waits for them."""

from collections.abc import Callable
from functools import partial

from perform.live.ipc.pipe import BUSY_SECONDS
from perform.live.ipc.worker import MAX_SILENCE, serve
from perform.live.messages import Working
from perform.live.workers import model_jobs as jobs
from perform.runners.grammar_models import GrammarModels


def _set_up(send: Callable[[jobs.ModelResult], None]) -> Callable[[jobs.ModelJob], jobs.Done]:
    return partial(jobs.work, GrammarModels(lambda *progress: send(Working(*progress))))


def _long_job_silence(job: jobs.ModelJob) -> float:
    return BUSY_SECONDS if isinstance(job, jobs.Prepare) else MAX_SILENCE


if __name__ == "__main__":
    # Any job may be a minute's training, which nobody wants once the conductor has gone.
    serve(_set_up, long_job_silence=_long_job_silence, abandons_jobs=True)
