"""A grammar as the parser walks it: each use of a rule has its numbers worked out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import NamedTuple

from perform.language.operators import ParsedAs
from perform.models.parsing.forest import CERTAIN
from perform.models.parsing.operators import BoundOperator, NoteRun, RunNote
from perform.music.beat import Ticks

GROUP = "choice"
"""The name of a choice in brackets."""


class Label(NamedTuple):
    """What a derivation shows: a name, the text that it stands for, and where that is."""

    name: str
    text: str
    at: int
    factor: int = CERTAIN


@dataclass(eq=False, kw_only=True)
class Term:
    """An item of the grammar with its numbers worked out, and the facts known of it.

    The facts stand as they are here, claiming nothing, until `facts.settle` knows better.
    """

    label: Label | None = None
    length: Ticks | None = None
    """If it is always the same."""
    recalls: frozenset[str] | None = None
    """The bindings from outside that it may play."""
    holds: frozenset[str] = frozenset({"key", "overhang", "recursion", "order"})
    """Whether it may change key, have a note that outlasts it, lead to recursion, or depend on
    the order of its parts, as the cursor, bindings and `invert` do. It is "branching" if it leads
    to a row that recurs in both halves."""
    recurs: bool = True
    shift: float = inf
    """The most semitones that its operators may move a note from its scale step."""


@dataclass(eq=False)
class NotesTerm(Term):
    """Notes and rests that are written out, with no choice among them."""

    motif: NoteRun

    @cached_property
    def mirrored(self) -> NoteRun:
        """The same notes played backwards."""
        return BoundOperator(ParsedAs.REVERSE).applied(self.motif)


@dataclass(eq=False)
class SequenceTerm(Term):
    """One term followed by another."""

    first: Term
    rest: Term


@dataclass(eq=False)
class OperatorTerm(Term):
    """A term under an operator."""

    operator: BoundOperator
    item: Term
    at: int


@dataclass(eq=False)
class LoopTerm(Term):
    """A term that is repeated for ever."""

    item: Term


@dataclass(eq=False)
class CursorTerm(Term):
    """A move of the cursor."""

    steps: int


@dataclass(eq=False)
class BracesTerm(Term):
    """A term after which the cursor is put back."""

    item: Term


@dataclass(eq=False)
class BindTerm(Term):
    """A binding of `item` to a name, which holds while `rest` plays."""

    name: str
    item: Term
    rest: Term


@dataclass(eq=False)
class RecallTerm(Term):
    """A use of a binding."""

    name: str


class TermOption(NamedTuple):
    """One option of a choice. `factor` is its place in the table of odds."""

    factor: int
    term: Term
    labels: tuple[Label, ...] = ()
    rhythm: Term | None = None
    """A term with the same rhythm, shared with other options, so that one test serves them all."""


@dataclass(eq=False)
class ChoiceTerm(Term):
    """A choice among terms.

    Its options are found when first asked for, since parameters can make rules without end.
    """

    find_options: Callable[[], list[TermOption]] = field(repr=False)
    at: int
    has_arguments: bool = False

    @cached_property
    def options(self) -> list[TermOption]:
        """The options, which are found on first use."""
        return self.find_options()

    @cached_property
    def by_opening(self) -> dict[RunNote | None, list[TermOption]]:
        """The options by the tone that they are sure to start with, if there is one."""
        grouped: dict[RunNote | None, list[TermOption]] = {}
        for option in self.options:
            first = option.term.first if isinstance(option.term, SequenceTerm) else option.term
            tones = first.motif.tones if isinstance(first, NotesTerm) else ()
            opening = tones[0]._replace(length=0) if tones and not tones[0].start else None
            grouped.setdefault(opening, []).append(option)
        return grouped


def inside(term: Term) -> list[Term]:
    """Return the terms directly inside one."""
    match term:
        case SequenceTerm():
            return [term.first, term.rest]
        case BindTerm():
            return [term.item, term.rest]
        case OperatorTerm() | LoopTerm() | BracesTerm():
            return [term.item]
        case ChoiceTerm():
            rhythms = {option.rhythm: None for option in term.options}
            return [*(option.term for option in term.options), *filter(None, rhythms)]
    return []
