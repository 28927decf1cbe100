"""`grow`. Symbols grow only as they are played, unless context needs the whole string first."""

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
    RuleCall,
    Sprout,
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


class LaidSymbol(NamedTuple):
    symbol: RuleCall
    tight: bool


class Fork(NamedTuple):
    group: Group
    layouts: dict[Option, "FlatItem"]


Terminal: TypeAlias = str | s.Node
"""To be shown only: words as they are, or a node whose numbers depend on the parameters."""

FlatItem: TypeAlias = list[LaidSymbol | Fork | Bracket | Terminal]


class LSystemLayout:
    def __init__(self, symbols: Mapping[int, RuleCall], groups: Mapping[int, Group]) -> None:
        self._symbols = symbols
        self._groups = groups
        self.shows = False  # whether layouts keep their text

    def layout(self, node: s.Node, tight: bool = False) -> FlatItem:
        pieces = self._pieces(node, tight)
        return [piece for piece in pieces if self.shows or not isinstance(piece, str | s.Node)]

    def _pieces(
        self, node: s.Node, tight: bool
    ) -> Iterator[LaidSymbol | Fork | Bracket | Terminal]:
        while isinstance(node, s.Apply):
            for operator in node.operators:
                if isinstance(operator, s.Operator) and operator.row.extent is Extent.GROWN:
                    yield from (operator, "…")  # it has a string of its own
                    return
                yield from self._pieces(operator, False)
            node, tight = node.item, True
        match node:
            case s.Use():
                yield LaidSymbol(self._symbols[node.at], tight)
            case s.Choice():
                group = self._groups[node.at]
                pairs = zip(group.statement.options, node.alternatives, strict=True)
                yield Fork(group, {option: self.layout(each.item, tight) for option, each in pairs})
            case s.Sequence():
                yield from ["("] * tight
                for item in node.items:
                    yield from self._pieces(item, False)
                yield from [")"] * tight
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


class Shown(NamedTuple):
    """Text in a grown string, with the parameters that it was written under."""

    text: Terminal
    names: tuple[str, ...]
    values: tuple[Exact, ...]


String: TypeAlias = list[Sprout | Bracket | Shown]
GrowthObserver: TypeAlias = Callable[[Line, CompiledItem, int, Locals, ChoiceKey], object]

_NO_RULE = CompiledRule("", False, nothing)
_NOBODY = Sprout(_NO_RULE, (), 0)
_NO_CHOICES: Mapping[int, Option | None] = {}
_STEPS_A_GENERATION, _STEPS_TO_SOW = 12, 3


def root_of(local: Locals, place: ChoiceKey) -> Sprout:
    """What an axiom grows from."""
    return Sprout(_NO_RULE, local[PARAMETERS:], place)


class LSystem:
    def __init__(self, grammar: s.Grammar, layout: LSystemLayout, is_traced: bool) -> None:
        self._grammar = grammar
        self.layout = layout
        self._layouts = Memo[tuple[Option, bool], FlatItem](
            lambda asked: layout.layout(asked[0].part.node, asked[1]), most=100_000
        )
        self._is_traced = is_traced
        self._heirs = Memo(self._heir, most=100_000)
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
        if item.has_operand:
            local = reaching_operand(local, generations=times)
        outer = local[GROWTH]
        times += outer.left_to_grow if isinstance(outer, Sprout) else outer
        if self.watcher:
            self.watcher(line, item, times, local, place)
        if not item.meets_context:
            return item.play(line, context, (times, *local[OPERAND:]), place)
        root = root_of(local, place)

        def cultivate(drawer: Line, *_: object) -> bool:
            strings = self.strings(drawer, root, item.node, times)
            return proceed(drawer, (None for string in strings if string is None))

        def play(line: Line, _: Motif) -> bool:
            return item.play(line, context, (root, *local[OPERAND:]), place)

        site = Site(self._grammar.production_at(item.node.at).head.name, item.node.at)
        return draw_whole(line, site, cultivate, context, local, place, play)

    def strings(
        self, line: Line, root: Sprout, axiom: s.Node, times: int, names: tuple[str, ...] = ()
    ) -> Iterator[String | None]:
        """Each generation's string from the axiom on, and `None` when the line must give way."""
        string: String = []
        root.left_to_grow, root.children, root.chosen = times, {}, _NO_CHOICES
        _sow(line, self.layout.layout(axiom), root, names, string)
        yield string
        heirs = self._heirs
        for left_to_grow in reversed(range(times)):
            line.fuel -= _STEPS_A_GENERATION
            old, string, settled = string, [], True
            lefts, rights = _neighbours(old)
            # A symbol that is renamed in place is still its old self to its right neighbour.
            were = [left.rule for left in lefts]
            for each, was, left, right in zip(old, were, lefts, rights, strict=True):
                line.fuel -= 1
                if line.fuel <= 0:
                    yield None
                if not isinstance(each, Sprout) or not (rule := each.rule).grows:
                    string.append(each)
                    continue
                contest = rule.among[was, right.rule]
                if (steady := contest[2]) and len(steady) == 1:
                    option: Option | None = steady[0][2]
                elif not (option := _choose(line, each, contest, left, right)):
                    string.append(each)
                    if rule.grows_by_luck:
                        each.place, each.born, settled = nth(each.place, 0), -1, False
                    continue
                assert option
                settled = False
                if (heir := heirs[option]) and not each.arguments:
                    each.rule, _, salt, _ = heir
                    each.place = (each.place ^ salt) * STIR & PLACE_MASK
                    each.salts.append(salt)
                    line.fuel -= _STEPS_TO_SOW  # as on stage, where the trace needs a sprout
                    string.append(each)
                else:
                    each.grown, each.left_to_grow = option, left_to_grow
                    each.children, each.chosen = {}, _NO_CHOICES
                    _sow(line, self._layouts[option, each.tight], each, option.parameters, string)
            if settled:
                return
            yield string

    def _heir(self, option: Option) -> RuleCall | None:
        """The one plain symbol that an alternative is, if it is no more than that.

        Most growth by context only renames symbols, which then takes no new sprout.
        """
        node = option.part.node
        if self._is_traced or self.layout.shows or not isinstance(node, s.Use) or node.arguments:
            return None
        (seed,) = self._layouts[option, False]
        assert isinstance(seed, LaidSymbol)
        return seed.symbol


