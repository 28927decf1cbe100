"""Parses under a plain grammar by filling a table of all spans, a whole width at a time.

Under rules such as ``S -> S S | transpose(1) S`` nearly everything derives every span. The chart
would list those millions of ways one by one, where arrays sum them at once.
"""

from collections import defaultdict
from collections.abc import Callable
from copy import copy
from functools import cache, partial
from math import inf
from typing import NamedTuple

import numpy as np

from perform.models.numeric import Floats
from perform.models.parsing import terms as t
from perform.models.parsing.chart import Chart, ChartState, Goal
from perform.models.parsing.forest import CERTAIN
from perform.models.parsing.network import Network, NetworkNode, UnsuitedError
from perform.models.parsing.odds import Odds
from perform.models.parsing.target import Target
from perform.models.parsing.view import PlayMode, Transform
from perform.music.key import MusicalKey

SETTLED = 1e-6
"""A deeper search that adds less than this to a log probability is the last."""

_DEPTHS = (12, 18, 27, 40, 60, 90)  # as logs of a chance
_MOST_CELLS, _MOST_SUMS = 10_000_000, 400_000_000


class Tabulated(NamedTuple):
    """The result of a parse by table."""

    log_probability: float
    is_exact: bool
    node: int
    """Of the likeliest derivation, which is all that the chart has been told."""


class Tabulator:
    """The parser by table, for grammars that are plain and branch."""

    def __init__(self, start: t.Term, key: MusicalKey, odds: Odds) -> None:
        self._is_suited = "order" not in start.holds and "branching" in start.holds
        self._top, self._odds = NetworkNode(start, Transform(PlayMode.HEARD, key)), odds
        self._network = cache(self._new_network)

    def _new_network(self, depth: float) -> Network | None:
        try:
            return Network(self._top, self._odds, depth)
        except UnsuitedError:
            return None

    def parse(self, target: Target, chart: Chart) -> Tabulated | None:
        """Parse a melody by table.

        `None` if there is no derivation, or if this is a job for the chart.
        """
        if not self._is_suited or target.is_opening or target.onsets[:1] != [0]:
            return None
        value = -inf
        for network in map(self._network, _DEPTHS):
            if network is None or _is_too_big(network, len(target.onsets)):
                break
            table = _Table(network, copy(target))  # its trials are not notes reached
            if table.unmatched and not network.is_whole:
                continue
            before, value = value, table.fill(network.sums, _log_of_sum)
            if value == -inf:
                break
            if network.is_whole or value - before < SETTLED:
                return Tabulated(min(0.0, value), network.is_whole, table.tell_likeliest(chart))
        return None


def _is_too_big(network: Network, notes: int) -> bool:
    rows, parts = len(network.firsts), len(network.parts)
    sums = rows * (notes**3 / 6 + parts * notes**2 / 2)
    return parts * notes**2 > _MOST_CELLS or sums > _MOST_SUMS


class _Table:
    """Its arrays are by a span's width in notes, by part, and by the span's start or end."""

    def __init__(self, network: Network, target: Target) -> None:
        self._network, self._size = network, len(target.onsets)
        self._times = [*target.onsets, target.end]
        self._by_start = np.full((self._size + 1, len(network.parts), self._size + 1), -inf)
        self._by_end = self._by_start.copy()
        self._matches: dict[int, dict[int, list[int]]] = defaultdict(partial(defaultdict, list))
        """By width and by place, the notes where a motif starts."""
        self.unmatched = set(range(self._size))
        """The notes that no motif covers."""
        for number, place in enumerate(network.notes, len(network.firsts)):
            motif, width = place.motif, len(place.motif.tones)
            for first, onset in enumerate(target.onsets):
                end = target.match(motif, place.view, onset, 0)
                if end is not None and min(end, target.end) == self._times[first + width]:
                    self._matches[width][number].append(first)
                    self.unmatched.difference_update(range(first, first + width))

    def fill(self, routes: Floats, total: Callable[[Floats], Floats]) -> float:
        """Return the whole melody's value. `total` combines rival values along the first axis."""
        if self.unmatched:
            return -inf
        for width in range(1, self._size + 1):
            spans = self._size + 1 - width
            places, values = self._direct(width, 0, spans, total)
            if places:
                parts = total(routes.T[places, :, None] + values[:, None])
                self._by_start[width, :, :spans] = self._by_end[width, :, width:] = parts
        return float(self._by_start[self._size, 0, 0])

    def _splits(self, width: int, first: int, spans: int) -> Floats:
        """By the width of the first half less 1, by row, and by span."""
        network, end = self._network, first + width
        splits: Floats = self._by_start[1:width, network.firsts, first : first + spans]
        splits += self._by_end[width - 1 : 0 : -1, network.seconds, end : end + spans]
        return splits

    def _direct(
        self, width: int, first: int, spans: int, total: Callable[[Floats], Floats]
    ) -> tuple[list[int], Floats]:
        """Return the rows and motifs that may cover some spans, and their values on each."""
        matches = self._matches[width]
        values = np.full((len(matches), self._size), -inf)
        for of_motif, starts in zip(values, matches.values(), strict=True):
            of_motif[starts] = 0
        values = values[:, first : first + spans]
        if width == 1:
            return [*matches], values
        rows = total(self._splits(width, first, spans))
        return [*range(len(rows)), *matches], np.vstack([rows, values])

    def tell_likeliest(self, chart: Chart) -> int:
        """Record the likeliest derivation in a chart, and return its node there."""
        network, greatest = self._network, partial(np.max, axis=0)
        self.fill(network.bests, greatest)
        chosen, waiting = [], [(0, 0, self._size)]
        while waiting:
            part, first, width = waiting.pop()
            places, values = self._direct(width, first, 1, greatest)
            place = places[(network.bests[part, places] + values[:, 0]).argmax()]
            chosen.append((part, place, first, width))
            if place < len(network.firsts):
                split = 1 + int(self._splits(width, first, 1)[:, place].argmax())
                waiting.append((network.seconds[place], first + split, width - split))
                waiting.append((network.firsts[place], first, split))

        nodes: list[int] = []
        for part, place, first, width in reversed(chosen):
            start, end = ChartState(self._times[first]), ChartState(self._times[first + width])
            is_row = place < len(network.firsts)
            way = (nodes.pop(), nodes.pop(), CERTAIN) if is_row else (CERTAIN, CERTAIN, CERTAIN)
            above: int | None = place
            while above is not None:
                goal = Goal(*network.places[above], start, last=False, depth=0)
                chart.answer(goal, end, *way)
                _, above, factor = network.routes[part][above]
                way = goal.answers[end], CERTAIN, factor
            nodes.append(way[0])
        return nodes[0]


def _log_of_sum(logs: Floats) -> Floats:
    """As `np.logaddexp.reduce`, but several times as quick."""
    greatest = np.maximum(logs.max(axis=0), -1e300)
    with np.errstate(divide="ignore"):
        total: Floats = greatest + np.log(np.exp(logs - greatest).sum(axis=0))
    return total
