"""The studio's own process, so that improvising and harmonizing never make a note late."""

from contextlib import suppress

from perform.api.studio import Studio
from perform.live import studio_jobs as jobs
from perform.live.messages import Working
from perform.live.pipes import PipeClosedError, parent_channel


def serve() -> None:
    parent = parent_channel(jobs.MESSAGES)
    studio = Studio(lambda *progress: parent.send(Working(*progress)))
    with suppress(PipeClosedError):
        while True:
            for job in parent.receive(timeout=None):
                parent.send(jobs.work(studio, job))
    parent.close()


if __name__ == "__main__":
    serve()
