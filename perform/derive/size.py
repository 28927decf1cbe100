"""Tells, before deriving, whether a piece ends and about how many notes and rests it has."""

from collections import defaultdict
from collections.abc import Mapping
from math import inf
from typing import NamedTuple, TypeAlias

from perform.language import syntax as s
from perform.language.arithmetic import known_value
from perform.language.flow import has_unknown_extent, may_recur
from perform.language.operators import Extent
from perform.music.beat import Exact

Known: TypeAlias = Mapping[str, Exact | None]
UseKey: TypeAlias = tuple[str, tuple[Exact | None, ...], int]
"""A rule, its arguments where they can be known, and the generations that it has still to grow."""

_MOST_WORK = 100_000
_HUGE = 1e18
_HEARD = s.Recall(0, f"${s.HEARD}", s.HEARD)


class Size(NamedTuple):
    """An estimate of how many notes and rests a piece has.

    `items` is infinite if the piece surely never ends; `ends` says that it surely does.
    """

    items: float
    ends: bool
    seems_endless: bool = False  # it is endless unless an operator of unknown extent ends it


def size_of(grammar: s.Grammar, values: Mapping[str, Exact]) -> Size:
    """Estimate a piece's size. `values` are the knobs and weights that differ from the text."""
    size = _estimate(grammar, values, Extent.UNKNOWN)
    if size.items < inf and any(map(has_unknown_extent, grammar.built_ins)):
        return size._replace(seems_endless=_estimate(grammar, values, Extent.SAME).items == inf)
    return size


def _estimate(grammar: s.Grammar, values: Known, assumed: Extent) -> Size:
    # Arguments that count up for ever would be followed for ever, so first try without them.
    for follows_arguments in (False, True):
        size = _SizeEstimator(grammar, values, follows_arguments, assumed).size()
        if size.items == inf or not any(rule.arity for rule in grammar.rules.values()):
            break
    return size


