"""All that the conductor needs from outside, so that tests can run it on a fake clock."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from perform.api import model_jobs as jobs
from perform.live import studio_jobs
from perform.live.conductor.errands import Errands
from perform.live.journal import AllSaved, Entry
from perform.live.messages import Remark, Report
from perform.live.pipes import PipeClosedError
from perform.live.port import wire

Sent = TypeVar("Sent", contravariant=True)
Received = TypeVar("Received")

RESTART_SECONDS = 0.5
"""The least time between two starts of a process that keeps dying."""


class Peer(Protocol[Sent, Received]):
    def send(self, message: Sent, /) -> None: ...

    def receive(self, timeout: float = 0.0, /) -> list[Received]: ...

    def close(self) -> None: ...

    @property
    def has_failed(self) -> bool: ...


def last_words(peer: Peer[Any, Received]) -> list[Received]:
    """All that a peer that has been closed had still to say."""
    words: list[Received] = []
    with suppress(PipeClosedError):
        while more := peer.receive(1.0):
            words += more
    return words


class Surroundings(NamedTuple):
    """Files are read and written by errands, apart, so that a slow save never holds up the take."""

    report: Callable[[Report | Entry | AllSaved], object]
    start_port: Callable[[], Peer[wire.Order, wire.Report]]
    start_model: Callable[[], Peer[jobs.Job, jobs.Result]]
    start_studio: Callable[[], Peer[studio_jobs.Job, studio_jobs.Result]]
    reading: Errands
    writing: Errands
    bell: Callable[[], object]
    folder: Path
    """What relative paths start from. It may go while the music plays."""

    def tell(self, text: str) -> None:
        self.report(Remark(text))

    def warn(self, problem: object) -> None:
        self.report(Remark(str(problem), is_problem=True))
