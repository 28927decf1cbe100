"""An operator rule is an ordinary rule with a hole in it, which its item fills."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from perform.derive.chance import ChoiceKey, nth
from perform.derive.runtime.context import Context
from perform.derive.runtime.line import GROWTH, OPERAND, PARAMETERS, Line, Locals, Player
from perform.language import syntax as s


class CompiledItem(NamedTuple):
    """An item's player, with what the compiler has to know of it.

    `height` is the steps that it costs, and at least as many calls deep as it goes before a rule's
    use.
    """

    play: Player
    height: int
    node: s.Node
    has_operand: bool = False
    meets_context: bool = False  # it holds a symbol that may grow by its neighbours


Grower: TypeAlias = Callable[[Line, CompiledItem, int, Context, Locals, ChoiceKey], bool]


class BoundOperand(NamedTuple):
    """An item, with what it sees where it was written.

    It keeps its own place, so it is drawn the same whichever operators the rule chooses. Only
    `passes` of a repeat and `generations` of growth, met inside the rule, reach it.
    """

    item: CompiledItem
    local: Locals
    place: ChoiceKey
    passes: int = 0
    generations: int = 0


def reaching_operand(local: Locals, passes: int = 0, generations: int = 0) -> Locals:
    """Return a rule's locals, with a repeat's pass or more growth added to its operand."""
    operand: BoundOperand = local[OPERAND]
    operand = operand._replace(
        passes=nth(operand.passes, passes) if passes else operand.passes,
        generations=operand.generations + generations,
    )
    return local[GROWTH], operand, *local[PARAMETERS:]


def operand_player(grow: Grower) -> Player:
    """Make the player that plays the item which an operator rule was given."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        if line.steps_left <= 0:
            return line.pause(play, context, local, place)
        item, local, place, passes, generations = local[OPERAND]
        line.steps_left -= item.height + 1
        if passes:
            place = nth(place, passes)
            local = reaching_operand(local, passes) if item.has_operand else local
        if generations:
            return grow(line, item, generations, context, local, place)
        return item.play(line, context, local, place)  # type: ignore[no-any-return]

    return play
