"""A plain grammar spelled out: each term once for each way that operators make it sound.

In a plain grammar every part starts with a note and depends on nothing before it, so all that
matters about a part is which of the melody's notes it spans.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple, TypeAlias

import numpy as np

from perform.language.operators import ParsedAs
from perform.models.numeric import Floats
from perform.models.parsing import terms as t
from perform.models.parsing.forest import CERTAIN
from perform.models.parsing.odds import Odds
from perform.models.parsing.operators import NOTE_BY_NOTE, NoteRun
from perform.models.parsing.view import Transform

Links: TypeAlias = list[list[tuple[int, int]]]
"""For each place, those that a choice or an operator leads to, and their factors."""

_MOST_PLACES = 1500


class UnsuitedError(Exception):
    """The grammar is not plain, or is too big to spell out."""


class NetworkNode(NamedTuple):
    """A term under one transform: a place in the network."""

    term: t.Term
    view: Transform

    @property
    def motif(self) -> NoteRun:
        """Its notes, in the order played. Only for a `NotesTerm`."""
        assert isinstance(self.term, t.NotesTerm)
        return self.term.mirrored if self.view.mirrored else self.term.motif

    def below(self) -> Iterator[tuple["NetworkNode", int]]:
        """Return the places that it leads to, in the order played, and the factor of each."""
        term, view = self
        match term:
            case t.ChoiceTerm():
                yield from ((NetworkNode(each.term, view), each.factor) for each in term.options)
            case t.SequenceTerm():
                halves = (term.rest, term.first) if view.mirrored else (term.first, term.rest)
                yield from ((NetworkNode(half, view), CERTAIN) for half in halves)
            case t.OperatorTerm() if term.operator.kind is ParsedAs.REVERSE:
                yield NetworkNode(term.item, view._replace(mirrored=not view.mirrored)), CERTAIN
            case t.OperatorTerm() if term.operator.kind in NOTE_BY_NOTE:
                yield NetworkNode(term.item, view.under(term.operator)), CERTAIN
            case _ if not (isinstance(term, t.NotesTerm) and _opens_with_a_note(self.motif)):
                raise UnsuitedError


class BestPath(NamedTuple):
    """The likeliest way to a place: its log probability, the place before, and the last factor."""

    chance: float
    before: int | None = None
    factor: int = CERTAIN


class Network:
    """The places that are no unlikelier than `depth`, by number: rows, notes, and then the rest.

    `parts` are the start and the halves of rows. Through choices and operators alone, each leads
    to rows and notes: with the log probability `sums` in all, and `bests` by its likeliest route.
    """

    def __init__(self, start: NetworkNode, odds: Odds, depth: float) -> None:
        found, self.is_whole = _within(start, odds, depth)
        rows = [place for place in found if isinstance(place.term, t.SequenceTerm)]
        self.notes = [place for place in found if isinstance(place.term, t.NotesTerm)]
        self.places = list(dict.fromkeys([*rows, *self.notes, *found]))
        numbers = {place: number for number, place in enumerate(self.places)}
        halves = [[numbers[half] for half, _ in row.below()] for row in rows]
        self.parts = list(dict.fromkeys([numbers[start], *(n for pair in halves for n in pair)]))
        among_parts = [[self.parts.index(half) for half in pair] for pair in halves]
        self.firsts, self.seconds = np.array(among_parts, np.intp).reshape(-1, 2).T

        ends = len(rows) + len(self.notes)
        links: Links = [[] for _ in range(ends)]
        links += [
            [(numbers[lower], factor) for lower, factor in place.below() if lower in numbers]
            for place in self.places[ends:]
        ]
        self.routes = [_routes(part, links, odds) for part in self.parts]
        self.bests: Floats = np.array(
            [[each[n].chance if n in each else -inf for n in range(ends)] for each in self.routes]
        )
        sums = np.maximum(_over_all_routes(links, odds)[self.parts, :ends], self.bests)
        self.sums: Floats = np.where(self.bests > -inf, sums, -inf)  # without rounding's strays


def _opens_with_a_note(motif: NoteRun) -> bool:
    return bool(motif.tones) and not motif.tones[0].start


def _within(start: NetworkNode, odds: Odds, depth: float) -> tuple[list[NetworkNode], bool]:
    """Return the places down to a depth, and whether there are no others."""
    found: dict[NetworkNode, None] = {}
    order = count(1)
    waiting = [(0.0, 0, start)]
    while waiting:
        cost, _, place = heappop(waiting)
        if place in found:
            continue
        if cost > depth:
            return list(found), False
        if len(found) == _MOST_PLACES:
            raise UnsuitedError
        found[place] = None
        for lower, factor in place.below():
            heappush(waiting, (cost - odds.logs[factor], next(order), lower))
    return list(found), True


def _routes(start: int, links: Links, odds: Odds) -> dict[int, BestPath]:
    """Dijkstra's search."""
    routes = {start: BestPath(0)}
    waiting = [(0.0, start)]
    while waiting:
        _, place = heappop(waiting)
        for lower, factor in links[place]:
            chance = routes[place].chance + odds.best[factor]
            if lower not in routes or chance > routes[lower].chance:
                routes[lower] = BestPath(chance, place, factor)
                heappush(waiting, (-chance, lower))
    return routes


def _over_all_routes(links: Links, odds: Odds) -> Floats:
    """From each place to each other, as logs. The inverse sums the routes that go round, too."""
    steps = np.eye(len(links))
    for place, onward in enumerate(links):
        for lower, factor in onward:
            steps[lower, place] -= np.exp(odds.logs[factor])
    try:
        sums = np.linalg.inv(steps).T
    except np.linalg.LinAlgError:
        raise UnsuitedError from None
    with np.errstate(divide="ignore"):
        logs: Floats = np.log(np.maximum(sums, 0))
    return logs
