"""What a rule of operators may come to, with the probability of each outcome.

Stacks that do the same are one effect, so ``Vary -> transpose(1) | reverse | Vary Vary`` has few
that matter. They are found once for a grammar, the likeliest first.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, reduce
from heapq import heappop, heappush
from math import isclose
from typing import NamedTuple, TypeAlias

import numpy as np

from perform.language import syntax as s
from perform.language.operators import ParsedAs
from perform.models.parsing.forest import CERTAIN, Forest, Ways, best_way
from perform.models.parsing.numbers import LiveAlternative, Numbers, Parameters
from perform.models.parsing.operators import PITCH_BY_PITCH, BoundOperator, bound
from perform.models.parsing.terms import Label

Stack: TypeAlias = tuple[BoundOperator, ...]
"""Outermost first."""

MOST_STACKS = 4000
_LEAST_LIKELY = 80.0  # minus the log of a chance
_IDLE = (BoundOperator(ParsedAs.MOVE, (1, 0)), BoundOperator(ParsedAs.STRETCH, (1,)))
_REPITCHING = (*PITCH_BY_PITCH, ParsedAs.INVERT, ParsedAs.KEY)
_COMMUTES_WITH = {
    ParsedAs.MOVE: {ParsedAs.INVERT, ParsedAs.REVERSE, ParsedAs.REPEAT},
    ParsedAs.STRETCH: {*_REPITCHING, ParsedAs.REVERSE, ParsedAs.REPEAT, ParsedAs.LEGATO},
}


class Effect(NamedTuple):
    """One stack of operators that a rule may come to. `factor` gives its probability."""

    factor: int
    stack: Stack
    chosen: tuple[Label, ...]
    """The alternatives of its likeliest way."""


def stacked(stack: Stack, inner: BoundOperator) -> Stack:
    """Add an operator inside a stack, in a form that equal stacks mostly share."""
    if inner.kind in (ParsedAs.INVERT, ParsedAs.REVERSE) and stack[-1:] == (inner,):
        return stack[:-1]
    place = len(stack)
    if inner.kind in _COMMUTES_WITH:
        while place and stack[place - 1].kind in _COMMUTES_WITH[inner.kind]:
            place -= 1
        if place and stack[place - 1].kind == inner.kind:
            place -= 1
            inner, stack = stack[place].after(inner), stack[:place] + stack[place + 1 :]
    return stack if inner in _IDLE else (*stack[:place], inner, *stack[place:])


def timing(stack: Stack) -> Stack:
    """Return the stack without the operators that only change pitches."""
    timed = (each for each in stack if each.kind not in _REPITCHING)
    return reduce(stacked, timed, ())


_Pending: TypeAlias = tuple[int, ...]  # operators yet to be read, by their numbers in `Effects`
_Step: TypeAlias = tuple[int, BoundOperator | None, _Pending]


class Effects:
    """The effects of a grammar's operator rules and groups, each found once."""

    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        self._written: list[tuple[s.Node, Parameters]] = []
        self._numbered: dict[object, int] = {}
        self._labels: dict[int, Label] = {}
        self._steps = cache(lambda number: list(self._find_steps(*self._written[number])))
        self._found = cache(self._find)
        self.are_complete = True

    def of(self, operator: s.Node, given: Parameters) -> list[Effect]:
        """Return the stacks that a rule or group of operators may come to."""
        return self._found(self._number(operator, given))

    def _number(self, operator: s.Node, given: Parameters) -> int:
        is_plain = isinstance(operator, s.Use) and not operator.arguments
        key = operator.name if isinstance(operator, s.Use) and is_plain else (id(operator), given)
        if key not in self._numbered:
            self._numbered[key] = len(self._written)
            self._written.append((operator, given))
        return self._numbered[key]

    def _find_steps(self, node: s.Node, given: Parameters) -> Iterator[_Step]:
        numbers = self._numbers
        if isinstance(node, s.Operator) and node.row.parsed is ParsedAs.IGNORED:
            yield CERTAIN, None, ()
            return
        # Where arithmetic fails the piece would stop, so nothing is derived.
        if isinstance(node, s.Choice):
            with suppress(ArithmeticError):
                yield from self._entering(numbers.of_group(node, given))
            return
        assert isinstance(node, s.Operator | s.Use)
        for values, chance in numbers.outcomes(node.arguments, given).items():
            with suppress(ArithmeticError):
                if isinstance(node, s.Operator):
                    yield numbers.odds.chance(chance), bound(node.row, values), ()
                elif isclose(chance, 1):
                    yield from self._entering(numbers.of_rule(node.name, values))
                else:
                    use = s.Use(node.at, node.name, tuple(s.Number(node.at, n) for n in values))
                    yield numbers.odds.chance(chance), None, (self._number(use, ()),)

    def _entering(self, entrants: list[LiveAlternative]) -> Iterator[_Step]:
        if not entrants:
            yield CERTAIN, None, ()
        for factor, item, given, label in entrants:
            assert isinstance(item, s.Apply)
            self._labels[factor] = label
            yield factor, None, tuple(self._number(each, given) for each in item.operators)

    def _find(self, number: int) -> list[Effect]:
        odds = self._numbers.odds
        start: tuple[Stack, _Pending] = ((), (number,))
        nodes, waiting = {start: 1}, [(0.0, 1, start)]
        ways: Ways = [[], [CERTAIN, CERTAIN, CERTAIN]]
        opened: set[int] = set()
        while waiting and len(opened) < MOST_STACKS and waiting[0][0] < _LEAST_LIKELY:
            cost, node, (stack, pending) = heappop(waiting)
            if node in opened:
                continue
            opened.add(node)
            for factor, operator, inner in self._steps(pending[0]):
                state = stacked(stack, operator) if operator else stack, inner + pending[1:]
                if (onward := nodes.setdefault(state, len(ways))) == len(ways):
                    ways.append([])
                ways[onward] += (node, CERTAIN, factor)
                if state[1] and onward not in opened:
                    heappush(waiting, (cost - odds.logs[factor], onward, state))
        self.are_complete &= all(node in opened for _, node, _ in waiting)
        ends = {node: stack for (stack, pending), node in nodes.items() if not pending}
        forest = Forest.of(ways, list(ends))
        best = forest.inside(np.array(odds.best), np.maximum)
        values = best.tolist()

        def chosen(node: int) -> Iterator[Label]:
            while node != CERTAIN:
                node, _, factor = best_way(ways[node], values, odds.best)
                if factor in self._labels:
                    yield self._labels[factor]

        return [
            Effect(factor, stack, tuple(chosen(node))[::-1])
            for factor, (node, stack) in zip(odds.mixture(forest, best), ends.items(), strict=True)
        ]
