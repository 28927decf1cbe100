"""A worker whose job is ``(seconds to sleep, is_long)``. It reports progress as it begins."""

import os
from functools import partial
from time import sleep

from perform.live.ipc.worker import serve


def work(send, job):
    send("begun")
    sleep(job[0])
    return job


serve(
    lambda send: partial(work, send),
    max_silence=1.0,
    long_job_silence=lambda job: 20.0 if job[1] else None,
    abandons_jobs="ABANDONS_JOBS" in os.environ,
)
