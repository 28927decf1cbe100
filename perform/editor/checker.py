"""Reads the editor's text in a process of its own.

On a thread, checking a long grammar and collecting what that leaves would hold up the keys.
"""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from perform.api.check import Finding
from perform.editor.preview import CheckedText, Excerpt
from perform.errors import PerformError
from perform.live.ipc.child import Child
from perform.live.ipc.pipe import BUSY_SECONDS, PipeClosedError
from perform.live.ipc.worker import Worker, serve


class CheckRequest(NamedTuple):
    """A text to check. With a `row`, counted from 0, the rule on it is previewed too."""

    text: str
    path: str | None
    row: int | None = None
    seed: int = 0


class CheckResult(NamedTuple):
    """A text's errors and warnings, and a preview. `problem` says why there is no `excerpt`."""

    findings: list[Finding]
    excerpt: Excerpt | None = None
    problem: str = ""


class Checker:
    """The editor's handle on the checking process, which starts with the first request."""

    def __init__(self) -> None:
        self._worker: Worker[CheckRequest, CheckResult] = Worker(lambda: Child(__name__))

    def read(self, request: CheckRequest) -> CheckResult:
        """Check a text. This waits, so call it on another thread, and for one text at a time."""
        try:
            return self._worker.call(request)
        except PipeClosedError:
            said = "a fault in Perform: this text could not be checked"
            return CheckResult([Finding("warning", "", 1, 1, said, said)], None, said)

    def close(self) -> None:
        """End the process, even in the middle of a check."""
        self._worker.kill()


_checked = lru_cache(maxsize=1)(CheckedText)  # a move of the cursor asks about the same text again


def _check(request: CheckRequest) -> CheckResult:
    """Answer one request, in the checking process."""
    text, name, row, seed = request
    checked = _checked(text, Path(name) if name else None)
    faults = [each for each in checked.findings if each.severity != "note"]
    try:
        return CheckResult(faults, None if row is None else checked.excerpt(row, seed))
    except PerformError as error:
        return CheckResult(faults, None, str(error))


if __name__ == "__main__":
    from perform.editor import checker  # the editor could not unpickle a `__main__.CheckResult`

    serve(lambda _: checker._check, max_silence=BUSY_SECONDS)
