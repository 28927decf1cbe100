"""Derives a short excerpt of one rule of a grammar, for the editor to show and play."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from perform.api.check import Finding, check
from perform.derive.derivation import Derivation
from perform.derive.explain import tree
from perform.derive.trace import Trace
from perform.errors import PerformError
from perform.language import syntax as s
from perform.language.source import GrammarError
from perform.live.messages import Sounded
from perform.music.bars import BarGrid
from perform.music.beat import Ticks, float_beats
from perform.music.notes import Meter, NoteEvent
from perform.piece.piece import Piece, parse
from perform.runners.grammar_models import GrammarModels

MOST_BARS = 8
_BARS_SEARCHED = 64
_MOST_STEPS = 60_000
_MOST_NOTES = 2_000
_SAMPLE_ARGUMENT, _SAMPLE_TUNE = "3", "(1 2 3 5)"


class Excerpt(NamedTuple):
    """A few bars of one rule.

    `how` says in a few words how the rule was come by; `tree` shows its derivation.
    """

    rule: str
    seed: int
    how: str
    notes: list[Sounded]
    tree: list[str]
    meter: Meter
    voices: list[str]


def rule_on_line(grammar: s.Grammar, row: int) -> str:
    """Return the rule on a line, counted from 0. A comment above a rule counts as that rule's."""
    lines = grammar.source.text.split("\n")
    while row + 1 < len(lines) and (not lines[row].strip() or lines[row].startswith("#")):
        row += 1
    end = sum(len(line) + 1 for line in lines[: row + 1]) - 1
    production = grammar.production_at(end)
    return production.head.name if production.at <= end else grammar.start


def traced_opening(
    piece: Piece,
    seed: int,
    bars: int,
    runner: GrammarModels | None = None,
    steps: int = _MOST_STEPS,
) -> tuple[list[NoteEvent], list[GrammarError]]:
    """Return the traced notes of the first bars, as far as `steps` allow, and any faults."""
    grammar = piece.grammar
    derivation = Derivation(
        grammar, seed, library=piece.library, runner=runner, trace=True, forgiving=True
    )
    events: list[NoteEvent] = []
    for bar in range(1, bars + 1):
        if derivation.steps < steps:
            events += derivation.advance(derivation.bars.barline(bar), steps).notes
    return events, derivation.take_faults()


def _runner_for(piece: Piece) -> GrammarModels | None:
    """Return the runner of models, or None if it would have to train the harmonizer first."""
    if piece.harmonizes:
        from perform.files.learned import harmony as harmony_cache  # numpy is slow to import

        if not harmony_cache.entry().exists():
            return None
    return GrammarModels()


def audition(piece: Piece, name: str, seed: int) -> Excerpt:
    """Derive a rule alone if it can be; else as the piece first uses it; else on sample input."""
    rule = piece.grammar.rules[name]
    if name == piece.grammar.start:
        return _opening(piece, name, seed, "the opening", depth=0)
    if not (rule.arity or rule.is_operator or rule.growths):
        with suppress(GrammarError):  # it may need a binding from further up
            return _opening(_starting_with(piece, name), name, seed, "alone")
    if events := _first_use(piece, name, seed):
        return _excerpt(piece, name, seed, "as first used", events, events[0].start, depth=0)
    call = f"{name}({', '.join([_SAMPLE_ARGUMENT] * rule.arity)})" if rule.arity else name
    if rule.growths:
        call = f"grow({_SAMPLE_ARGUMENT}) {call}"
    if rule.is_operator:
        call += f" {_SAMPLE_TUNE}"
    try:
        return _opening(_starting_with(piece, call), name, seed, f"as {call}")
    except GrammarError as error:
        raise PerformError(f"{name} cannot be heard alone: {error.message}") from None


def _starting_with(piece: Piece, call: str) -> Piece:
    """Return the piece with a new start rule that is only `call`."""
    first = "Audition"
    while first in piece.grammar.rules:
        first += "s"
    return parse(f"{first} -> {call}\n\n{piece.grammar.source.text.lstrip()}", piece.path)


def _opening(piece: Piece, name: str, seed: int, how: str, depth: int = 1) -> Excerpt:
    """Return an excerpt of the first bars. `depth` is 1 to hide a start rule that we added."""
    events, faults = traced_opening(piece, seed, MOST_BARS, _runner_for(piece))
    if faults and not events:
        raise PerformError(faults[0].message)
    return _excerpt(piece, name, seed, how, events[:_MOST_NOTES], 0, depth)


def _first_use(piece: Piece, name: str, seed: int) -> list[NoteEvent]:
    """Return the notes of the first use of a rule in the piece.

    One use is one way down from the piece, since a bound draw may be played many times.
    """
    uses: dict[tuple[int, ...], list[NoteEvent]] = {}
    for event in traced_opening(piece, seed, _BARS_SEARCHED, _runner_for(piece))[0]:
        assert isinstance(event.origin, Trace)
        way = []
        for step in event.origin.steps():
            way.append(id(step))
            if step.cause.name == name and step.cause.kind in ("rule", "growth"):
                uses.setdefault(tuple(way), []).append(event)
                break
    if not uses:
        return []
    first = next(iter(uses.values()))
    end = _excerpt_end(piece, first[0].start)
    return [event for event in first[:_MOST_NOTES] if event.start < end]


def _excerpt_end(piece: Piece, start: Ticks) -> Ticks:
    """Return the latest end of an excerpt that begins at `start`."""
    return start + BarGrid.played(piece.heading).span(start, MOST_BARS)


def _excerpt(
    piece: Piece, name: str, seed: int, how: str, events: list[NoteEvent], start: Ticks, depth: int
) -> Excerpt:
    """Build an excerpt from notes, timed from `start` and cut at `MOST_BARS`."""
    voices, end = [voice.name for voice in piece.heading.voices], _excerpt_end(piece, start)
    notes = [
        Sounded(
            float_beats(note.start - start),
            float_beats(min(note.end, end) - note.start),
            note.pitch,
            note.velocity,
            voices[note.voice],
        )
        for note in events
    ]
    lines = [line[3 * depth :] for line in tree(events, None)[depth:]]
    return Excerpt(name, seed, how, notes, lines, piece.heading.meter, voices)


class CheckedText:
    """A parsed text with its errors and warnings, which can preview each of its rules."""

    def __init__(self, text: str, path: Path | None) -> None:
        self._piece: Piece | None = None
        self._latest: Excerpt | None = None
        try:
            self._piece = parse(text, path)
            self.findings = check(self._piece)
        except GrammarError as error:
            where = (error.file, error.line, error.column)
            self.findings = [Finding("error", *where, error.message, str(error))]

    def excerpt(self, row: int, seed: int) -> Excerpt:
        """Return a preview of the rule on a line, counted from 0."""
        if self._piece is None:
            raise PerformError(f"Mend line {self.findings[0].line} to see and hear this rule.")
        rule = rule_on_line(self._piece.grammar, row)
        if self._latest is None or (self._latest.rule, self._latest.seed) != (rule, seed):
            self._latest = audition(self._piece, rule, seed)
        return self._latest
