"""Looks at pieces without playing them: `check`, `expand` and `shipped_pieces`."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from perform.derive import explain
from perform.derive.derivation import Derivation
from perform.derive.passages import BARS_OF_AN_ENDLESS_PIECE
from perform.derive.timeline import Timeline
from perform.errors import PerformError
from perform.files.patch.consent import connections_of
from perform.files.paths import shipped
from perform.files.text import read_text
from perform.language.lint import lint_warnings
from perform.language.source import GrammarError
from perform.piece.outside_files import outside_files
from perform.piece.piece import KnobSettings, Piece, PieceLike, load, pieces_of
from perform.runners.grammar_models import GrammarModels, check_styles

_TRIAL_STEPS = 300_000  # after so many, a trial stops at the next beat that it reaches


class Finding(NamedTuple):
    """One error, warning or note about a piece.

    `report` is the whole message, with the line and a caret. Line 0 is the file as a whole. A note
    is no fault: it names an address that the piece uses, or a file outside its folder.
    """

    severity: Literal["error", "warning", "note"]
    file: str
    line: int
    column: int
    message: str
    report: str


def _finding(error: PerformError, file: str) -> Finding:
    if isinstance(error, GrammarError):
        return Finding("error", error.file, error.line, error.column, error.message, str(error))
    return Finding("error", file, 0, 0, str(error), str(error))


def check(piece: PieceLike) -> list[Finding]:
    """Return a piece's notes, warnings and first error, from loading it and trying its opening."""
    try:
        pieces: Sequence[PieceLike] = [piece] if isinstance(piece, Piece) else pieces_of(piece)
    except PerformError as error:
        return [_finding(error, str(piece))]
    return [finding for each in pieces for finding in _findings(each)]


def _findings(piece: PieceLike) -> list[Finding]:
    try:
        loaded = load(piece)
    except PerformError as error:
        return [_finding(error, str(piece))]
    grammar, source = loaded.grammar, loaded.grammar.source
    found = _notes(loaded)
    for at, said in lint_warnings(grammar):
        report = source.report(at, f"warning: {said}")
        found.append(Finding("warning", source.name, *source.locate(at), said, report))
    try:
        check_styles(loaded)
        _derive_opening(Derivation(grammar, grammar.seed or 0, library=loaded.library))
    except GrammarError as error:
        found.append(_finding(error, source.name))
    return found


def _notes(piece: Piece) -> list[Finding]:
    file = str(piece.patch.path or piece.grammar.source.name)
    said = [
        f"it will {each}" + ("" if each.is_loopback else ", if you allow it")
        for each in connections_of(piece.patch)
    ]
    said += [f"it will read {path}, outside its folder" for path in outside_files(piece)]
    return [Finding("note", file, 0, 0, each, f"{file}: note: {each}") for each in said]


def _derive_opening(derivation: Derivation, bars: int = BARS_OF_AN_ENDLESS_PIECE) -> None:
    """Derive a piece's opening: less of it if it is dense, but never stopping within a beat."""
    end, since = derivation.bars.barline(bars), 0
    while derivation.reached < end and since < _TRIAL_STEPS:
        before = derivation.reached
        derivation.advance(end, 20_000)
        if derivation.reached > before:
            since = derivation.steps


class Growth(NamedTuple):
    """One `grow`: its line in the file, and its string at each generation from the axiom on."""

    line: int
    strings: list[str]
    generations: int  # as many as were asked for; the strings stop when settled or too long


class Expansion(NamedTuple):
    """How a piece is derived: the growths of an L-system, or else its tree of rules, as lines."""

    seed: int
    growths: list[Growth]
    tree: list[str]


def expand(
    piece: PieceLike,
    *,
    generations: int | None = None,
    bars: int | None = None,
    seed: int | None = None,
    settings: KnobSettings | None = None,
    tree: bool = False,
) -> Expansion:
    """Show how a piece is derived: `generations` deep, in a tree of its first `bars` (8)."""
    loaded = load(piece)
    grammar, chosen = loaded.grammar, loaded.choose_seed(seed)
    timeline = Timeline([*loaded.opening(settings or {})[0]])
    if not tree and any(rule.growths for rule in grammar.rules.values()):
        derivation = Derivation(grammar, chosen, timeline, library=loaded.library)
        return Expansion(chosen, _growths(derivation, chosen, generations), [])
    derivation = Derivation(
        grammar, chosen, timeline, library=loaded.library, runner=GrammarModels(), trace=True
    )
    events = derivation.advance(derivation.bars.barline(bars or 8)).notes
    depth = None if generations is None else generations + 1
    return Expansion(chosen, [], explain.tree(events, depth))


def _growths(derivation: Derivation, seed: int, generations: int | None) -> list[Growth]:
    grammar, started = derivation.grammar, explain.watch_growth(derivation)
    try:
        _derive_opening(derivation)
    except GrammarError:
        if not started:  # otherwise its first generations may show what runs away
            raise
    growths = []
    for growth in list(started.values()) or [explain.implicit_grow_call(derivation, seed)]:
        at = growth.item.node.at
        times = growth.times if generations is None else generations
        strings = list(explain.generations(derivation, growth, times))
        growths.append(Growth(grammar.source.locate(at)[0], strings, times))
    return growths


class Shipped(NamedTuple):
    """A grammar or patch that comes with Perform. `about` is its opening comment."""

    name: str
    kind: Literal["grammar", "patch"]
    about: str
    path: str


def shipped_pieces() -> list[Shipped]:
    """Return the grammars and patches that come with Perform.

    Each says what it is in its first line.
    """
    return [
        Shipped(
            name,
            "grammar" if path.suffix == ".grammar" else "patch",
            re.sub(r"^#\s*", "", read_text(path).splitlines()[0]),
            str(path),
        )
        for name, path in shipped().items()
    ]
