"""Finds which rules are operators, and gives each operator and binding the item that follows it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from perform.language import syntax as s
from perform.language.flow import reachable
from perform.language.source import GrammarError, Source


def attach_items(source: Source, rules: dict[str, s.Rule]) -> None:
    """Give each operator the item that follows it, by rewriting the rules in place."""
    operators = _operator_rules(rules)
    attacher = _Attacher(source, operators)
    for rule in rules.values():
        rule.is_operator = rule.name in operators
        for production in rule.productions:
            for alternative in production.alternatives:
                if rule.is_operator:
                    stack = tuple(_stacked(alternative.item))
                    alternative.item = s.Apply(alternative.at, stack, s.Operand(alternative.end))
                else:
                    alternative.item = attacher.item(alternative.item)


def _terms(node: s.Node) -> Iterator[s.Node]:
    """Return what stands in a group, looking through sequences and choices."""
    if isinstance(node, s.Sequence):
        for item in node.items:
            yield from _terms(item)
    elif isinstance(node, s.Choice):
        for alternative in node.alternatives:
            yield from _terms(alternative.item)
    else:
        yield node


def _operator_rules(rules: dict[str, s.Rule]) -> set[str]:
    """Return the rules that lead to a built-in operator and to nothing else."""
    users = defaultdict(list)
    with_operators: list[str] = []
    with_music: list[str] = []
    for rule in rules.values():
        for alternative in rule.alternatives:
            for term in _terms(alternative.item):
                if isinstance(term, s.Use):
                    users[term.name].append(rule.name)
                else:
                    (with_operators if isinstance(term, s.Operator) else with_music).append(
                        rule.name
                    )

    operators = reachable(with_operators, users.__getitem__)
    return operators - reachable([*with_music, *(rules.keys() - operators)], users.__getitem__)


def _stacked(node: s.Node) -> Iterator[s.Node]:
    """Flatten a group of operators into a stack.

    Each alternative of a choice becomes a stack too.
    """
    if isinstance(node, s.Sequence):
        for item in node.items:
            yield from _stacked(item)
        return
    if isinstance(node, s.Choice):
        for each in node.alternatives:
            each.item = s.Apply(each.at, tuple(_stacked(each.item)), s.Operand(each.end))
    yield node


class _Attacher:
    def __init__(self, source: Source, operators: set[str]) -> None:
        self._source = source
        self._operators = operators

    def _is_operator(self, node: s.Node) -> bool:
        if isinstance(node, s.Sequence | s.Choice):
            return all(map(self._is_operator, _terms(node)))
        return isinstance(node, s.Operator) or (
            isinstance(node, s.Use) and node.name in self._operators
        )

    def item(self, node: s.Node) -> s.Node:
        match node:
            case s.Sequence():
                items = self._sequence(node)
                alone = len(items) == 1 and not isinstance(items[0], s.Bind)
                return items[0] if alone else s.Sequence(node.at, tuple(items))
            case s.Together():
                return self._together(node)
            case s.Choice():
                for alternative in node.alternatives:
                    alternative.item = self.item(alternative.item)
            case s.Stretch() if isinstance(node.item, s.Bind) or self._is_operator(node.item):
                raise self._source.error(node.factor.at, "only an item can be stretched")
            case s.Stretch() | s.Branch() | s.Braces():
                node.item = self.item(node.item)
        return node

    def _together(self, node: s.Together) -> s.Node:
        """Lift out the bindings that open the first side, so that they hold on every side."""
        first, *others = node.sides
        assert isinstance(first, s.Sequence)
        items = self._sequence(first)
        opening = next(
            (n for n, item in enumerate(items) if not isinstance(item, s.Bind)), len(items)
        )
        rest = items[opening:]
        side = rest[0] if len(rest) == 1 else s.Sequence(first.at, tuple(rest))
        together = s.Together(node.at, (side, *map(self.item, others)))
        return s.Sequence(node.at, (*items[:opening], together)) if opening else together

    def _sequence(self, sequence: s.Sequence) -> list[s.Node]:
        items: list[s.Node] = []
        binding: s.Bind | None = None
        stack: list[s.Node] = []
        for term in sequence.items:
            if self._is_operator(term):
                stack += _stacked(term)
            elif isinstance(term, s.Bind) and stack:
                raise self._dangling(stack[-1])
            elif isinstance(term, s.Bind):
                if binding:
                    raise self._dangling(binding)
                binding = term
            else:
                item = self.item(term)
                if stack:
                    item = s.Apply(stack[0].at, tuple(stack), item)
                items.append(replace(binding, item=item) if binding else item)
                binding, stack = None, []
        if left_over := (stack[-1] if stack else binding):
            raise self._dangling(left_over)
        return items

    def _dangling(self, node: s.Node) -> GrammarError:
        if isinstance(node, s.Bind):
            return self._source.error(node.at, f"${node.name} = needs an item after it")
        name = node.name if isinstance(node, s.Operator | s.Use) else "this group"
        return self._source.error(
            node.at,
            f"{name} is an operator with no item after it: put it before the item it acts on "
            "(in a rule of operators, write same for no change)",
        )
