"""Changes to a grammar's text that leave everything else in it as it was."""

from collections.abc import Mapping
from decimal import Decimal

from perform.language import syntax as s
from perform.language.settings import find_setting
from perform.music.beat import Exact


def written(number: Exact) -> str:
    """A number as a grammar would have it: a decimal where that is exact and short."""
    if 10**6 % number.denominator:
        return str(number)
    return f"{Decimal(number.numerator) / number.denominator:f}"


def with_values(grammar: s.Grammar, values: Mapping[str, Exact]) -> str:
    """The grammar's text, with new values for knobs and weights (``Vary.2``)."""
    changes = []
    for name, value in values.items():
        setting, number = find_setting(grammar, name), written(value)
        if isinstance(setting, s.Knob):
            # Without its point, a smooth knob in a whole range would come back with steps.
            was_whole = grammar.source.text[slice(*setting.value_span)].lstrip("-").isdigit()
            point = ".0" if value.denominator == 1 and not (setting.whole or was_whole) else ""
            changes.append((*setting.value_span, number + point))
        elif setting.weight_span:
            changes.append((*setting.weight_span, number))
        elif value != 1:
            changes.append((setting.end, setting.end, f" @{number}"))
    text = grammar.source.text
    for start, end, number in sorted(changes, reverse=True):
        text = text[:start] + number + text[end:]
    return text
