"""`grow`. Symbols grow only as they are played, unless context needs the whole string first."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from perform.derive.chance import Place, nth, race, within
from perform.derive.choices import Option, Statement, pick
from perform.derive.context import Context
from perform.derive.drawing import draw_whole, proceed
from perform.derive.line import GROWTH, OPERAND, PARAMETERS, Line, Locals
from perform.derive.motif import Motif
from perform.derive.operands import Part, reaching_operand
from perform.derive.rules import GROWTH_SALT, Rule, Sprout
from perform.derive.seedbed import Bracket, Fork, Layout, Seed, Seedbed, Text
from perform.derive.trace import Site
from perform.language import syntax as s
from perform.language.flow import reachable, uses
from perform.music.beat import Exact


class Shown(NamedTuple):
    """Text in a grown string, with the parameters that it was written under."""

    text: Text
    names: tuple[str, ...]
    values: tuple[Exact, ...]


class Standing(NamedTuple):
    """A symbol in a grown string."""

    sprout: Sprout
    tight: bool


String: TypeAlias = list[Standing | Bracket | Shown]
Watcher: TypeAlias = Callable[[Line, Part, int, Locals, Place], object]


class Garden:
    def __init__(self, grammar: s.Grammar, seedbed: Seedbed) -> None:
        self._rules = grammar.rules
        self.seedbed = seedbed
        self._layouts: dict[tuple[int, bool], Layout] = {}
        self._needs_context: dict[int, bool] = {}
        self.watcher: Watcher | None = None

    def grow(
        self, line: Line, item: Part, times: int, context: Context, local: Locals, place: Place
    ) -> bool:
        if item.has_operand:
            local = reaching_operand(local, generations=times)
        outer = local[GROWTH]
        times += outer.left_to_grow if isinstance(outer, Sprout) else outer
        if self.watcher:
            self.watcher(line, item, times, local, place)
        if not self._meets_context(item.node):
            return item.play(line, context, (times, *local[OPERAND:]), place)
        root = Sprout(Rule("", False, item.play), local[PARAMETERS:], place)

        def cultivate(drawer: Line, *_: object) -> bool:
            return proceed(
                drawer,
                (None for step in self.strings(drawer, root, item.node, times) if step is None),
            )

        def play(line: Line, _: Motif) -> bool:
            return item.play(line, context, (root, *local[OPERAND:]), place)

        return draw_whole(
            line, Site(line.culprit.rule, item.node.at), cultivate, context, local, place, play
        )

    def _meets_context(self, item: s.Node) -> bool:
        if id(item) not in self._needs_context:
            seen = reachable(uses(item), lambda name: uses(*self._rules[name].growths))
            growths = (growth for name in seen for growth in self._rules[name].growths)
            self._needs_context[id(item)] = any(growth.has_context for growth in growths)
        return self._needs_context[id(item)]

    def strings(
        self, line: Line, root: Sprout, axiom: s.Node, times: int, names: tuple[str, ...] = ()
    ) -> Iterator[String | None]:
        """Each generation's string from the axiom on, and `None` when the line must give way."""
        string: String = []
        root.left_to_grow = times
        self._sow(line, self._layout(axiom, False), root, names, string)
        yield string
        for left_to_grow in reversed(range(times)):
            symbols = [each.sprout if isinstance(each, Standing) else each for each in string]
            lefts = _neighbours(symbols, Bracket.OPEN, inherited=True)
            rights = _neighbours(symbols[::-1], Bracket.CLOSE, inherited=False)[::-1]
            old, string, settled = string, [], True
            for each, left, right in zip(old, lefts, rights, strict=True):
                line.fuel -= 1
                if line.fuel <= 0:
                    yield None
                if not isinstance(each, Standing) or not each.sprout.rule.grows:
                    string.append(each)
                    continue
                sprout = each.sprout
                if (production := _choose(line, sprout, left, right)) and sprout.grown:
                    sprout.left_to_grow, settled = left_to_grow, False
                    layout = self._layout(sprout.grown.part.node, each.tight)
                    self._sow(line, layout, sprout, production.parameters, string)
                    continue
                string.append(each)
                if sprout.rule.grows_by_luck:
                    sprout.place, settled = nth(sprout.place, 0), False
            if settled:
                return
            yield string

    def _layout(self, node: s.Node, tight: bool) -> Layout:
        if (id(node), tight) not in self._layouts:
            self._layouts[id(node), tight] = self.seedbed.layout(node, tight)
        return self._layouts[id(node), tight]

    def _sow(
        self, line: Line, layout: Layout, parent: Sprout, names: tuple[str, ...], string: String
    ) -> None:
        local, place = (0, None, *parent.sees), parent.place
        line.fuel -= 2 * len(layout)
        for piece in layout:
            if isinstance(piece, Seed):
                rule, site, salt, arguments = piece.symbol
                sprout = Sprout(
                    rule, arguments(line, local, place) if arguments else (), within(place, salt)
                )
                parent.children[site.at] = sprout
                string.append(Standing(sprout, piece.tight))
            elif isinstance(piece, Fork):
                at, statement, salt = piece.group
                option = parent.chosen[at] = pick([statement], salt, line, local, place)
                if option:
                    self._sow(line, piece.layouts[option], parent, names, string)
            else:
                string.append(
                    piece if isinstance(piece, Bracket) else Shown(piece, names, parent.sees)
                )


def _neighbours(
    symbols: list[Sprout | Bracket | Shown], enters: Bracket, inherited: bool
) -> list[Sprout | None]:
    """The symbol met last before each, skipping finished branches.

    Looking left, a branch `inherited` its stem's; looking right, it ends with its bracket.
    """
    found: list[Sprout | None] = []
    outside: list[Sprout | None] = []
    latest = None
    for symbol in symbols:
        found.append(latest)
        if isinstance(symbol, Sprout):
            latest = symbol
        elif symbol is enters:
            outside.append(latest)
            latest = latest if inherited else None
        elif isinstance(symbol, Bracket):
            latest = outside.pop()
    return found


def _choose(
    line: Line, sprout: Sprout, left: Sprout | None, right: Sprout | None
) -> s.Production | None:
    """Choose what a symbol grows into, note it in the sprout, and return its statement."""
    entrants: Mapping[bool, list[tuple[int, float, tuple[Option, Statement, tuple[Exact, ...]]]]]
    entrants = {True: [], False: []}
    for statement in sprout.rule.growths:
        production = statement.production
        assert production is not None
        before, after = _seen(production.left, left), _seen(production.right, right)
        if before is not None and after is not None:
            sees = sprout.arguments + before + after
            for lane, pull, option in statement.entrants(line, (0, None, *sees), sprout.place):
                entrants[production.has_context].append((lane, pull, (option, statement, sees)))
    winner = race(sprout.place ^ GROWTH_SALT, entrants[True] or entrants[False])
    if winner is None:
        return None
    sprout.grown, statement, sprout.sees = winner
    return statement.production


def _seen(wanted: s.Pattern | None, neighbour: Sprout | None) -> tuple[Exact, ...] | None:
    """The arguments that a rule takes from a neighbour, or `None` if it is not the one wanted."""
    if wanted is None:
        return ()
    if neighbour is None or neighbour.rule.name != wanted.name:
        return None
    return neighbour.arguments if wanted.parameters else ()
