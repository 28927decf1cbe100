"""Expressions, compiled to functions of a line, its locals and its place."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from perform.derive.chance import ChoiceKey, nth, within
from perform.derive.compiler.places import RulePosition
from perform.derive.limits import Fault
from perform.derive.runtime.context import Context
from perform.derive.runtime.line import PARAMETERS, Line, Locals, Player
from perform.derive.timeline import Controls
from perform.language import syntax as s
from perform.language.arithmetic import FUNCTIONS, describe
from perform.music.beat import Exact, Ticks
from perform.music.memo import Memo

Evaluator: TypeAlias = Callable[[Line, Locals, ChoiceKey], Exact]
Era: TypeAlias = Callable[[Ticks], int | None]
Value: TypeAlias = Exact | Evaluator
"""A number if it is known before playing, and otherwise the way to read it."""


def reading(value: Value) -> Evaluator:
    """Return the function that reads a value, even a constant one."""
    return value if callable(value) else lambda line, local, place: value


def readings(values: list[Value]) -> Callable[[Line, Locals, ChoiceKey], tuple[Exact, ...]]:
    """Return one function that reads several values. One and two are special cases for speed."""
    reads = [reading(value) for value in values]
    if len(reads) == 1:
        only = reads[0]
        return lambda line, local, place: (only(line, local, place),)
    if len(reads) == 2:
        first, second = reads
        return lambda line, local, place: (first(line, local, place), second(line, local, place))
    return lambda line, local, place: tuple([read(line, local, place) for read in reads])


def given(values: list[Any], make: Callable[..., Player]) -> Player:
    """Return the player that `make` gives for these arguments, made once for each set of values."""
    if not any(map(callable, values)):
        try:
            return make(*values)
        except Fault:
            pass  # it is a fault only if it is ever played
    read = readings(values)
    made = Memo[tuple[Any, ...], Player](lambda arguments: make(*arguments), most=256)

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        return made[read(line, local, place)](line, context, local, place)

    return play


class ExpressionCompiler:
    """The compiler of a grammar's expressions."""

    def __init__(self, knobs: dict[str, s.Knob], controls: Controls) -> None:
        self._knobs = knobs
        self._controls = controls

    def era_for(self, alternatives: Iterable[s.Alternative], where: RulePosition) -> Era | None:
        """Return the way to tell when weights may have changed; `None` if they differ by use."""
        weights = [each.weight for each in alternatives]
        varies = s.random_calls(*weights) or any(_local_index(n, where) for n in s.walk(*weights))
        return None if varies else self._controls.era

    def compile(self, node: s.Node, where: RulePosition) -> Value:
        """Return an expression's number if it can never change, or else the way to read it."""
        match node:
            case s.Number():
                return node.value
            case s.Name() if index := _local_index(node, where):
                return lambda line, local, place: local[index]
            case s.Name():
                knob, controls = self._knobs[node.name], self._controls
                if controls.never_moves(knob.name):
                    return controls.knob(knob, 0)
                return lambda line, local, place: controls.knob(knob, line.now)
        assert isinstance(node, s.Formula)
        operands = [self.compile(operand, where) for operand in node.operands]
        if node.function in FUNCTIONS:
            return _calculation(node, where, operands)
        first, second = map(reading, operands)
        if node.function == "and":
            return lambda line, local, place: bool(
                first(line, local, place) and second(line, local, place)
            )
        if node.function == "or":
            return lambda line, local, place: bool(
                first(line, local, place) or second(line, local, place)
            )
        salt = where.salt("random")

        def random(line: Line, local: Locals, place: ChoiceKey) -> Exact:
            low, high = sorted((first(line, local, place) // 1, second(line, local, place) // 1))
            return low + (nth(within(place, salt), 0) * (high - low + 1) >> 60)

        return random


def _local_index(node: s.Node, where: RulePosition) -> int:
    """Return where a parameter is among the locals; 0 for any other expression."""
    if isinstance(node, s.Name) and node.name in where.parameters:
        return PARAMETERS + where.parameters.index(node.name)
    return 0


def _calculation(node: s.Formula, where: RulePosition, operands: list[Value]) -> Value:
    function, site = FUNCTIONS[node.function], where.site(node)
    if not any(map(callable, operands)):
        try:
            return function(*operands)
        except ArithmeticError:
            pass  # it is a fault only if it is ever played
    every = readings(operands)
    first, second = reading(operands[0]), reading(operands[-1])
    pair, last = len(operands) == 2, operands[-1]
    # Most formulas are like n - 1 and n > 0, and their operands need no call.
    index, last_is_number = _local_index(node.operands[0], where), not callable(last)

    def calculate(line: Line, local: Locals, place: ChoiceKey) -> Exact:
        try:
            if not pair:
                return function(*every(line, local, place))
            return function(
                local[index] if index else first(line, local, place),
                last if last_is_number else second(line, local, place),
            )
        except ArithmeticError as error:
            raise Fault(site, describe(error)) from None

    return calculate
