"""Finds the cycles of a graph, by Tarjan's method and without recursion."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from sys import maxsize
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def components(
    roots: Iterable[Vertex], onward: Callable[[Vertex], Iterable[Vertex]]
) -> Iterator[list[Vertex]]:
    """Yield each set of vertices that all lead to one another, after those that it leads to."""
    low: dict[Vertex, int] = {}
    unplaced: list[Vertex] = []
    for root in roots:
        if root in low:
            continue
        low[root] = 0
        unplaced.append(root)
        path = [(root, 0, iter(onward(root)))]
        while path:
            vertex, place, ahead = path[-1]
            lowest = low[vertex]
            for other in ahead:
                if (seen := low.get(other)) is None:
                    low[vertex], low[other] = lowest, len(unplaced)
                    path.append((other, len(unplaced), iter(onward(other))))
                    unplaced.append(other)
                    break
                if seen < lowest:
                    lowest = seen
            else:
                path.pop()
                if lowest == place:
                    members = unplaced[place:]
                    del unplaced[place:]
                    low.update(dict.fromkeys(members, maxsize))
                    yield members
                else:
                    parent = path[-1][0]
                    low[vertex], low[parent] = lowest, min(lowest, low[parent])
