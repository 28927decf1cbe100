"""Turns a grammar's tree into terms."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, reduce
from itertools import groupby
from math import isclose

from perform.derive.compiler import literals
from perform.derive.runtime.motif import Motif
from perform.derive.runtime.tone import AS_WRITTEN
from perform.derive.trace import Site
from perform.language import syntax as s
from perform.language.operators import ParsedAs
from perform.models.parsing import terms as t
from perform.models.parsing.effects import Effects, Stack, timing
from perform.models.parsing.forest import CERTAIN
from perform.models.parsing.numbers import LiveAlternative, Numbers, Parameters
from perform.models.parsing.operators import BoundOperator, NoteRun, RunNote, bound, joined
from perform.music.beat import Exact
from perform.music.notes import Figure

MOST_SLOTS = 10_000
_LONGEST_CHAIN = 512
_FEW_EFFECTS = 30


class Translation:
    """A grammar as terms, from `start` on. Each rule is translated when it is first reached."""

    def __init__(self, numbers: Numbers, figures: Mapping[str, Figure]) -> None:
        self._numbers = numbers
        self._grammar = numbers.grammar
        self._figures = figures
        self._rule = cache(self._new_rule)
        self._under = cache(self._new_under)
        self.effects = Effects(numbers)
        self.start = self._rule(self._grammar.start, ())

    def _new_rule(self, name: str, arguments: tuple[Exact, ...]) -> t.Term:
        at = self._grammar.rules[name].at
        return self._choice(lambda: self._numbers.of_rule(name, arguments), at, bool(arguments))

    def _choice(
        self, entrants: Callable[[], list[LiveAlternative]], at: int, has_arguments: bool = False
    ) -> t.Term:
        def options() -> list[t.TermOption]:
            try:
                entered = entrants()
            except ArithmeticError:
                return []
            return [
                t.TermOption(factor, self._term(item, given), (label,))
                for factor, item, given, label in entered
            ] or [t.TermOption(CERTAIN, t.NotesTerm(NoteRun()))]

        return t.ChoiceTerm(options, at, has_arguments)

    def _term(self, node: s.Node, given: Parameters) -> t.Term:
        site = Site("", node.at)
        if literal := literals.word(node, site):
            return _notes(literal)
        match node:
            case s.Sequence():
                return self._sequence(node.items, given)
            case s.Choice():
                return self._choice(lambda: self._numbers.of_group(node, given), node.at)
            case s.Use():
                return self._given(node, given, lambda *values: self._rule(node.name, values))
            case s.ComputedDegree():
                return self._given(node, given, lambda n: _notes(literals.degree(n // 1 - 1, site)))
            case s.Stretch():
                item = self._term(node.item, given)
                return self._built_in(node.operator, given, item, shown=False)
            case s.Apply():
                item = self._term(node.item, given)
                for operator in reversed(node.operators):
                    item = self._operated(operator, given, item)
                return item
            case s.Braces():
                return t.BracesTerm(self._term(node.item, given))
            case s.CursorMove():
                return t.CursorTerm(node.steps)
            case s.Recall():
                return t.RecallTerm(node.name, label=t.Label(node.text, "", node.at))
            case s.LearnedItem(arguments=(s.FileName(path=path),)):
                key = self._grammar.heading.key
                return _notes(literals.fixed_motif(self._figures[path], key, site))
        assert isinstance(node, s.ChangeItem)
        return t.NotesTerm(NoteRun())

    def _sequence(self, items: Sequence[s.Node], given: Parameters) -> t.Term:
        after: list[t.Term] = []
        for item in reversed(items):
            if isinstance(item, s.Bind):
                after = [t.BindTerm(item.name, self._term(item.item, given), _row(after[::-1]))]
            else:
                after.append(self._term(item, given))
        return _row(after[::-1])

    def _given(self, node: s.Node, given: Parameters, make: Callable[..., t.Term]) -> t.Term:
        """Return the term for a node's arguments, or a choice of terms if they are random."""
        made = []
        for values, chance in self._numbers.outcomes(s.children(node), given).items():
            with suppress(ArithmeticError):  # the piece would stop here, so nothing is derived
                made.append((chance, make(*values)))
        if len(made) == 1 and isclose(made[0][0], 1):
            return made[0][1]
        options = [t.TermOption(self._numbers.odds.chance(chance), term) for chance, term in made]
        return t.ChoiceTerm(lambda: options, node.at)

    def _operated(self, node: s.Node, given: Parameters, item: t.Term) -> t.Term:
        if isinstance(node, s.Operator):
            is_ignored = node.row.parsed is ParsedAs.IGNORED
            return item if is_ignored else self._built_in(node, given, item, shown=True)

        def under(stack: Stack) -> t.Term:
            return reduce(lambda inner, each: self._under(each, inner, node.at), stack[::-1], item)

        def options() -> list[t.TermOption]:
            effects = self.effects.of(node, given)
            are_many = len(effects) > _FEW_EFFECTS and not any(
                operator.kind is ParsedAs.TIE for effect in effects for operator in effect.stack
            )
            return [
                t.TermOption(
                    factor, under(stack), chosen, under(timing(stack)) if are_many else None
                )
                for factor, stack, chosen in effects
            ]

        return t.ChoiceTerm(options, node.at)

    def _built_in(self, node: s.Operator, given: Parameters, item: t.Term, shown: bool) -> t.Term:
        def make(*values: Exact) -> t.Term:
            operator = bound(node.row, values)
            if isinstance(item, t.NotesTerm) and operator.kind is ParsedAs.STRETCH:
                return t.NotesTerm(operator.applied(item.motif))
            term = self._new_under(operator, item, node.at)
            if shown and isinstance(term, t.OperatorTerm):
                call = f"({', '.join(map(str, values))})" if values else ""
                term.label = t.Label(node.name + call, "", node.at)
            return term

        return self._given(node, given, make)

    def _new_under(self, operator: BoundOperator, item: t.Term, at: int) -> t.Term:
        if operator.kind is ParsedAs.DROP:
            return t.NotesTerm(NoteRun())
        if operator.kind is ParsedAs.LOOP:
            return t.LoopTerm(item)
        if operator.kind is not ParsedAs.REPEAT:
            return t.OperatorTerm(operator, item, at)
        times, sounding = operator.arguments
        if sounding >= times or times <= 0:
            return _repeated(item, times)
        if times > MOST_SLOTS:
            problem = f"the parser cannot handle more than {MOST_SLOTS:,} slots of euclid"
            raise self._grammar.source.error(at, problem)
        rest = t.OperatorTerm(BoundOperator(ParsedAs.MUTE), item, at)
        return _row([item if n * sounding % times < sounding else rest for n in range(times)])


