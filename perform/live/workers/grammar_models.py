"""The runner's own process, so that improvising and harmonizing never make a note late."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from perform.live.messages import Working
from perform.live.pipes import BUSY_SECONDS, LOOK_SECONDS, PipeClosedError, parent_channel
from perform.live.workers import model_jobs as jobs
from perform.runners.grammar_models import GrammarModels

_MOST_SILENCE = 3.0


def serve() -> None:
    parent = parent_channel(jobs.MESSAGES)
    runner = GrammarModels(lambda *progress: parent.send(Working(*progress)))
    desk = ThreadPoolExecutor(1)
    loading: Future[jobs.Done] | None = None
    with suppress(PipeClosedError):
        while True:
            parent.keep_alive(BUSY_SECONDS if loading and not loading.done() else _MOST_SILENCE)
            for job in parent.receive(2 * LOOK_SECONDS):
                future = desk.submit(jobs.work, runner, job)
                future.add_done_callback(lambda done: parent.send(done.result()))
                loading = future if isinstance(job, jobs.Prepare) else loading
    os._exit(0)  # nobody is left to want the job in hand, which may be a minute's training


if __name__ == "__main__":
    serve()