def _sow(
    line: Line, layout: FlatItem, parent: Sprout, names: tuple[str, ...], string: String
) -> None:
    local, place = NO_LOCALS + parent.arguments, parent.place
    line.fuel -= _STEPS_TO_SOW * len(layout)
    for piece in layout:
        if isinstance(piece, LaidSymbol):
            (rule, site, salt, arguments), tight = piece
            given = arguments(line, local, place) if arguments else ()
            sprout = parent.children[site.at] = Sprout(rule, given, within(place, salt), tight)
            string.append(sprout)
        elif isinstance(piece, Fork):
            at, statement, salt = piece.group
            option = race(place ^ salt, eligible([statement], line, local, place))
            parent.chosen = {**parent.chosen, at: option}
            if option:
                _sow(line, piece.layouts[option], parent, names, string)
        elif isinstance(piece, Bracket):
            string.append(piece)
        else:
            string.append(Shown(piece, names, parent.arguments))


def _neighbours(string: String) -> tuple[list[Sprout], list[Sprout]]:
    """The symbols to the left and to the right of each."""
    if set(map(type, string)) == {Sprout}:
        row = cast(list[Sprout], string)
        return [_NOBODY, *row[:-1]], [*row[1:], _NOBODY]
    rights = _met_last(string[::-1], Bracket.CLOSE, inherited=False)
    return _met_last(string, Bracket.OPEN, inherited=True), rights[::-1]


def _met_last(string: String, enters: Bracket, inherited: bool) -> list[Sprout]:
    """The symbol met last before each, skipping finished branches.

    Looking left, a branch `inherited` its stem's; looking right, it ends with its bracket.
    """
    found: list[Sprout] = []
    outside: list[Sprout] = []
    latest = _NOBODY
    for each in string:
        found.append(latest)
        if isinstance(each, Sprout):
            latest = each
        elif each is enters:
            outside.append(latest)
            latest = latest if inherited else _NOBODY
        elif isinstance(each, Bracket):
            latest = outside.pop()
    return found


def _choose(
    line: Line, sprout: Sprout, contest: ContextMatches, left: Sprout, right: Sprout
) -> Option | None:
    """What a symbol grows into. It keeps the arguments that it takes from its neighbours."""
    with_context, without, steady = contest
    if steady is not None:
        return race(sprout.place ^ GROWTH_SALT, steady)
    for statements in (with_context, without):
        entrants = []
        for statement in statements:
            sees = sprout.arguments
            for pattern, neighbour in zip(statement.neighbours, (left, right), strict=True):
                sees += neighbour.arguments[: len(pattern.parameters)] if pattern else ()
            line.fuel -= 2
            for lane, pull, option in eligible([statement], line, NO_LOCALS + sees, sprout.place):
                entrants.append((lane, pull, (option, sees)))
        if winner := race(sprout.place ^ GROWTH_SALT, entrants):
            option, sprout.arguments = winner
            return option
    return None
