"""Writes fitted weights into a grammar's text, and changes nothing else."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from perform.language import syntax as s
from perform.language.edits import new_weight, spliced, written
from perform.models.parsing.fitting import Weight

_PLACES = 6


class FittedWeight(NamedTuple):
    """`name` is as in ``Vary.2``, or the rule's name for a choice in brackets."""

    name: str
    line: int
    column: int
    before: str
    after: str
    uses: float
    kept: str | None
    """Why it stays as it was, if it does."""


def reweighted(grammar: s.Grammar, weights: Iterable[Weight]) -> tuple[str, list[FittedWeight]]:
    """`weights` are in the order of the text."""
    text, changes, fitted = grammar.source.text, [], []
    names = {
        id(each): f"{rule.name}.{number}"
        for rule in grammar.rules.values()
        for number, each in enumerate(rule.alternatives, 1)
    }
    for each, value, uses, is_formula in weights:
        before = text[slice(*each.weight_span)] if each.weight_span else "1"
        after, kept = before, "rests on a knob or a parameter" if is_formula else "never in a draw"
        if value is not None:
            after = _rounded(value)
            changes.append(new_weight(each, after))
        name = names.get(id(each), grammar.production_at(each.at).head.name)
        place, why = grammar.source.locate(each.at), kept if value is None else None
        fitted.append(FittedWeight(name, *place, before, after, round(uses, 3), why))
    return spliced(text, changes), fitted


def _rounded(weight: float) -> str:
    """To three figures. Only a weight that nothing at all supports becomes 0."""
    if weight < 1e-100:
        return "0"
    return written(max(round(Fraction(f"{weight:.3g}"), _PLACES), Fraction(1, 10**_PLACES)))