class _SizeEstimator:
    """One attempt to size every use of a rule.

    Every use starts out as endless, and shrinks as ways to end it are found.
    """

    def __init__(
        self, grammar: s.Grammar, values: Known, follows_arguments: bool, assumed: Extent
    ) -> None:
        self._assumed = assumed  # for operators whose extent is unknown
        self._grammar = grammar
        self._values = {name: knob.value for name, knob in grammar.knobs.items()} | dict(values)
        self._follows_arguments = follows_arguments
        self._recurs = may_recur(grammar.rules)
        self._start: UseKey = (grammar.start, (), 0)
        self._state: UseKey = self._start
        self._sizes: dict[UseKey, float] = {self._start: inf}
        self._users: dict[UseKey, set[UseKey]] = defaultdict(set)
        self._waiting: dict[UseKey, None] = {self._start: None}
        self._work = 0
        self._in_doubt = False

    def size(self) -> Size:
        most = _MOST_WORK + 8 * len(self._grammar.source.text)
        while self._waiting:
            if self._work > most:
                return Size(0, False)
            state = self._state = self._waiting.popitem()[0]
            if (size := self._rule(*state)) != self._sizes[state]:
                self._sizes[state] = size
                self._waiting.update(dict.fromkeys(self._users[state]))
        endless = {state[0] for state, size in self._sizes.items() if size == inf}
        if any(_is_runaway(self._grammar.rules[name]) for name in endless):
            return Size(0, False)
        return Size(self._sizes[self._start], not endless and not self._in_doubt)

    def _rule(self, name: str, arguments: tuple[Exact | None, ...], growth: int) -> float:
        rule = self._grammar.rules[name]
        if growth and any(production.has_context for production in rule.growths):
            return 0
        for grows in (True, False) if growth else (False,):
            weighed, certain, number = [], False, 0
            for production in rule.productions:
                known = {
                    **self._values,
                    **dict(zip(production.parameters, arguments, strict=False)),
                }
                holds = known_value(production.guard, known) if production.guard else True
                self._in_doubt |= holds is None and name in self._recurs
                for each in production.alternatives:
                    number += 1
                    weight = self._values.get(f"{name}.{number}", known_value(each.weight, known))
                    if production.grows == grows and holds != 0 and (weight is None or weight > 0):
                        certain |= bool(holds and weight)
                        weighed.append(
                            (weight, self._item(each.item, known, growth - 1 if grows else 0))
                        )
            if weighed:
                return self._one_of(weighed, typical=grows) if certain else 0
        return 1 if rule.is_operator else 0

    def _one_of(self, weighed: list[tuple[Exact | None, float]], typical: bool = False) -> float:
        """Return the least of the sizes; for growth, which compounds, their mean."""
        self._in_doubt |= (
            any(weight is None for weight, _ in weighed) and self._state[0] in self._recurs
        )
        sizes = [size for _, size in weighed]
        if not typical or inf in sizes:
            return min(sizes)
        total = sum(weight or 1 for weight, _ in weighed)
        return sum(float((weight or 1) / total) * size for weight, size in weighed)

    def _item(self, node: s.Node, known: Known, growth: int) -> float:
        self._work += 1
        match node:
            case s.Use():
                arguments = [
                    known_value(each, known) if self._follows_arguments else None
                    for each in node.arguments
                ]
                grows = self._grammar.rules[node.name].growths
                state = (node.name, tuple(arguments), growth if grows else 0)
                if state not in self._sizes:
                    self._sizes[state], self._waiting[state] = inf, None
                    self._work += 20
                self._users[state].add(self._state)
                return self._sizes[state]
            case s.Choice():
                weights = [known_value(each.weight, known) for each in node.alternatives]
                weighed = [
                    (weight, self._item(each.item, known, growth))
                    for weight, each in zip(weights, node.alternatives, strict=True)
                    if weight is None or weight > 0
                ]
                return (
                    self._one_of(weighed, typical=growth > 0)
                    if any(weight for weight, _ in weighed)
                    else 0
                )
            case s.LearnedItem(name="improvise", arguments=(_, beats)):
                return float(min(max(known_value(beats, known) or 1, 1), _HUGE))
            case s.Apply():
                return self._applied(node, known, growth)
            case s.Stretch():
                size, factor = self._item(node.item, known, growth), known_value(node.factor, known)
                return _stretched(size, factor)
            case s.Sequence() | s.Together() | s.Branch() | s.Braces() | s.Bind():
                return _capped(sum(self._item(each, known, growth) for each in s.children(node)))
        return 1

    def _applied(self, node: s.Apply, known: Known, growth: int) -> float:
        for each in node.operators:
            if isinstance(each, s.Operator) and each.row.extent is Extent.GROWN:
                growth += max(0, (_last_argument(each, known) or 0) // 1)
        size, is_rule = self._item(node.item, known, growth), isinstance(node.item, s.Operand)
        for each in reversed(node.operators):
            if not isinstance(each, s.Operator):
                # A rule of operators multiplies what it is given, unless it may cut it short.
                times = self._item(each, known, growth)
                size = 0 if not times or not size else _capped(times * size)
                continue
            n = _last_argument(each, known)
            match self._assumed if has_unknown_extent(each) else each.row.extent:
                case Extent.UNKNOWN:
                    size, self._in_doubt = 0, True  # only deriving it will tell
                case Extent.ENDLESS:
                    size, self._in_doubt = inf, True
                case Extent.REPEATED:
                    size = _capped(size * float(min(n, _HUGE) // 1)) if n and n >= 1 else 0
                case Extent.CUT:
                    size = 0 if is_rule else min(size, float(min(max(n or 0, 0), _HUGE)))
                case Extent.STRETCHED | Extent.FITTED:
                    size = _stretched(size, n)
                case Extent.GROWN if is_rule or (n is None and size == inf):
                    size = 0  # what is endless as it stands may end once it has grown
                case Extent.RETIMED if _HEARD in each.arguments and size == inf:
                    size = 0  # until a phrase is heard, it is only a rest
        return size


def _last_argument(operator: s.Operator, known: Known) -> Exact | None:
    return known_value(operator.arguments[-1], known) if operator.arguments else 1


def _stretched(size: float, factor: Exact | None) -> float:
    """Return the size under a stretch.

    An unknown factor may be 0, which ends even an endless item.
    """
    return 0 if (size == inf if factor is None else factor <= 0) else size


def _capped(size: float) -> float:
    return size if size == inf else min(size, _HUGE)


def _is_runaway(rule: s.Rule) -> bool:
    """Tell whether an endless rule has more to do after using itself, which makes it a runaway."""
    return any(
        isinstance(item, s.Use) and item.name == rule.name
        for node in s.walk(*rule.plays)
        if isinstance(node, s.Sequence)
        for each in node.items[:-1]
        for item in [each.item if isinstance(each, s.Apply) else each]
    )
