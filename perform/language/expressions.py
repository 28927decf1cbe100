"""Reads expressions, working out at once whatever is constant."""

import re
from fractions import Fraction

from perform.errors import did_you_mean
from perform.language.arithmetic import FUNCTIONS, describe
from perform.language.scanner import Scanner
from perform.language.syntax import Expression, Formula, Name, Number
from perform.music.beat import Exact, exact
from perform.wording import counted

NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?|\.[0-9]+")
IDENTIFIER = re.compile(r"[^\W\d]\w*")
RESERVED = ("and", "or", "not", "if", "min", "max", "abs", "floor", "random")
_LONGEST_NUMBER = 100

_NOT = re.compile(r"not\b")
_SIGN = re.compile(r"and\b|or\b|[<>!=]=|<>|[≤≥≠<>+*/%]|[-=](?!>)")
_PLAIN_SIGN = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_NEGATION, _COMPARISON, _TIGHTEST = 3, 4, 7
_STRENGTH = {"or": 1, "and": 2, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6}
_OPERAND_COUNTS = {"min": (2, 99), "max": (2, 99), "abs": (1, 1), "floor": (1, 1), "random": (2, 2)}


def read_number(scanner: Scanner, wanted: str = "a number") -> Exact:
    """Read a number without a sign. `wanted` is what an error says was expected."""
    match = scanner.need(NUMBER, wanted)
    if len(match[0]) > _LONGEST_NUMBER:
        raise scanner.error(f"a number has at most {_LONGEST_NUMBER} digits", match.start())
    return exact(Fraction(match[0])) if "." in match[0] else int(match[0])


def formula(scanner: Scanner, at: int, function: str, *operands: Expression) -> Expression:
    """Make the node for a function of some operands: a plain number if all are constant."""
    values = [operand.value for operand in operands if isinstance(operand, Number)]
    try:
        if function in ("/", "%") and operands[1] == Number(at, 0):
            raise ZeroDivisionError
        if function in FUNCTIONS and len(values) == len(operands):
            return Number(operands[0].at, FUNCTIONS[function](*values))
    except ArithmeticError as error:
        raise scanner.error(describe(error), at) from None
    return Formula(at, function, operands)


def read_expression(scanner: Scanner, weakest: int = 0) -> Expression:
    """Read as far as the signs bind more strongly than `weakest`."""
    scanner.descend()
    levels, at = 1, scanner.at
    if scanner.take(_NOT):
        left = formula(scanner, at, "not", read_expression(scanner, _NEGATION))
    elif scanner.skip("-"):
        left = formula(scanner, at, "-", Number(at, 0), read_expression(scanner, _TIGHTEST))
    else:
        scanner.skip("+")
        left = read_operand(scanner)
    compared = False
    while match := scanner.peek(_SIGN):
        sign = _PLAIN_SIGN.get(match[0], match[0])
        strength = _STRENGTH.get(sign, _COMPARISON)
        if strength <= weakest:
            break
        if compared and strength == _COMPARISON:
            raise scanner.error("join two comparisons with and, as in 0 < n and n < 4")
        compared = strength == _COMPARISON
        scanner.take(_SIGN)
        scanner.descend()
        levels += 1
        left = formula(scanner, match.start(), sign, left, read_expression(scanner, strength))
    scanner.ascend(levels)
    return left


def read_operand(scanner: Scanner) -> Expression:
    """Read a number, a name, a function's value, or an expression in brackets."""
    at = scanner.at
    if scanner.skip("("):
        inner = read_expression(scanner)
        if not scanner.skip(")"):
            raise scanner.expected("a sign or )")
        return inner
    word = scanner.take(IDENTIFIER)
    if word is None:
        return Number(at, read_number(scanner, "a number, a knob or a parameter"))
    if scanner.next != "(" or not scanner.touching:
        return Name(at, word[0])
    if word[0] not in _OPERAND_COUNTS:
        raise scanner.error(
            f"unknown function {word[0]}{did_you_mean(word[0], _OPERAND_COUNTS)}", at
        )
    operands = read_operands(scanner, word[0])
    fewest, most = _OPERAND_COUNTS[word[0]]
    if not fewest <= len(operands) <= most:
        takes = counted(fewest, "number") + (" or more" if most > fewest else "")
        raise scanner.error(f"{word[0]} takes {takes}, not {len(operands)}", at)
    return formula(scanner, at, word[0], *operands)


def read_operands(scanner: Scanner, name: str) -> tuple[Expression, ...]:
    """Read the bracketed list that touches a name, if there is one."""
    if not (scanner.touching and scanner.skip("(")) or scanner.skip(")"):
        return ()
    operands = [read_expression(scanner)]
    while another_argument(scanner, name):
        operands.append(read_expression(scanner))
    return tuple(operands)


def another_argument(scanner: Scanner, name: str) -> bool:
    """Read the comma or ``)`` after an argument, and tell whether it was a comma."""
    if scanner.skip(")"):
        return False
    if not scanner.skip(","):
        hint = f"(a group after {name} needs a space before it)"
        raise scanner.expected(f"a comma or ) in the arguments of {name} {hint}")
    return True
