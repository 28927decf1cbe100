"""Choosing among alternatives: guards filter first, then weights race."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from perform.derive.chance import ChoiceKey, race
from perform.derive.compiler.values import Era, Evaluator, Value
from perform.derive.players.operands import CompiledItem
from perform.derive.runtime.context import Context
from perform.derive.runtime.line import Line, Locals, Player
from perform.derive.timeline import Dial
from perform.language import syntax as s
from perform.music.beat import Exact

_LIGHTEST, _HEAVIEST = 1e-200, 10**200
_ERAS_KEPT = 64  # lines run a little ahead of one another


@dataclass(frozen=True, eq=False)
class Option:
    """A compiled alternative. Only a rule's own have a `dial`, which a performer can turn."""

    part: CompiledItem
    weight: Value
    lane: int
    dial: Dial | None = None
    parameters: tuple[str, ...] = ()

    @cached_property
    def _written(self) -> float | None:
        return None if callable(self.weight) else float_weight(self.weight)

    def steady_weight(self) -> float | None:
        """Return its weight, if that is the same wherever and whenever it is read."""
        if self.dial is None or not self.dial.stamps:
            return self._written
        return float_weight(self.dial.read(0, None) or 0) if self.dial.at_rest else None

    def race_weight(self, line: Line, local: Locals, place: ChoiceKey) -> float:
        """Return its weight here and now, as a float that is safe to divide by, or else 0."""
        moved = self.dial is not None and self.dial.stamps
        if not moved and self._written is not None:
            return self._written
        weight = self.weight(line, local, place) if callable(self.weight) else self.weight
        return float_weight(
            (self.dial.read(line.now, weight) or 0) if self.dial and moved else weight
        )


def float_weight(weight: Exact) -> float:
    """Return a weight as a float that is safe to divide by, or 0 if it is not above 0."""
    return max(_LIGHTEST, float(min(weight, _HEAVIEST))) if weight > 0 else 0.0


Entrant: TypeAlias = tuple[int, float, Option]


class Statement:
    """Alternatives under one guard, with the left and right neighbours that they ask for.

    There is an `era` if the weights rest on nothing but knobs and moves, and so can be kept.
    """

    __slots__ = ("_by_era", "_era", "guard", "neighbours", "options", "steady")

    def __init__(
        self,
        options: Sequence[Option],
        era: Era | None,
        guard: Evaluator | None = None,
        neighbours: tuple[s.Pattern | None, s.Pattern | None] = (None, None),
    ) -> None:
        self.options = options
        self._era = era
        self._by_era: dict[int, list[Entrant]] = {}
        self.guard = guard
        self.neighbours = neighbours
        self.steady: list[Entrant] | None = None  # unless a parameter or a move can change them
        self.refresh()

    def refresh(self) -> None:
        """Take in a change to the dials."""
        weights = [option.steady_weight() for option in self.options]
        self.steady = None if None in weights else self._entered(weights)

    def weigh(self, line: Line, local: Locals, place: ChoiceKey) -> list[Entrant]:
        """Return the options whose weight is above 0 here and now."""
        era = self._era(line.now) if self._era else None
        if era in self._by_era:
            return self._by_era[era]
        entrants = self._entered(
            [option.race_weight(line, local, place) for option in self.options]
        )
        if era is not None:
            if len(self._by_era) >= _ERAS_KEPT:
                del self._by_era[next(iter(self._by_era))]
            self._by_era[era] = entrants
        return entrants

    def _entered(self, weights: Sequence[float | None]) -> list[Entrant]:
        weighed = zip(self.options, weights, strict=True)
        return [
            (option.lane, race_weight, option) for option, race_weight in weighed if race_weight
        ]


def eligible(
    statements: Iterable[Statement], line: Line, local: Locals, place: ChoiceKey
) -> list[Entrant]:
    """Return the options whose guard holds and whose weight is above 0."""
    entrants: list[Entrant] = []
    for statement in statements:
        if (guard := statement.guard) is None or guard(line, local, place):
            entrants += statement.steady or statement.weigh(line, local, place)
    return entrants


def steady_entrants(statements: Iterable[Statement]) -> list[Entrant] | None:
    """Return a choice's alternatives and weights, if no guard, parameter or move alters them."""
    entrants: list[Entrant] = []
    for statement in statements:
        if statement.steady is None or statement.guard is not None:
            return None
        entrants += statement.steady
    return entrants


def chooser(statements: Sequence[Statement], salt: int, otherwise: Player) -> Player:
    """Return the quickest player for these alternatives, as their weights stand."""

    def weigh_and_play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        entrants = eligible(statements, line, local, place)
        option = entrants[0][2] if len(entrants) == 1 else race(place ^ salt, entrants)
        return (option.part.play if option else otherwise)(line, context, local, place)

    if (entrants := steady_entrants(statements)) is None:
        return weigh_and_play
    field = [(lane, race_weight, option.part.play) for lane, race_weight, option in entrants]
    if len(field) < 2:
        return field[0][2] if field else otherwise

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        return (race(place ^ salt, field) or otherwise)(line, context, local, place)

    return play
