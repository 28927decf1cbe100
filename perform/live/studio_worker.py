"""The studio's own process, so that improvising and harmonizing never make a note late."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from perform.api.studio import Studio
from perform.live import studio_jobs as jobs
from perform.live.messages import Working
from perform.live.pipes import PipeClosedError, parent_channel


def serve() -> None:
    parent = parent_channel(jobs.MESSAGES)
    studio = Studio(lambda *progress: parent.send(Working(*progress)))
    desk = ThreadPoolExecutor(1)
    with suppress(PipeClosedError):
        while True:
            for job in parent.receive(timeout=None):
                desk.submit(jobs.work, studio, job).add_done_callback(
                    lambda done: parent.send(done.result())
                )
    os._exit(0)  # nobody is left to want the job in hand, which may be a minute's training


if __name__ == "__main__":
    serve()
