"""Checks that follow rules into one another: unbound names, and recursion that stops time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeGuard, TypeVar

from perform.errors import did_you_mean
from perform.language import syntax as s
from perform.language.operators import Extent

Fact = TypeVar("Fact")

_SKIP_UNLESS_POSITIVE = (Extent.STRETCHED, Extent.FITTED, Extent.CUT, Extent.REPEATED)
_ADD_NO_TIME = (Extent.SAME, Extent.GROWN, Extent.STRETCHED, Extent.CUT, Extent.REPEATED)


def uses(*nodes: s.Node) -> Iterator[str]:
    """Yield the name of each rule that is used inside the nodes."""
    return (node.name for node in s.walk(*nodes) if isinstance(node, s.Use))


def users_of(rules: Mapping[str, s.Rule]) -> dict[str, set[str]]:
    """Map each rule's name to the names of the rules that use it."""
    users = defaultdict(set)
    for rule in rules.values():
        for name in rule.uses:
            users[name].add(rule.name)
    return users


def reachable(names: Iterable[str], onward: Callable[[str], Iterable[str]]) -> set[str]:
    """Return the names, and all that `onward` leads to from them."""
    found, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += onward(name)
    return found


def operator_rules_with(rules: Mapping[str, s.Rule], test: Callable[[s.Node], bool]) -> set[str]:
    """Return the operator rules that hold a node that passes `test`, or use a rule that does."""
    rules = {name: rule for name, rule in rules.items() if rule.is_operator}
    holders = (name for name, rule in rules.items() if any(map(test, s.walk(*rule.productions))))
    return reachable(holders, users_of(rules).__getitem__)


def growing_by_context(rules: Mapping[str, s.Rule]) -> set[str]:
    """Return the rules that ask for neighbours, or grow into one that does."""
    grown_from = defaultdict(set)
    for rule in rules.values():
        for name in uses(*rule.growths):
            grown_from[name].add(rule.name)
    asking = (name for name in rules if any(each.has_context for each in rules[name].growths))
    return reachable(asking, grown_from.__getitem__)


def may_recur(rules: Mapping[str, s.Rule]) -> set[str]:
    """Return the rules that are in a cycle, or lead to one."""
    users, left = users_of(rules), {name: len(rule.uses) for name, rule in rules.items()}
    ending = [name for name, count in left.items() if not count]
    for name in ending:
        for user in users[name]:
            left[user] -= 1
            if not left[user]:
                ending.append(user)
    return rules.keys() - ending


