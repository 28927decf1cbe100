"""L-systems, for `grow`. Symbols grow only as they are played, unless they ask for neighbours."""

from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from typing import NamedTuple, TypeAlias, cast

from perform.derive.chance import PLACE_MASK, STIR, ChoiceKey, nth, race, within
from perform.derive.players.choices import Option, eligible
from perform.derive.players.operands import CompiledItem, reaching_operand
from perform.derive.players.rules import (
    GROWTH_SALT,
    CompiledRule,
    ContextMatches,
    Group,
    GrownSymbol,
    RuleCall,
)
from perform.derive.players.structure import nothing
from perform.derive.runtime.context import Context
from perform.derive.runtime.drawing import draw_whole, proceed
from perform.derive.runtime.line import GROWTH, NO_LOCALS, OPERAND, PARAMETERS, Line, Locals
from perform.derive.runtime.motif import Motif
from perform.derive.trace import Site
from perform.language import syntax as s
from perform.language.operators import Extent
from perform.music.beat import Exact
from perform.music.memo import Memo


class Bracket(Enum):
    """The bounds of a branch, or of a side of ``&``."""

    OPEN = 1
    CLOSE = 2


class FlatSymbol(NamedTuple):
    """A use of a rule in a flat item. It is `tight` if an operator or a stretch holds it."""

    symbol: RuleCall
    tight: bool


class FlatChoice(NamedTuple):
    """A choice in a flat item, with each of its alternatives laid out flat."""

    group: Group
    layouts: dict[Option, "FlatItem"]


Terminal: TypeAlias = str | s.Node
"""To be shown only: words as they are, or a node whose numbers depend on the parameters."""

FlatItem: TypeAlias = list[FlatSymbol | FlatChoice | Bracket | Terminal]


class LSystemLayout:
    """The flattener of items into rows of symbols, which is how neighbours are found."""

    def __init__(self, symbols: Mapping[int, RuleCall], groups: Mapping[int, Group]) -> None:
        self._symbols = symbols
        self._groups = groups
        self.shows = False  # whether layouts keep their text

    def layout(self, node: s.Node, tight: bool = False) -> FlatItem:
        """Return an item as a flat row of symbols, choices and brackets."""
        pieces = self._pieces(node, tight)
        return [piece for piece in pieces if self.shows or not isinstance(piece, str | s.Node)]

    def _pieces(
        self, node: s.Node, tight: bool
    ) -> Iterator[FlatSymbol | FlatChoice | Bracket | Terminal]:
        while isinstance(node, s.Apply):
            for operator in node.operators:
                if isinstance(operator, s.Operator) and operator.row.extent is Extent.GROWN:
                    yield from (operator, "…")  # it has a string of its own
                    return
                yield from self._pieces(operator, False)
            node, tight = node.item, True
        match node:
            case s.Use():
                yield FlatSymbol(self._symbols[node.at], tight)
            case s.Choice():
                group = self._groups[node.at]
                pairs = zip(group.statement.options, node.alternatives, strict=True)
                yield FlatChoice(
                    group, {option: self.layout(each.item, tight) for option, each in pairs}
                )
            case s.Sequence():
                inside = (piece for item in node.items for piece in self._pieces(item, False))
                yield from ("(", *inside, ")") if tight else inside
            case s.Together():
                for index, side in enumerate(node.sides):
                    yield from ("&" if index else "(", Bracket.OPEN)
                    yield from (*self._pieces(side, False), Bracket.CLOSE)
                yield ")"
            case s.Branch():
                yield from ("[", Bracket.OPEN, *self._pieces(node.item, False), Bracket.CLOSE, "]")
            case s.Bind():
                yield from (f"${node.name} =", Bracket.OPEN)
                yield from (*self._pieces(node.item, True), Bracket.CLOSE)
            case s.Braces():
                yield from ("{", *self._pieces(node.item, False), "}")
            case s.Stretch():
                yield from (*self._pieces(node.item, True), node)
            case s.Operand():
                pass
            case _:
                yield node


