"""The continuator's own process, so that learning and answering never make a note late."""

from contextlib import suppress

from perform.api import model_jobs as jobs
from perform.live.pipes import PipeClosedError, parent_channel


def serve() -> None:
    parent = parent_channel(jobs.MESSAGES)
    from perform.api.model_host import ModelHost  # jobs queue up while numpy loads

    host = ModelHost()
    with suppress(PipeClosedError):
        while True:
            for job in parent.receive(timeout=None):
                try:
                    parent.send(host.work(job))
                except Exception as error:  # one bad phrase must not cost all that was learned
                    parent.send(jobs.Knows(0, f"the continuator failed: {error!r}", failed=True))
    parent.close()


if __name__ == "__main__":
    serve()
