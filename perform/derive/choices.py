"""Choosing among alternatives: guards filter first, then weights race."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from perform.derive.chance import Place, race
from perform.derive.context import Context
from perform.derive.line import Line, Locals, Player
from perform.derive.operands import Part
from perform.derive.timeline import Dial
from perform.derive.values import Reading, Value
from perform.language import syntax as s
from perform.music.beat import Exact

_LIGHTEST, _HEAVIEST = 1e-200, 10**200


@dataclass(frozen=True, eq=False)
class Option:
    """An alternative. Only a rule's own have a `dial`, which a performer can turn."""

    part: Part
    weight: Value
    lane: int
    dial: Dial | None = None

    @cached_property
    def _written(self) -> float | None:
        return None if callable(self.weight) else _pull(self.weight)

    def steady_pull(self) -> float | None:
        """Its weight, if that is the same wherever and whenever it is read."""
        if self.dial is None or not self.dial.stamps:
            return self._written
        return _pull(self.dial.read(0, None) or 0) if self.dial.at_rest else None

    def pull(self, line: Line, local: Locals, place: Place) -> float:
        moved = self.dial is not None and self.dial.stamps
        if not moved and self._written is not None:
            return self._written
        weight = self.weight(line, local, place) if callable(self.weight) else self.weight
        return _pull((self.dial.read(line.now, weight) or 0) if self.dial and moved else weight)


def _pull(weight: Exact) -> float:
    return max(_LIGHTEST, float(min(weight, _HEAVIEST))) if weight > 0 else 0.0


class Statement(NamedTuple):
    """Alternatives under one guard. A group in brackets has no production."""

    options: Sequence[Option]
    guard: Reading | None = None
    production: s.Production | None = None

    def entrants(self, line: Line, local: Locals, place: Place) -> list[tuple[int, float, Option]]:
        if self.guard is not None and not self.guard(line, local, place):
            return []
        return [
            (option.lane, pull, option)
            for option in self.options
            if (pull := option.pull(line, local, place))
        ]


def pick(
    statements: Iterable[Statement], salt: int, line: Line, local: Locals, place: Place
) -> Option | None:
    entrants = []
    for statement in statements:
        entrants += statement.entrants(line, local, place)
    return entrants[0][2] if len(entrants) == 1 else race(place ^ salt, entrants)


def steady_entrants(statements: Sequence[Statement]) -> list[tuple[int, float, Player]] | None:
    """The entrants of every race, if no guard, parameter or move can change them."""
    options = [option for statement in statements for option in statement.options]
    pulls = [option.steady_pull() for option in options]
    if None in pulls or any(statement.guard for statement in statements):
        return None
    return [
        (option.lane, pull, option.part.play)
        for option, pull in zip(options, pulls, strict=True)
        if pull
    ]


def chooser(statements: Sequence[Statement], salt: int, otherwise: Player) -> Player:
    """The quickest player for these alternatives, as their weights stand."""
    entrants = steady_entrants(statements)

    def weigh_and_play(line: Line, context: Context, local: Locals, place: Place) -> bool:
        option = pick(statements, salt, line, local, place)
        return (option.part.play if option else otherwise)(line, context, local, place)

    if entrants is None:
        return weigh_and_play
    if len(entrants) < 2:
        return entrants[0][2] if entrants else otherwise
    field = entrants

    def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
        return (race(place ^ salt, field) or otherwise)(line, context, local, place)

    return play
