"""Runs the continuator in a process of its own, so that it never makes a note late."""

from functools import partial

from perform.live.ipc.pipe import BUSY_SECONDS
from perform.live.ipc.worker import serve
from perform.runners import continuator_jobs as jobs
from perform.runners.continuator import ContinuatorRunner


def _work(runner: ContinuatorRunner, job: jobs.ContinuatorJob) -> jobs.ContinuatorResult:
    try:
        return runner.work(job)
    except Exception as error:  # one bad phrase must not cost all that was learned
        return jobs.ContinuatorStatus(0, f"the continuator failed: {error!r}", failed=True)


def _long_job_silence(job: jobs.ContinuatorJob) -> float | None:
    return BUSY_SECONDS if isinstance(job, jobs.LoadStyle | jobs.SaveStyle) else None


if __name__ == "__main__":
    serve(lambda _: partial(_work, ContinuatorRunner()), long_job_silence=_long_job_silence)