class Flow:
    """The checks of a grammar that have to follow one rule into another."""

    def __init__(self, grammar: s.Grammar) -> None:
        self._grammar = grammar
        self._rules = grammar.rules
        self._users = users_of(self._rules)
        self._bound: set[str] = set()
        self._recalled: list[s.Recall] = []
        for rule in self._rules.values():
            for node in s.walk(*rule.productions):
                if isinstance(node, s.Bind):
                    self._bound.add(node.name)
                elif isinstance(node, s.Recall):
                    self._recalled.append(node)
        self._needs: dict[str, frozenset[str]] = dict.fromkeys(self._rules, frozenset())
        self._instant = {name: not rule.growths for name, rule in self._rules.items()}
        self._spins = dict(self._instant)
        self._skipping = operator_rules_with(self._rules, _may_skip_item)

    def _settle(self, facts: dict[str, Fact], fact_of: Callable[[s.Rule], Fact]) -> None:
        """Work a fact out for every rule, and again for its users whenever it changes."""
        waiting = dict.fromkeys(self._rules)
        while waiting:
            name, _ = waiting.popitem()
            if (fact := fact_of(self._rules[name])) != facts[name]:
                facts[name] = fact
                waiting.update(dict.fromkeys(self._users[name]))

    def check_bindings(self) -> frozenset[str]:
        """Raise a `GrammarError` if a ``$name`` can be reached where it is not bound.

        Return those names that need no binding, and can be reached without one.
        """
        known = {*self._bound, *s.PLAYED}
        for recall in self._recalled:
            if recall.name not in known:
                hint = did_you_mean(recall.text, [f"${name}" for name in sorted(known)])
                hint = hint or f": bind it first, as in {recall.text} = (1 2 3)"
                raise self._grammar.source.error(recall.at, f"{recall.text} is not bound{hint}")
        if self._recalled:
            self._settle(
                self._needs, lambda rule: frozenset(name for name, _ in self._unbound_in(rule))
            )
        if missing := (unbound := self._needs[self._grammar.start]) - {*s.PLAYED}:
            raise self._grammar.source.error(*self._blame_unbound(min(missing)))
        return unbound

    def _blame_unbound(self, missing: str) -> tuple[int, str]:
        paths = {self._grammar.start: self._grammar.start}
        waiting = [self._grammar.start]
        while True:
            rule = waiting.pop(0)
            for name, node in self._unbound_in(self._rules[rule]):
                if name == missing and isinstance(node, s.Recall):
                    way = (
                        f"when {rule} is reached from {paths[rule]}"
                        if rule != paths[rule]
                        else "here"
                    )
                    hint = "a binding holds from where it is made to the end of its sequence"
                    return node.at, f"${missing} is not bound {way}: {hint}"
                if name == missing and node.name not in paths:
                    paths[node.name] = rule
                    waiting.append(node.name)

    def _unbound_in(self, rule: s.Rule) -> Iterator[tuple[str, s.Recall | s.Use]]:
        for alternative in rule.alternatives:
            yield from self._unbound(alternative.item, frozenset())

    def _unbound(
        self, node: s.Node, bound: frozenset[str]
    ) -> Iterator[tuple[str, s.Recall | s.Use]]:
        if isinstance(node, s.Use):
            yield from ((name, node) for name in self._needs[node.name] - bound)
        elif isinstance(node, s.Recall) and node.name not in bound:
            yield node.name, node
        for child in s.children(node):
            yield from self._unbound(child, bound)
            if isinstance(child, s.Bind):
                bound |= {child.name}

    def check_time_passes(self) -> None:
        """Raise a `GrammarError` if a rule always uses itself before any time has passed."""
        self._settle(self._instant, self._rule_is_instant)
        self._settle(self._spins, lambda rule: self._spin_of(rule) is not None)
        name = next((name for name, spins in self._spins.items() if spins), None)
        seen = set()
        while name and (use := self._spin_of(self._rules[name])):
            seen.add(name)
            if use.name in seen:
                raise self._grammar.source.error(
                    use.at,
                    f"{use.name} always comes back to itself before any time has passed: put a "
                    "note or a rest before this use, or give the rule a way out",
                )
            name = use.name

    def _rule_is_instant(self, rule: s.Rule) -> bool:
        return not rule.growths and all(map(self._is_instant, rule.alternatives))

    def _is_instant(self, node: s.Node) -> bool:
        """Tell whether it surely has no length."""
        match node:
            case s.Branch() | s.Bind() | s.CursorMove() | s.ChangeItem() | s.Operand():
                return True
            case s.ChordChart():
                return True
            case s.Rest():
                return not node.beats
            case s.Use():
                return self._instant[node.name]
            case s.Operator():
                return node.row.extent in _ADD_NO_TIME
            case s.Stretch() | s.Braces() | s.Alternative():
                return self._is_instant(node.item)
            case s.Sequence() | s.Together() | s.Choice() | s.Apply():
                return all(map(self._is_instant, s.children(node)))
        return False

    def _spin_of(self, rule: s.Rule) -> s.Use | None:
        if rule.growths or all(production.guard for production in rule.plays):
            return None
        return self._spin(s.Choice(rule.at, tuple(rule.alternatives)))

    def _spin(self, node: s.Node) -> s.Use | None:
        """Return a use of a spinning rule that is surely reached before any time passes."""
        match node:
            case s.Use():
                return node if self._spins[node.name] else None
            case s.Choice():
                found = list(map(self._spin, node.alternatives))
                return found[0] if all(found) else None
            case s.Stretch() if not is_positive(node.factor):
                return None
        for child in s.children(node):
            if use := self._spin(child):
                return use
            if isinstance(node, s.Sequence) and not self._is_instant(child):
                break
            if isinstance(node, s.Apply) and child is not node.item and self._may_skip(child):
                break
        return None

    def _may_skip(self, operator: s.Node) -> bool:
        """Tell whether an operator, or a rule or group of them, may leave its item unplayed."""
        uses_one = not self._skipping.isdisjoint(uses(operator))
        return uses_one or any(map(_may_skip_item, s.walk(operator)))


def _may_skip_item(node: s.Node) -> bool:
    """Tell whether a node is a built-in operator that may leave its item unplayed."""
    if not (isinstance(node, s.Operator) and node.row.extent in _SKIP_UNLESS_POSITIVE):
        return has_unknown_extent(node)
    numbers = list(filter(is_positive, node.arguments))
    if len(numbers) < len(node.arguments):
        return True
    return node.row.extent is Extent.REPEATED and numbers[-1].value < 1  # passes are rounded down


def has_unknown_extent(node: s.Node) -> bool:
    """Tell whether a node is an operator whose row does not say what it does to its item."""
    return isinstance(node, s.Operator) and node.row.extent is Extent.UNKNOWN


def is_positive(argument: s.Node) -> TypeGuard[s.Number]:
    """Tell whether an argument is a constant above 0."""
    return isinstance(argument, s.Number) and argument.value > 0
