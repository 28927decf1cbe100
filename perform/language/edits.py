"""Changes to a grammar's text that leave everything else in it as it was."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import TypeAlias

from perform.language import syntax as s
from perform.language.knobs import find_setting
from perform.music.beat import Exact

Splice: TypeAlias = tuple[int, int, str]
"""The start and end of a stretch of text, and what takes its place."""


def written(number: Exact) -> str:
    """Write a number as a grammar would: as a decimal where that is exact and short."""
    if 10**6 % number.denominator:
        return str(number)
    return f"{Decimal(number.numerator) / number.denominator:f}"


def with_values(grammar: s.Grammar, values: Mapping[str, Exact]) -> str:
    """Return the grammar's text, with new values for knobs and weights (``Vary.2``)."""
    changes = []
    for name, value in values.items():
        setting, number = find_setting(grammar, name), written(value)
        if isinstance(setting, s.Knob):
            # Without its point, a smooth knob in a whole range would come back with steps.
            was_whole = grammar.source.text[slice(*setting.value_span)].lstrip("-").isdigit()
            point = ".0" if value.denominator == 1 and not (setting.whole or was_whole) else ""
            changes.append((*setting.value_span, number + point))
        elif setting.weight_span or value != 1:
            changes.append(new_weight(setting, number))
    return spliced(grammar.source.text, changes)


def new_weight(alternative: s.Alternative, number: str) -> Splice:
    """Return the splice that gives an alternative a weight, adding the ``@`` if it has none."""
    if alternative.weight_span:
        return *alternative.weight_span, number
    return alternative.end, alternative.end, f" @{number}"


def spliced(text: str, changes: Iterable[Splice]) -> str:
    """Return the text with the splices made. They may come in any order, but not overlap."""
    pieces, done = [], 0
    for start, end, words in sorted(changes):
        pieces += [text[done:start], words]
        done = end
    return "".join([*pieces, text[done:]])