def _notes(written: literals.Literal | Motif) -> t.Term:
    """Return the term for tones that the engine has spelled."""
    tones = (
        RunNote(*tone[:3], AS_WRITTEN, tone[3].traits.kind == "fixed") for tone in written.tones
    )
    return t.NotesTerm(NoteRun(tuple(tones), written.length))


def _row(items: list[t.Term]) -> t.Term:
    """Return the term for items in a row. Notes that stand side by side become one term."""
    merged: list[t.Term] = []
    for are_notes, group in groupby(items, lambda item: isinstance(item, t.NotesTerm)):
        run = list(group)
        motifs = [item.motif for item in run if isinstance(item, t.NotesTerm)]
        merged += [t.NotesTerm(joined(*motifs))] if are_notes and len(run) > 1 else run
    return _chained(merged)


def _chained(items: list[t.Term]) -> t.Term:
    if not items:
        return t.NotesTerm(NoteRun())
    return reduce(lambda rest, first: t.SequenceTerm(first, rest), reversed(items))


def _repeated(item: t.Term, times: int) -> t.Term:
    if times <= _LONGEST_CHAIN:
        return _chained([item] * max(0, times))
    doublings = []
    while times:
        if times % 2:
            doublings.append(item)
        item, times = t.SequenceTerm(item, item), times // 2
    return _chained(doublings)
