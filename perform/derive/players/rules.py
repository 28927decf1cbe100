"""A compiled rule, and the player for a use of it."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import NamedTuple

from perform.derive.chance import PLACE_MASK, STIR, ChoiceKey, nth, salt_of, within
from perform.derive.players.choices import Entrant, Option, Statement, chooser, steady_entrants
from perform.derive.players.operands import BoundOperand, CompiledItem
from perform.derive.players.structure import nothing
from perform.derive.runtime.context import Context
from perform.derive.runtime.line import GROWTH, OPERAND, Line, Locals, Player
from perform.derive.timeline import Controls
from perform.derive.trace import Site
from perform.music.beat import Exact
from perform.music.memo import Memo

RULE_SALT, GROWTH_SALT = salt_of("->"), salt_of("=>")


class ContextMatches(NamedTuple):
    """Growth rules that fit a symbol's neighbours, and their entrants if those never change."""

    with_context: list[Statement]
    without: list[Statement]
    steady: list[Entrant] | None


class CompiledRule:
    """A rule's statements, and the players that choose among them.

    `play` and `grow` are looked up at each use, so they can be remade when a weight moves.
    """

    def __init__(self, name: str, grows: bool, otherwise: Player) -> None:
        self.name = name
        self.grows = grows
        self.otherwise = otherwise
        self.plays: list[Statement] = []
        self.growths: list[Statement] = []
        self.play: Player = nothing
        self.grow: Player = nothing
        self.steps = 1
        self.may_recur = False
        self.grows_by_chance = False  # so a symbol that stays may yet be replaced later
        self.among = Memo(self._matches)
        """The growth rules that apply between a left and a right neighbour."""

    def _matches(self, neighbours: tuple["CompiledRule", "CompiledRule"]) -> ContextMatches:
        def fits(statement: Statement) -> bool:
            wanted = zip(statement.neighbours, neighbours, strict=True)
            return all(pattern is None or pattern.name == rule.name for pattern, rule in wanted)

        fitting = list(filter(fits, self.growths))
        with_context = [each for each in fitting if any(each.neighbours)]
        without = [each for each in fitting if not any(each.neighbours)]
        steady = steady_entrants(with_context)
        if steady == []:
            steady = steady_entrants(without)
        if any(pattern and pattern.parameters for each in fitting for pattern in each.neighbours):
            steady = None
        return ContextMatches(with_context, without, steady)

    def refresh(self, controls: Controls) -> None:
        """Remake its players, after a weight has moved or a hold or redraw has come."""
        for statement in (*self.plays, *self.growths):
            statement.refresh()
        self.among.clear()
        choose = self.play = chooser(self.plays, RULE_SALT, self.otherwise)

        def steered(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
            place = controls.steer(self.name, context.defaults.part, line.now, place)
            return choose(line, context, local, place)

        if self.name in controls.steered:
            self.play = steered
        self.grow = chooser(self.growths, GROWTH_SALT, self._stay)

    def _stay(self, line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        """Go on when no growth rule is eligible in this generation."""
        if not (self.grows_by_chance and local[GROWTH]):
            return self.play(line, context, (0, *local[OPERAND:]), place)
        line.steps_left -= self.steps
        again = (context, (local[GROWTH] - 1, *local[OPERAND:]), nth(place, 0))
        return line.pause(self.grow, *again) if line.steps_left <= 0 else self.grow(line, *again)


class RuleCall(NamedTuple):
    """A use of a rule in the text."""

    rule: CompiledRule
    site: Site
    salt: int
    arguments: Callable[[Line, Locals, ChoiceKey], tuple[Exact, ...]] | None


class GrownSymbol:
    """A symbol of a string that is grown whole, as context needs, and what it has grown into."""

    __slots__ = (
        "arguments", "children", "chosen", "first_place", "grown", "left_to_grow", "place", "rule",
        "salts", "tight",
    )  # fmt: skip

    # These are set when it grows, since half of all symbols never do.
    children: dict[int, "GrownSymbol"]  # by offset in the text
    chosen: Mapping[int, Option | None]  # what its groups chose, likewise
    left_to_grow: int  # generations, for a `grow` inside what it grew into

    def __init__(
        self,
        rule: CompiledRule,
        arguments: tuple[Exact, ...],
        place: ChoiceKey,
        tight: bool = False,
    ) -> None:
        self.rule = rule
        self.arguments = arguments  # with its neighbours' too, once it has grown by them
        self.place = self.first_place = place
        self.salts: list[int] = []  # of the symbols that it has been renamed to
        self.tight = tight  # held by an operator or a stretch, so its growth is shown in brackets
        self.grown: Option | None = None


def group_player(group: "Group", choose: Player, otherwise: Player) -> Player:
    """Make the player for a choice among symbols, which a string grown whole has made already."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        if not isinstance(local[GROWTH], GrownSymbol):
            return choose(line, context, local, place)
        option = local[GROWTH].chosen[group.at]
        return (option.part.play if option else otherwise)(line, context, local, place)

    return play


class Group(NamedTuple):
    """A choice in brackets."""

    at: int
    statement: Statement
    salt: int


def use_player(symbol: RuleCall, item: CompiledItem | None) -> Player:
    """Make the player for a use of a rule. `item` is what an operator rule is given."""
    rule, site, salt, arguments = symbol
    at, grows = site.at, rule.grows
    blame = Site(rule.name, at)

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        if line.steps_left <= 0:
            return line.pause(play, context, local, place)
        line.steps_left -= rule.steps
        if rule.may_recur:
            line.culprit = blame
        here = (place ^ salt) * STIR & PLACE_MASK  # `within`, without the cost of a call
        operand = item and BoundOperand(item, local, place)
        growth = grows and local[GROWTH]
        if growth and isinstance(growth, GrownSymbol):
            grown_symbol = growth.children[at]
            if grown_symbol.salts:
                here = (
                    grown_symbol.place
                    if here == grown_symbol.first_place
                    else reduce(within, grown_symbol.salts, here)
                )
            if grown_symbol.grown is None:
                return grown_symbol.rule.play(
                    line, context, (0, operand, *grown_symbol.arguments), here
                )
            return grown_symbol.grown.part.play(
                line, context, (grown_symbol, operand, *grown_symbol.arguments), here
            )
        inner: Locals = (growth - 1 if growth else 0, operand)
        if arguments is not None:
            inner += arguments(line, local, place)
        return (rule.grow if growth else rule.play)(line, context, inner, here)

    return play