class ShownText(NamedTuple):
    """Text in a grown string, with the parameters that it was written under."""

    text: Terminal
    names: tuple[str, ...]
    values: tuple[Exact, ...]


String: TypeAlias = list[GrownSymbol | Bracket | ShownText]
GrowthObserver: TypeAlias = Callable[[Line, CompiledItem, int, Locals, ChoiceKey], object]

_NO_RULE = CompiledRule("", False, nothing)
_NO_NEIGHBOUR = GrownSymbol(_NO_RULE, (), 0)
_NO_CHOICES: Mapping[int, Option | None] = {}
_STEPS_A_GENERATION, _STEPS_A_SYMBOL = 12, 3


def root_of(local: Locals, place: ChoiceKey) -> GrownSymbol:
    """Return the top node of the tree that grows from an L-system's starting item."""
    return GrownSymbol(_NO_RULE, local[PARAMETERS:], place)


class LSystem:
    """The growth of items by a grammar's ``=>`` rules."""

    def __init__(self, grammar: s.Grammar, layout: LSystemLayout, is_traced: bool) -> None:
        self._grammar = grammar
        self.layout = layout
        self._layouts = Memo[tuple[Option, bool], FlatItem](
            lambda asked: layout.layout(asked[0].part.node, asked[1]), most=100_000
        )
        self._is_traced = is_traced
        self._renamings = Memo(self._renaming, most=100_000)
        self.watcher: GrowthObserver | None = None

    def grow(
        self,
        line: Line,
        item: CompiledItem,
        times: int,
        context: Context,
        local: Locals,
        place: ChoiceKey,
    ) -> bool:
        """Play an item grown so many `times`. Returns whether the line must wait."""
        if item.has_operand:
            local = reaching_operand(local, generations=times)
        outer = local[GROWTH]
        times += outer.left_to_grow if isinstance(outer, GrownSymbol) else outer
        if self.watcher:
            self.watcher(line, item, times, local, place)
        if not item.meets_context:
            return item.play(line, context, (times, *local[OPERAND:]), place)
        root = root_of(local, place)

        def grow_string(inner_line: Line, *_: object) -> bool:
            strings = self.strings(inner_line, root, item.node, times)
            return proceed(inner_line, (None for string in strings if string is None))

        def play(line: Line, _: Motif) -> bool:
            return item.play(line, context, (root, *local[OPERAND:]), place)

        site = Site(self._grammar.production_at(item.node.at).head.name, item.node.at)
        return draw_whole(line, site, grow_string, context, local, place, play)

    def strings(
        self, line: Line, root: GrownSymbol, axiom: s.Node, times: int, names: tuple[str, ...] = ()
    ) -> Iterator[String | None]:
        """Yield each generation's string from the axiom on; `None` when the line must give way."""
        string: String = []
        root.left_to_grow, root.children, root.chosen = times, {}, _NO_CHOICES
        _append_growth(line, self.layout.layout(axiom), root, names, string)
        yield string
        renamings = self._renamings
        for left_to_grow in reversed(range(times)):
            line.steps_left -= _STEPS_A_GENERATION
            old, string, settled = string, [], True
            lefts, rights = _neighbours(old)
            # A symbol that is renamed in place is still its old self to its right neighbour.
            were = [left.rule for left in lefts]
            for each, was, left, right in zip(old, were, lefts, rights, strict=True):
                line.steps_left -= 1
                if line.steps_left <= 0:
                    yield None
                if not isinstance(each, GrownSymbol) or not (rule := each.rule).grows:
                    string.append(each)
                    continue
                matches = rule.among[was, right.rule]
                if (steady := matches[2]) and len(steady) == 1:
                    option: Option | None = steady[0][2]
                elif not (option := _choose(line, each, matches, left, right)):
                    string.append(each)
                    if rule.grows_by_chance:
                        each.place, each.first_place, settled = nth(each.place, 0), -1, False
                    continue
                assert option
                settled = False
                if (renaming := renamings[option]) and not each.arguments:
                    each.rule, _, salt, _ = renaming
                    each.place = (each.place ^ salt) * STIR & PLACE_MASK
                    each.salts.append(salt)
                    line.steps_left -= (
                        _STEPS_A_SYMBOL  # as on stage, where the trace needs a new symbol
                    )
                    string.append(each)
                else:
                    each.grown, each.left_to_grow = option, left_to_grow
                    each.children, each.chosen = {}, _NO_CHOICES
                    _append_growth(
                        line, self._layouts[option, each.tight], each, option.parameters, string
                    )
            if settled:
                return
            yield string

    def _renaming(self, option: Option) -> RuleCall | None:
        """Return the one plain symbol that an alternative is, if it is no more than that.

        Most growth by context only renames symbols, which then takes no new object.
        """
        node = option.part.node
        if self._is_traced or self.layout.shows or not isinstance(node, s.Use) or node.arguments:
            return None
        (only,) = self._layouts[option, False]
        assert isinstance(only, FlatSymbol)
        return only.symbol


