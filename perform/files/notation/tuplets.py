"""Finds the tuplets that hold the times at which notes start and end."""

from collections.abc import Sequence
from math import gcd
from typing import NamedTuple

from perform.files.notation.spans import FINEST, BarDivision

_MOST_IN_A_TUPLET = 27


class Tuplet(NamedTuple):
    """A group of `actual` notes in the time of `normal`, such as a triplet's 3 in 2."""

    start: int
    end: int
    actual: int
    normal: int

    @property
    def unit(self) -> int:
        """The written length of one of its notes."""
        return (self.end - self.start) // self.normal


def tuplets_in(span: BarDivision, cuts: Sequence[int]) -> list[Tuplet] | None:
    """Return the tuplets that are needed to write notes that start and end at `cuts`.

    Return `None` if it would take a tuplet inside another, or notes that are too short.
    """
    inside = [cut for cut in cuts if span.start < cut < span.end]
    are_plain = [cut % FINEST == 0 for cut in inside]
    if all(are_plain):
        return []
    if not any(are_plain) and (tuplet := _over(span, inside)):
        return [tuplet]
    if span.length <= FINEST:
        return None
    found = []
    for part in span.parts:
        if (within := tuplets_in(part, inside)) is None:
            return None
        found += within
    return found


def _over(span: BarDivision, cuts: list[int]) -> Tuplet | None:
    """One tuplet for the whole span, unless its parts would be easier to read."""
    count = span.length // gcd(span.length, *(cut - span.start for cut in cuts))
    is_sparse = count > 2 * (len(cuts) + 1)
    if count > _MOST_IN_A_TUPLET or (is_sparse and (span.members or count % len(span.parts) == 0)):
        return None
    finest = span.length // FINEST
    normal = finest // (finest & -finest)
    if normal > 3:
        return None
    while 2 * normal <= count:
        normal *= 2
    return Tuplet(span.start, span.end, count, normal) if normal <= finest else None
