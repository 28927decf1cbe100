"""All that an editor wants to know of a text that is not yet saved."""

from pathlib import Path

from perform.api.audition import Excerpt, audition, rule_on_line
from perform.api.piece import Piece, parse
from perform.api.reports import Finding, check
from perform.errors import PerformError
from perform.language.source import GrammarError


class Review:
    """Its mistakes and warnings, and each of its rules by itself."""

    def __init__(self, text: str, path: Path | None) -> None:
        self.text, self.path = text, path
        self._piece: Piece | None = None
        self._latest: Excerpt | None = None
        try:
            self._piece = parse(text, path)
            self.findings = check(self._piece)
        except GrammarError as error:
            where = (error.file, error.line, error.column)
            self.findings = [Finding("error", *where, error.message, str(error))]

    def excerpt(self, row: int, seed: int) -> Excerpt:
        """The rule on a line, counted from 0."""
        if self._piece is None:
            raise PerformError(f"Mend line {self.findings[0].line} to see and hear this rule.")
        rule = rule_on_line(self._piece.grammar, row)
        if self._latest is None or (self._latest.rule, self._latest.seed) != (rule, seed):
            self._latest = audition(self._piece, rule, seed)
        return self._latest
