"""Works out a grammar's expressions, and which alternatives they leave in a draw."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from math import prod
from typing import Any, NamedTuple, TypeAlias

from perform.derive.players.choices import float_weight
from perform.language import syntax as s
from perform.language.arithmetic import FUNCTIONS
from perform.models.parsing.odds import Odds
from perform.models.parsing.terms import GROUP, Label
from perform.music.beat import Exact

Parameters: TypeAlias = tuple[tuple[str, Exact], ...]

MOST_OUTCOMES = 10_000


class LiveAlternative(NamedTuple):
    """An alternative whose guard holds and whose weight is above 0."""

    factor: int
    item: s.Node
    parameters: Parameters
    label: Label


class Numbers:
    """The evaluator of a grammar's expressions.

    `settings` are for knobs and weights. Faulty arithmetic in a guard or a weight raises
    `ArithmeticError`.
    """

    def __init__(self, grammar: s.Grammar, settings: Mapping[str, Exact]) -> None:
        self.grammar = grammar
        self.odds = Odds()
        self._settings = {name: knob.value for name, knob in grammar.knobs.items()} | {**settings}

    def outcomes(self, nodes: Sequence[s.Node], given: Parameters) -> dict[tuple[Any, ...], float]:
        """Return each set of values that some arguments may have, with its probability.

        Those whose arithmetic fails are left out, so the probabilities may add up to less than 1.
        """
        each = [self._values(node, given) for node in nodes]
        if prod(map(len, each)) > MOST_OUTCOMES:
            raise self._too_many(nodes[0])
        return {
            values: prod(odds[value] for odds, value in zip(each, values, strict=True))
            for values in product(*each)
        }

    def of_rule(self, name: str, arguments: tuple[Exact, ...]) -> list[LiveAlternative]:
        """Return the alternatives that compete at a use of a rule with these arguments."""
        rule, eligible = self.grammar.rules[name], []
        numbers = {each.at: number for number, each in enumerate(rule.alternatives, 1)}
        call = f"({', '.join(map(str, arguments))})" if arguments else ""
        for production in rule.plays:
            given = tuple(zip(production.head.parameters, arguments, strict=True))
            if production.guard is None or self._value(production.guard, given):
                for each in production.alternatives:
                    setting = f"{name}.{numbers[each.at]}"
                    shown = setting if len(numbers) > 1 else name
                    eligible.append((each, given, shown + call, self._settings.get(setting)))
        return self._entrants(eligible)

    def of_group(self, group: s.Choice, given: Parameters) -> list[LiveAlternative]:
        """Return the alternatives that compete in a choice in brackets."""
        return self._entrants((each, given, GROUP, None) for each in group.alternatives)

    def _entrants(
        self, eligible: Iterable[tuple[s.Alternative, Parameters, str, Exact | None]]
    ) -> list[LiveAlternative]:
        entered, weights = [], []
        for each, given, name, setting in eligible:
            weight = self._value(each.weight, given) if setting is None else setting
            if weight > 0:
                entered.append((each, given, name))
                weights.append(float_weight(weight))
        factors = self.odds.draw([each for each, _, _ in entered], weights)
        text = self.grammar.source.text
        return [
            LiveAlternative(
                factor, each.item, given, Label(name, text[each.at : each.end], each.at, factor)
            )
            for factor, (each, given, name) in zip(factors, entered, strict=True)
        ]

    def _value(self, node: s.Node, given: Parameters) -> Exact:
        values: list[Exact] = list(self._values(node, given))
        if not values:
            raise ArithmeticError
        return values[0]

    def _values(self, node: s.Node, given: Parameters) -> dict[Any, float]:
        match node:
            case s.Number():
                return {node.value: 1}
            case s.Name():
                return {dict(given).get(node.name, self._settings.get(node.name)): 1}
            case s.KeyName():
                return {node.key: 1}
        assert isinstance(node, s.Formula)
        values: dict[Any, float] = defaultdict(float)
        if node.function in ("and", "or"):
            for first, chance in self._values(node.operands[0], given).items():
                decided = bool(first) == (node.function == "or")
                rest = {first: 1.0} if decided else self._values(node.operands[1], given)
                for value, share in rest.items():
                    values[int(bool(value))] += chance * share
            return values
        for operands, chance in self.outcomes(node.operands, given).items():
            if node.function != "random":
                with suppress(ArithmeticError):  # the piece would stop, for these operands only
                    values[FUNCTIONS[node.function](*operands) + 0] += chance  # True becomes 1
                continue
            low, high = sorted(operand // 1 for operand in operands)
            if high - low + len(values) >= MOST_OUTCOMES:
                raise self._too_many(node)
            for value in range(low, high + 1):
                values[value] += chance / (high - low + 1)
        return values

    def _too_many(self, node: s.Node) -> Exception:
        problem = f"the parser cannot handle more than {MOST_OUTCOMES:,} random values at once"
        return self.grammar.source.error(node.at, problem)
