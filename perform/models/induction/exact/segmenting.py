"""The cheapest way to write each strand and each motif, given the motifs that there are."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from perform.models.induction.exact.motifs import FoundMotif, Match, Matcher
from perform.models.induction.exact.prices import IMPOSSIBLE, price_of

Arc: TypeAlias = tuple[int, int, Match | None]
"""A way on from a place: where it leads, its price, and its motif unless it is written out."""


class Segment(NamedTuple):
    """A use of a motif; or else one event, once or repeated."""

    start: int
    stop: int
    price: int
    match: Match | None


@dataclass(eq=False)
class Body:
    """The right-hand side of a strand or a motif. Its lists are by place, from `start`."""

    start: int
    stop: int
    motif: FoundMotif | None = None
    strict: bool = False
    """Whether it is moved by steps or mirrored, so that its degrees matter, and not only pitch."""
    arcs: list[list[Arc]] = field(default_factory=list)
    price_from: list[int] = field(default_factory=list)
    items: list[Segment] = field(default_factory=list)

    @property
    def shift(self) -> int:
        return self.motif.shift if self.motif else 0

    @property
    def price(self) -> int:
        return self.price_from[0]

    def prices_up_to(self) -> list[int]:
        start, prices = self.start, [0] + [IMPOSSIBLE] * len(self.arcs)
        for so_far, arcs in zip(prices, self.arcs, strict=False):
            for stop, price, _ in arcs:
                if so_far + price < prices[stop - start]:
                    prices[stop - start] = so_far + price
        return prices

    def without(self, motif: FoundMotif, item: Segment) -> list[Segment]:
        """The cheapest other way to write an item."""
        arcs = [
            [arc for arc in arcs if arc[0] <= item.stop and not (arc[2] and arc[2].motif is motif)]
            for arcs in self.arcs[item.start - self.start : item.stop - self.start]
        ]
        return _cheapest(item.start, arcs)[1]


class Segmenter:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        events, repeat = matcher.fabric.events, matcher.prices.repeat
        self._plain = [price_of(event) for event in events]
        self._repeated = [price + repeat + matcher.prices.use // 2 for price in self._plain]
        self._run_ends = list(range(1, len(events) + 1))
        for place in reversed(range(len(events) - 1)):
            if events[place] == events[place + 1]:
                self._run_ends[place] = self._run_ends[place + 1]
        self._matches: dict[int, list[Match]] = {}

    def parse(self, motifs: Iterable[FoundMotif]) -> list[Body]:
        """The strands, and then the motifs that they need, the longest first."""
        longest_first = sorted(motifs, key=lambda motif: -motif.size)
        self._matches = defaultdict(list)
        for motif in longest_first:
            for match in motif.matches:
                self._matches[match.start].append(match)
        strictness: dict[FoundMotif, bool] = {}
        octave = len(self._matcher.key.scale)

        def written(body: Body) -> Body:
            for *_, match in self.filled(body).items:
                if match and not strictness.get(match.motif):
                    way = match.variation(body.shift, body.strict)
                    strictness[match.motif] = body.strict or way.inverted or way.steps % octave > 0
            return body

        bodies = [written(Body(*span)) for span in self._matcher.fabric.spans]
        return bodies + [
            written(Body(motif.start, motif.start + motif.size, motif, strictness[motif]))
            for motif in longest_first
            if motif in strictness
        ]

    def filled(self, body: Body) -> Body:
        """The body, written with the motifs of the latest parse that are shorter than it."""
        end, shift, strict = body.stop, body.shift, body.strict
        too_long = body.motif.size if body.motif else IMPOSSIBLE
        nesting = self._matcher.prices.nesting if body.motif else 0
        for place in range(body.start, end):
            arcs: list[Arc] = [(place + 1, self._plain[place], None)]
            if self._run_ends[place] > place + 1:
                arcs.append((min(end, self._run_ends[place]), self._repeated[place], None))
            for match in self._matches.get(place, ()):
                motif, _, stop, size, pitch, forms, surcharge = match
                if stop > end:
                    stop = end - (end - place) % size
                if stop > place and motif.size < too_long:
                    price = nesting + surcharge + forms.starting_on(pitch - shift, strict).price
                    arcs.append((stop, price, match))
            body.arcs.append(arcs)
        body.price_from, body.items = _cheapest(body.start, body.arcs)
        return body


def motifs_of(bodies: Iterable[Body]) -> list[FoundMotif]:
    return [body.motif for body in bodies if body.motif]


def _cheapest(start: int, arcs: list[list[Arc]]) -> tuple[list[int], list[Segment]]:
    """The price of the rest from each place, and the shortest path through them all."""
    prices, chosen = [0] * (len(arcs) + 1), [each[0] for each in arcs]
    for at in reversed(range(len(arcs))):
        least = IMPOSSIBLE
        for arc in arcs[at]:
            price = arc[1] + prices[arc[0] - start]
            # Of equals, a motif is taken as early as it can be.
            if price < least or (price == least and arc[0] > chosen[at][0]):
                least, chosen[at] = price, arc
        prices[at] = least
    items, place = [], start
    while place - start < len(arcs):
        items.append(Segment(place, *chosen[place - start]))
        place = items[-1].stop
    return prices, items
