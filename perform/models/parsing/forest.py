"""All the derivations of a melody, packed, and the sums over them. Values are natural logs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from perform.models.numeric import Floats
from perform.models.parsing.cycles import components

Indexes: TypeAlias = NDArray[np.intp]
Ways: TypeAlias = list[list[int]]
"""For each node, three numbers for each way to derive it: two nodes, and a factor of the odds."""

CERTAIN = 0
"""The node, and the factor, whose probability is 1."""

_MOST_SWEEPS, _SWEEPS_TO_NEWTON, _MOST_NEWTON_NODES = 2000, 12, 400
_SETTLED = 1e-13


class _Layer(NamedTuple):
    """Edges that rest only on earlier layers or, in a cycle, on their own heads too."""

    edges: slice
    heads: Indexes
    starts: Indexes
    left: Indexes
    right: Indexes
    is_cycle: bool


class Forest:
    """A packed graph of derivations, in which they share their common parts.

    Each edge is a column: its layer, its head, its two tails and its factor.
    """

    def __init__(self, edges: Indexes, roots: Indexes, size: int) -> None:
        self._edges = edges[:, np.lexsort((edges[1], edges[0]))]
        self.roots = roots
        self._size = size

    @staticmethod
    def of(ways: Ways, roots: Sequence[int]) -> "Forest":
        """Return the part of a chart that its roots rest on. The nodes keep their numbers."""

        def tails(node: int) -> list[int]:
            return ways[node][0::3] + ways[node][1::3]

        height, family, nodes = [0] * len(ways), [0] * len(ways), []
        for members in components(roots, tails):
            below = max(max(map(height.__getitem__, tails(node)), default=0) for node in members)
            for node in members:
                height[node], family[node] = below + 1, members[0]
            nodes += members
        flat = np.fromiter(chain.from_iterable(ways[node] for node in nodes), np.intp)
        left, right, factor = flat.reshape(-1, 3).T
        head = np.repeat(np.array(nodes, np.intp), [len(ways[node]) // 3 for node in nodes])
        families = np.array(family)
        in_cycle = (families[head] == families[left]) | (families[head] == families[right])
        layer = 2 * np.array(height)[head] + in_cycle
        edges = np.stack([layer, head, left, right, factor])
        return Forest(edges, np.array(roots, np.intp), len(ways))

    def __len__(self) -> int:
        return len(self._edges[0])

    def compacted(self) -> "Forest":
        """Return the forest with its nodes renumbered, leaving no gaps."""
        edges, kept = self._edges.copy(), np.union1d(self._edges[1], [CERTAIN])
        edges[1:4] = np.searchsorted(kept, edges[1:4])
        return Forest(edges, np.searchsorted(kept, self.roots), len(kept))

    @staticmethod
    def side_by_side(forests: Sequence["Forest"]) -> "Forest":
        """Join forests into one, so that a single pass sums them all."""
        edges, roots, size = [], [], 0
        for forest in forests:
            edges.append(forest._edges.copy())
            edges[-1][1:4] += size * (forest._edges[1:4] != CERTAIN)
            roots.append(forest.roots + size)
            size += forest._size
        return Forest(np.hstack(edges), np.hstack(roots), size)

    @cached_property
    def _layers(self) -> list[_Layer]:
        layer, head, left, right, _ = self._edges
        firsts = np.flatnonzero(np.diff(layer, prepend=-1) | np.diff(head, prepend=-1))
        bounds = np.append(np.flatnonzero(np.diff(layer, prepend=-1)), len(layer))
        places = pairwise(np.searchsorted(firsts, bounds).tolist())
        return [
            _Layer(slice(a, b), head[firsts[c:d]], firsts[c:d] - a, left[a:b], right[a:b], is_cycle)
            for (a, b), (c, d) in zip(pairwise(bounds.tolist()), places, strict=True)
            for is_cycle in [bool(layer[a] % 2)]
        ]

    def inside(self, factors: Floats, add: np.ufunc = np.logaddexp) -> Floats:
        """Return each node's log probability: in all or, with `np.maximum`, at its best."""
        values, weights = np.full(self._size, -np.inf), factors[self._edges[4]]
        values[CERTAIN] = 0
        for layer in self._layers:
            edges, heads, starts, left, right, is_cycle = layer
            if not is_cycle:
                values[heads] = add.reduceat(weights[edges] + values[left] + values[right], starts)
                continue
            entering = values[heads]
            for sweep in range(1, _MOST_SWEEPS):
                before, scores = values[heads], weights[edges] + values[left] + values[right]
                after = values[heads] = add(entering, add.reduceat(scores, starts))
                if (after <= before + _SETTLED * (1 - np.maximum(after, -1e4))).all():
                    break
                if add is np.logaddexp and not sweep % _SWEEPS_TO_NEWTON:
                    values[heads] = _newton_step(layer, scores, before, after)
        return values

    def uses(self, factors: Floats, values: Floats, of_roots: Floats) -> Floats:
        """Return how often each factor is expected to be used, if the roots are used so often."""
        _, head, left, right, factor = self._edges
        shares = np.exp(factors[factor] + values[left] + values[right] - values[head])
        flow = np.zeros(self._size)
        np.add.at(flow, self.roots, of_roots)
        for layer in reversed(self._layers):
            if layer.is_cycle:
                through = sum(_rounds(layer, shares[layer.edges], flow[layer.heads]))
            else:
                through = flow[head[layer.edges]] * shares[layer.edges]
            np.add.at(flow, layer.left, through)
            np.add.at(flow, layer.right, through)
        return np.bincount(factor, flow[head] * shares, len(factors)).astype(np.float64)


