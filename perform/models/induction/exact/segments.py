"""Finds the cheapest way to write each line and each motif, given a set of motifs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from perform.models.induction.exact.costs import IMPOSSIBLE, cost_of
from perform.models.induction.exact.motifs import FoundMotif, Match, Matcher

Arc: TypeAlias = tuple[int, int, Match | None]
"""A way on from a place: where it leads, its cost, and its motif unless it is written out."""


class Segment(NamedTuple):
    """A use of a motif; or else one event, once or repeated."""

    start: int
    stop: int
    cost: int
    match: Match | None


@dataclass(eq=False)
class Body:
    """The right-hand side of a line or a motif. Its lists are by place, from `start`."""

    start: int
    stop: int
    motif: FoundMotif | None = None
    strict: bool = False
    """Whether it is moved by steps or mirrored, so that its degrees matter, and not only pitch."""
    arcs: list[list[Arc]] = field(default_factory=list)
    cost_from: list[int] = field(default_factory=list)
    items: list[Segment] = field(default_factory=list)

    @property
    def shift(self) -> int:
        """The semitones by which it is written lower than it sounds."""
        return self.motif.shift if self.motif else 0

    @property
    def cost(self) -> int:
        """The cost of its items."""
        return self.cost_from[0]

    def costs_up_to(self) -> list[int]:
        """Return the least cost of reaching each place from the start."""
        start, costs = self.start, [0] + [IMPOSSIBLE] * len(self.arcs)
        for so_far, arcs in zip(costs, self.arcs, strict=False):
            for stop, cost, _ in arcs:
                if so_far + cost < costs[stop - start]:
                    costs[stop - start] = so_far + cost
        return costs

    def without(self, motif: FoundMotif, item: Segment) -> list[Segment]:
        """Return the cheapest way to write an item without the motif."""
        arcs = [
            [arc for arc in arcs if arc[0] <= item.stop and not (arc[2] and arc[2].motif is motif)]
            for arcs in self.arcs[item.start - self.start : item.stop - self.start]
        ]
        return _cheapest(item.start, arcs)[1]


class Segmenter:
    """A shortest-path parser that divides lines and motifs into notes and uses of motifs."""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        events, repeat = matcher.index.events, matcher.costs.repeat
        self._plain = [cost_of(event) for event in events]
        self._repeated = [cost + repeat + matcher.costs.use // 2 for cost in self._plain]
        self._run_ends = list(range(1, len(events) + 1))
        for place in reversed(range(len(events) - 1)):
            if events[place] == events[place + 1]:
                self._run_ends[place] = self._run_ends[place + 1]
        self._matches: dict[int, list[Match]] = {}

    def parse(self, motifs: Iterable[FoundMotif]) -> list[Body]:
        """Return the bodies of the lines, and then of the motifs that they need, longest first."""
        longest_first = sorted(motifs, key=lambda motif: -motif.size)
        self._matches = defaultdict(list)
        for motif in longest_first:
            for match in motif.matches:
                self._matches[match.start].append(match)
        strictness: dict[FoundMotif, bool] = {}
        octave = len(self.matcher.key.scale)

        def written(body: Body) -> Body:
            for *_, match in self.filled(body).items:
                if match and not strictness.get(match.motif):
                    way = match.variation(body.shift, body.strict)
                    strictness[match.motif] = body.strict or way.inverted or way.steps % octave > 0
            return body

        bodies = [written(Body(*span)) for span in self.matcher.index.spans]
        return bodies + [
            written(Body(motif.start, motif.start + motif.size, motif, strictness[motif]))
            for motif in longest_first
            if motif in strictness
        ]

    def filled(self, body: Body) -> Body:
        """Fill in the body, with those motifs of the latest parse that are shorter than it."""
        end, shift, strict = body.stop, body.shift, body.strict
        too_long = body.motif.size if body.motif else IMPOSSIBLE
        nesting = self.matcher.costs.nesting if body.motif else 0
        for place in range(body.start, end):
            arcs: list[Arc] = [(place + 1, self._plain[place], None)]
            if self._run_ends[place] > place + 1:
                arcs.append((min(end, self._run_ends[place]), self._repeated[place], None))
            for match in self._matches.get(place, ()):
                motif, _, stop, size, pitch, forms, base_cost = match
                if stop > end:
                    stop = end - (end - place) % size
                if stop > place and motif.size < too_long:
                    cost = nesting + base_cost + forms.starting_on(pitch - shift, strict).cost
                    arcs.append((stop, cost, match))
            body.arcs.append(arcs)
        body.cost_from, body.items = _cheapest(body.start, body.arcs)
        return body


def motifs_of(bodies: Iterable[Body]) -> list[FoundMotif]:
    """Return the motifs that the bodies define, in order."""
    return [body.motif for body in bodies if body.motif]


def _cheapest(start: int, arcs: list[list[Arc]]) -> tuple[list[int], list[Segment]]:
    """The cost of the rest from each place, and the shortest path through them all."""
    costs, chosen = [0] * (len(arcs) + 1), [each[0] for each in arcs]
    for at in reversed(range(len(arcs))):
        least = IMPOSSIBLE
        for arc in arcs[at]:
            cost = arc[1] + costs[arc[0] - start]
            # Of equals, a motif is taken as early as it can be.
            if cost < least or (cost == least and arc[0] > chosen[at][0]):
                least, chosen[at] = cost, arc
        costs[at] = least
    items, place = [], start
    while place - start < len(arcs):
        items.append(Segment(place, *chosen[place - start]))
        place = items[-1].stop
    return costs, items
