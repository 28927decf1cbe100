"""The continuator's own process, so that learning and answering never make a note late."""

from contextlib import nullcontext, suppress

from perform.live.pipes import LOOK_SECONDS, PipeClosedError, parent_channel
from perform.runners import continuator_jobs as jobs

_MOST_SILENCE = 3.0


def serve() -> None:
    parent = parent_channel(jobs.MESSAGES)
    from perform.runners.continuator import ContinuatorRunner  # jobs queue up while numpy loads

    host = ContinuatorRunner()
    with suppress(PipeClosedError):
        while True:
            parent.keep_alive(_MOST_SILENCE)
            for job in parent.receive(2 * LOOK_SECONDS):
                is_long = isinstance(job, jobs.LoadStyle | jobs.SaveStyle)
                try:
                    with parent.busy() if is_long else nullcontext():
                        parent.send(host.work(job))
                except Exception as error:  # one bad phrase must not cost all that was learned
                    parent.send(jobs.Knows(0, f"the continuator failed: {error!r}", failed=True))
    parent.close()


if __name__ == "__main__":
    serve()
