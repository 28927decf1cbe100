"""Looks up and checks what a performer can set: knobs by name, and weights such as ``Vary.2``."""

from fractions import Fraction
from zlib import crc32

from perform.errors import PerformError, did_you_mean
from perform.language import syntax as s
from perform.music.beat import Exact, exact
from perform.wording import counted

HEAVIEST = 10**9


def weight_names(grammar: s.Grammar) -> list[str]:
    """List the names of all weights, such as ``Vary.2``, in the order of the rules."""
    return [
        f"{rule.name}.{number}"
        for rule in grammar.rules.values()
        for number in range(1, len(rule.alternatives) + 1)
    ]


def find_setting(grammar: s.Grammar, name: str) -> s.Knob | s.Alternative:
    """Return the knob or the alternative with this name, or raise a `PerformError`."""
    if name in grammar.knobs:
        return grammar.knobs[name]
    rule_name, _, number = name.partition(".")
    if rule := grammar.rules.get(rule_name):
        numbered = {str(n): each for n, each in enumerate(rule.alternatives, 1)}
        if number in numbered:
            return numbered[number]
        has = counted(len(numbered), "alternative")
        raise PerformError(f"there is no weight {name}: {rule_name} has {has}, from {rule_name}.1")
    hint = did_you_mean(name, [*grammar.knobs, *weight_names(grammar)])
    raise PerformError(f"{grammar.source.name} has no knob or weight {name}{hint}")


def checked_value(grammar: s.Grammar, name: str, value: Exact | float | str) -> Exact:
    """Return the exact value that a knob or a weight takes.

    A float counts as the decimal it prints as.
    """
    setting = find_setting(grammar, name)
    try:
        # Going through float first refuses an exponent that would take Fraction minutes.
        if "e" in str(value).lower():
            value = float(value)
        number = exact(Fraction(str(value)))
    except (ValueError, ZeroDivisionError):
        raise PerformError(f"{name} takes a number such as 3, 0.5 or 1/3, not {value}") from None
    lowest, highest = (
        (setting.lowest, setting.highest) if isinstance(setting, s.Knob) else (0, HEAVIEST)
    )
    if not lowest <= number <= highest:
        raise PerformError(f"{name} goes from {lowest} to {highest}, so it cannot be {value}")
    return number // 1 if isinstance(setting, s.Knob) and setting.whole else number


def edition(grammar: s.Grammar, name: str) -> int | None:
    """Return a number that changes when the statement behind a knob or a weight is edited."""
    statement = grammar.knobs.get(name) or grammar.rules.get(name.partition(".")[0])
    return crc32(statement.wording.encode()) if statement else None