def _places(layer: _Layer) -> tuple[Indexes, Indexes, Indexes]:
    """Return each edge's head and tails by index among the heads; one past them if elsewhere."""
    count = len(layer.heads)

    def among_heads(nodes: Indexes) -> Indexes:
        place = np.searchsorted(layer.heads, nodes)
        return np.where(layer.heads[place % count] == nodes, place, count)

    head = np.repeat(np.arange(count), np.diff(layer.starts, append=len(layer.left)))
    return head, among_heads(layer.left), among_heads(layer.right)


def _newton_step(layer: _Layer, scores: Floats, before: Floats, after: Floats) -> Floats:
    """Take a step of Newton's method, which ends a cycle that sweeps would only creep round."""
    count = len(before)
    if count > _MOST_NEWTON_NODES or not (after - 30 < before).all():
        return after
    head, *tails = _places(layer)
    slopes = np.zeros((count, count + 1))
    for tail in tails:
        np.add.at(slopes, (head, tail), np.exp(scores - before[head]))
    with suppress(np.linalg.LinAlgError):
        growth = np.linalg.solve(np.eye(count) - slopes[:, :count], np.expm1(after - before))
        after = np.maximum(after, before + np.log1p(np.maximum(growth, 0)))
    return after


def _rounds(layer: _Layer, shares: Floats, arriving: Floats) -> Iterator[Floats]:
    """Return what flows through the edges of a cycle on each time round."""
    head, left, right = _places(layer)
    count, negligible = len(arriving), 1e-10 * arriving.max()
    for _ in range(_MOST_SWEEPS):
        through = arriving[head] * shares
        yield through
        onward = np.bincount(left, through, count + 1) + np.bincount(right, through, count + 1)
        arriving = onward[:count].astype(np.float64)
        if arriving.max() <= negligible:
            return


def best_way(ways: list[int], best: Sequence[float], factors: Sequence[float]) -> tuple[int, ...]:
    """Return the one of a node's ways that its likeliest derivation takes."""
    each = zip(ways[0::3], ways[1::3], ways[2::3], strict=True)
    return max(each, key=lambda way: best[way[0]] + best[way[1]] + factors[way[2]])
