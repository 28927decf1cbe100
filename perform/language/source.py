"""A grammar's text, and errors that point into it."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from perform.errors import PerformError

_LINE_END = re.compile(r"\r\n|\r|\n")
_SHOWN_AROUND_CARET = 70
_LONGEST_MESSAGE = 400


@dataclass(frozen=True)
class Source:
    """Text exactly as it was saved, and the file name that messages give for it."""

    text: str
    name: str = "<grammar>"

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(end.end() for end in _LINE_END.finditer(self.text))]

    def locate(self, at: int) -> tuple[int, int]:
        """Return the line and column of an offset, both from 1."""
        line = bisect_right(self._line_starts, at)
        return line, at - self._line_starts[line - 1] + 1

    def report(self, at: int, message: str) -> str:
        """Return ``FILE:LINE:COLUMN: message``, then the line with a caret under the place."""
        line, column = self.locate(at)
        start = at - min(column - 1, _SHOWN_AROUND_CARET)
        shown = _LINE_END.split(self.text[start : at + _SHOWN_AROUND_CARET], maxsplit=1)[0]
        report = f"{self.name}:{line}:{column}: {message}\n  {shown}\n  {' ' * (at - start)}^"
        # A stranger's control characters must not reach the terminal.
        return "".join(char if char.isprintable() or char == "\n" else " " for char in report)

    def error(self, at: int, message: str) -> "GrammarError":
        """Make an error that points at an offset, for the caller to raise."""
        return GrammarError(self, at, message)


class GrammarError(PerformError):
    """A mistake at one place in a grammar, found at load or while it runs."""

    def __init__(self, source: Source, at: int, message: str) -> None:
        if len(message) > _LONGEST_MESSAGE:  # it quotes a word, which can be of any length
            message = message[:_LONGEST_MESSAGE] + "…"
        super().__init__(source.report(at, message))
        self.file = source.name
        self.at = at
        self.message = message
        self.line, self.column = source.locate(at)
