"""Loads a piece: a grammar, with the files that it names and the patch that it came by."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from secrets import randbelow
from typing import TypeAlias

from perform.derive.timeline import Move
from perform.files.shipped import find_piece
from perform.files.text import read_text
from perform.language import parse as language
from perform.language.settings import checked_value, edition
from perform.language.syntax import Grammar
from perform.music.beat import Exact
from perform.music.score import Figure

Settings: TypeAlias = Mapping[str, Exact | float | str]
"""Values for knobs and weights, as in ``{"daring": 0.5, "Vary.2": 5}``."""


@dataclass(frozen=True)
class Piece:
    """A checked grammar, ready to play. `files` are all that it was read from."""

    grammar: Grammar
    path: Path | None = None
    motifs: Mapping[str, Figure] = field(default_factory=dict)
    files: tuple[Path, ...] = ()

    def choose_seed(self, given: int | None) -> int:
        """The seed that was given, or else the piece's own, or else a new one."""
        seeds = (given, self.grammar.seed, randbelow(1_000_000))
        return next(seed for seed in seeds if seed is not None)

    def opening_moves(self, settings: Settings) -> list[Move]:
        grammar = self.grammar
        return [
            Move(0, name, checked_value(grammar, name, value), edition(grammar, name))
            for name, value in settings.items()
        ]


PieceLike: TypeAlias = Piece | Path | str


def parse(text: str, path: Path | None = None) -> Piece:
    """Check a grammar's text. `path` names it in errors, and is where its files are looked for."""
    grammar = language.parse(text, str(path)) if path else language.parse(text)
    return Piece(grammar, path, files=(path,) if path else ())


def load(piece: PieceLike) -> Piece:
    """Read a ``.grammar`` file, or a shipped piece by its bare name."""
    if isinstance(piece, Piece):
        return piece
    path = find_piece(piece)
    return parse(read_text(path), path)
