"""What the signs and functions of expressions compute. All of it is exact."""

import operator
from collections.abc import Callable, Mapping

from perform.language.syntax import Formula, Name, Node, Number
from perform.music.beat import Exact, divided, exact

MOST_BITS = 4096


class NumberTooLargeError(ArithmeticError):
    """A number whose numerator or denominator has more than `MOST_BITS` bits."""

    def __init__(self) -> None:
        super().__init__(f"a number or a length has outgrown {MOST_BITS:,} bits")


def bounded(number: Exact) -> Exact:
    """Return the number, or raise if it has been halved or doubled until it is too large."""
    if type(number) is int and number.bit_length() <= MOST_BITS:
        return number
    if (abs(number.numerator) | number.denominator) >> MOST_BITS:
        raise NumberTooLargeError
    return exact(number)


def describe(error: ArithmeticError) -> str:
    """Put an arithmetic error into words for the user."""
    return "division by zero" if isinstance(error, ZeroDivisionError) else str(error)


FUNCTIONS: dict[str, Callable[..., Exact]] = {
    "+": lambda a, b: bounded(a + b),
    "-": lambda a, b: bounded(a - b),
    "*": lambda a, b: bounded(a * b),
    "/": lambda a, b: bounded(divided(a, b)),
    "%": lambda a, b: bounded(a % b),
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "not": operator.not_,
    "min": min,
    "max": max,
    "abs": abs,
    "floor": lambda a: a // 1,
}
"""All but `and` and `or`, which may leave an operand unread, and `random`, which needs a place."""


def known_value(node: Node, known: Mapping[str, Exact | None]) -> Exact | None:
    """Return an expression's value without playing; `None` if it rests on chance or unknowns."""
    if isinstance(node, Number):
        return node.value
    if isinstance(node, Name):
        return known.get(node.name)
    if not isinstance(node, Formula) or node.function == "random":
        return None
    operands = [known_value(operand, known) for operand in node.operands]
    if None in operands:
        return None
    try:
        return (FUNCTIONS | _LOGIC)[node.function](*operands)
    except ArithmeticError:
        return None


_LOGIC: dict[str, Callable[..., Exact]] = {
    "and": lambda a, b: bool(a and b),
    "or": lambda a, b: bool(a or b),
}
