"""A cursor over one statement's text.

There is no token list: ``-`` and ``,`` mean one thing among notes and another in an expression,
and it matters whether a bracket touches a name.
"""

import re
from collections.abc import Iterator

from perform.language.source import GrammarError, Source

DEEPEST_NESTING = 120

_PLAIN_FORMS = str.maketrans(
    {"♯": "#", "♭": "b", "×": "*", "÷": "/", "⁄": "/"}
    | dict.fromkeys("‘’′´", "'")
    | dict.fromkeys("“”„″«»", '"')
    | dict.fromkeys("−–—‐‑", "-")
    | dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff", " ")
)
_STRING_OR_COMMENT = re.compile(r'"[^"\r\n]*"|(?<!\S)#[^\r\n]*')
_STATEMENT_START = re.compile(r"(?<=[\r\n])[^\s|&)\]}]")
_SPACE = re.compile(r"\s*")
_NEXT_WORD = re.compile(r"[\w#$]{1,30}|\S")


def _blank_comment(match: re.Match[str]) -> str:
    return " " * len(match[0]) if match[0].startswith("#") else match[0]


def statements(source: Source) -> Iterator["Scanner"]:
    """Yield a scanner for each statement. Offsets hold, as one character only ever replaces one."""
    plain = _STRING_OR_COMMENT.sub(_blank_comment, source.text.translate(_PLAIN_FORMS))
    starts = [0, *(match.start() for match in _STATEMENT_START.finditer(plain))]
    for start, end in zip(starts, [*starts[1:], len(plain)], strict=True):
        scanner = Scanner(source, plain, start, end)
        if not scanner.done:
            yield scanner


class Scanner:
    """A position in one statement, with the means to read on from it.

    `at` is always on the next thing to read, past any white space.
    """

    def __init__(self, source: Source, plain: str, start: int, end: int) -> None:
        self.source = source
        self._plain = plain
        self._end = end
        self._depth = 0
        self._move(start)

    def _move(self, to: int) -> None:
        self.taken_to = to
        space = _SPACE.match(self._plain, to, self._end)
        self.at: int = space.end() if space else to
        self.next: str = self._plain[self.at] if self.at < self._end else ""

    @property
    def done(self) -> bool:
        """Whether the statement has been read to its end."""
        return not self.next

    @property
    def touching(self) -> bool:
        """Whether the next thing follows the last with no space between."""
        return self.at == self.taken_to

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match a pattern here, without moving on."""
        return pattern.match(self._plain, self.at, self._end)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match a pattern here, and move past it if it matches."""
        match = pattern.match(self._plain, self.at, self._end)
        if match:
            self._move(match.end())
        return match

    def skip(self, character: str) -> bool:
        """Move past a character if it is next, and tell whether it was."""
        found = self.next == character
        if found:
            self._move(self.at + 1)
        return found

    def need(self, pattern: re.Pattern[str], wanted: str) -> re.Match[str]:
        """Take a pattern, or raise an error that says what was `wanted`."""
        match = self.take(pattern)
        if match is None:
            raise self.expected(wanted)
        return match

    def expected(self, wanted: str) -> GrammarError:
        """Make the error "expected …, not …" for what comes next."""
        found = self.peek(_NEXT_WORD)
        if found is None:
            return self.error(f"expected {wanted}", self.taken_to)
        shown = found[0] if found[0].isprintable() else repr(found[0])
        return self.error(f"expected {wanted}, not {shown}")

    def error(self, message: str, at: int | None = None) -> GrammarError:
        """Make an error at an offset, by default the current one."""
        return self.source.error(self.at if at is None else at, message)

    def text_from(self, start: int) -> str:
        """Return what has been read since an offset, with comments blanked out."""
        return self._plain[start : self.taken_to]

    def descend(self) -> None:
        """Count one more level of nesting, so that no later pass runs out of stack."""
        self._depth += 1
        if self._depth > DEEPEST_NESTING:
            raise self.error(
                f"nested more than {DEEPEST_NESTING} deep: move the inner part to a rule of its own"
            )

    def ascend(self, levels: int = 1) -> None:
        """Leave levels of nesting that `descend` has counted."""
        self._depth -= levels