def _append_growth(
    line: Line, layout: FlatItem, parent: GrownSymbol, names: tuple[str, ...], string: String
) -> None:
    local, place = NO_LOCALS + parent.arguments, parent.place
    line.steps_left -= _STEPS_A_SYMBOL * len(layout)
    for piece in layout:
        if isinstance(piece, FlatSymbol):
            (rule, site, salt, arguments), tight = piece
            given = arguments(line, local, place) if arguments else ()
            grown_symbol = parent.children[site.at] = GrownSymbol(
                rule, given, within(place, salt), tight
            )
            string.append(grown_symbol)
        elif isinstance(piece, FlatChoice):
            at, statement, salt = piece.group
            option = race(place ^ salt, eligible([statement], line, local, place))
            parent.chosen = {**parent.chosen, at: option}
            if option:
                _append_growth(line, piece.layouts[option], parent, names, string)
        elif isinstance(piece, Bracket):
            string.append(piece)
        else:
            string.append(ShownText(piece, names, parent.arguments))


def _neighbours(string: String) -> tuple[list[GrownSymbol], list[GrownSymbol]]:
    """Return the symbols to the left and to the right of each."""
    if set(map(type, string)) == {GrownSymbol}:
        row = cast(list[GrownSymbol], string)
        return [_NO_NEIGHBOUR, *row[:-1]], [*row[1:], _NO_NEIGHBOUR]
    rights = _met_last(string[::-1], Bracket.CLOSE, inherited=False)
    return _met_last(string, Bracket.OPEN, inherited=True), rights[::-1]


def _met_last(string: String, enters: Bracket, inherited: bool) -> list[GrownSymbol]:
    """Return the symbol met last before each, skipping finished branches.

    Looking left, a branch has `inherited` the symbol before it. Looking right, it ends at its
    bracket.
    """
    found: list[GrownSymbol] = []
    outside: list[GrownSymbol] = []
    latest = _NO_NEIGHBOUR
    for each in string:
        found.append(latest)
        if isinstance(each, GrownSymbol):
            latest = each
        elif each is enters:
            outside.append(latest)
            latest = latest if inherited else _NO_NEIGHBOUR
        elif isinstance(each, Bracket):
            latest = outside.pop()
    return found


def _choose(
    line: Line,
    grown_symbol: GrownSymbol,
    matches: ContextMatches,
    left: GrownSymbol,
    right: GrownSymbol,
) -> Option | None:
    """Return what a symbol grows into. It keeps the arguments that it takes from its neighbours."""
    with_context, without, steady = matches
    if steady is not None:
        return race(grown_symbol.place ^ GROWTH_SALT, steady)
    for statements in (with_context, without):
        entrants = []
        for statement in statements:
            sees = grown_symbol.arguments
            for pattern, neighbour in zip(statement.neighbours, (left, right), strict=True):
                sees += neighbour.arguments[: len(pattern.parameters)] if pattern else ()
            line.steps_left -= 2
            for lane, race_weight, option in eligible(
                [statement], line, NO_LOCALS + sees, grown_symbol.place
            ):
                entrants.append((lane, race_weight, (option, sees)))
        if winner := race(grown_symbol.place ^ GROWTH_SALT, entrants):
            option, grown_symbol.arguments = winner
            return option
    return None
