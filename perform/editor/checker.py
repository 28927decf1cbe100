"""Reads the editor's text in a process of its own.

On a thread, checking a long grammar and collecting what that leaves would hold up the keys.
"""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from perform.api.check import Finding
from perform.editor.preview import Excerpt, PreviewNote, Review
from perform.errors import PerformError
from perform.live.pipes import Child, PipeClosedError, parent_channel
from perform.music.notes import Meter


class CheckRequest(NamedTuple):
    """With a `row`, counted from 0, the rule on it is wanted too."""

    text: str
    path: str | None
    row: int | None = None
    seed: int = 0


class CheckResult(NamedTuple):
    """`problem` says why there is no excerpt."""

    findings: list[Finding]
    excerpt: Excerpt | None = None
    problem: str = ""


_MESSAGES = (CheckRequest, CheckResult, Finding, Excerpt, PreviewNote, Meter)


class Checker:
    def __init__(self) -> None:
        self._child: Child[CheckRequest, CheckResult] | None = None

    def read(self, proof: CheckRequest) -> CheckResult:
        """This waits, so call it on another thread, and for one proof at a time."""
        child = self._child = self._child or Child(__name__, _MESSAGES)
        child.send(proof)
        try:
            return child.receive(None)[0]
        except PipeClosedError:
            self.close()
            said = "a fault in Perform: this text could not be checked"
            return CheckResult([Finding("warning", "", 1, 1, said, said)], None, said)

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.close(timeout=0)


def _serve() -> None:
    editor, review = parent_channel(_MESSAGES), None
    with suppress(PipeClosedError):
        while True:
            for text, name, row, seed in editor.receive(None):
                path = Path(name) if name else None
                if review is None or (review.text, review.path) != (text, path):
                    review = Review(text, path)
                faults = [each for each in review.findings if each.severity != "note"]
                try:
                    excerpt = None if row is None else review.excerpt(row, seed)
                    editor.send(CheckResult(faults, excerpt))
                except PerformError as error:
                    editor.send(CheckResult(faults, None, str(error)))


if __name__ == "__main__":
    _serve()
