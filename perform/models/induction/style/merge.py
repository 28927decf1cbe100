"""Merges what is interchangeable, for as long as that shortens the description.

A rule is described by the range of each of its traits, and its members by their places within those
ranges. Merging two rules saves one such heading and some bits of naming at every use, and it costs
wider ranges. The best merge is made first.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import count
from math import log2
from typing import NamedTuple, TypeVar

_RULE_BITS, _RANGE_BITS = 8, 4
EASY_LEAP = 4  # steps: a fifth
_BLOCK = 150  # so many are compared with each other, which keeps the time linear

Member = TypeVar("Member")


class Trait(NamedTuple):
    """A value, and the most by which it may differ within a rule."""

    value: int
    tolerance: int


class Occurrence(NamedTuple):
    """One place where something is used. Only uses of one `kind` may merge.

    Each of `joins` has the indexes of two traits that are steps sounding one after the other.
    """

    kind: Hashable
    traits: tuple[Trait, ...]
    joins: tuple[tuple[int, int], ...] = ()


class _Group(NamedTuple):
    members: list[int]
    lows: tuple[int, ...]
    highs: tuple[int, ...]
    leaps: tuple[int, ...]
    """The widest leap that is allowed at each join: an easy one, or one that was heard."""

    @property
    def bits(self) -> float:
        uses = len(self.members)
        places = sum(log2(high - low + 1) for low, high in zip(self.lows, self.highs, strict=True))
        return _RULE_BITS + _RANGE_BITS * len(self.lows) + uses * (places - log2(uses))


def merged(uses: Mapping[Member, Occurrence]) -> list[list[Member]]:
    """Group the uses into rules. Return each rule's members in order, the largest rule first."""
    kinds: dict[Hashable, dict[Occurrence, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, use in enumerate(uses.values()):
        kinds[use.kind][use].append(index)
    rules = []
    for equals in kinds.values():
        ordered = sorted(equals, key=lambda use: use.traits)
        groups = [_group(use, equals[use]) for use in ordered]
        for _ in range(2):  # the second pass merges across the edges of the blocks
            blocks = [groups[start : start + _BLOCK] for start in range(0, len(groups), _BLOCK)]
            groups = [group for block in blocks for group in _merge(block, ordered[0])]
        rules += [sorted(group.members) for group in groups]
    members = list(uses)
    rules.sort(key=lambda rule: (-len(rule), rule[0]))
    return [[members[index] for index in rule] for rule in rules]


def _group(use: Occurrence, members: list[int]) -> _Group:
    values = tuple(trait.value for trait in use.traits)
    leaps = tuple(max(EASY_LEAP, abs(values[one] - values[other])) for one, other in use.joins)
    return _Group(members, values, values, leaps)


def _merge(groups: Sequence[_Group], pattern: Occurrence) -> Iterator[_Group]:
    live: dict[int, _Group] = {}
    heap: list[tuple[float, int, int]] = []
    numbers = count()

    def admit(group: _Group) -> None:
        number, bits = next(numbers), group.bits
        for other_number, other in live.items():
            both = _union(group, other, pattern)
            if both and (cost := both.bits - bits - other.bits) < 0:
                heappush(heap, (cost, other_number, number))
        live[number] = group

    for group in groups:
        admit(group)
    while heap:
        _, one, other = heappop(heap)
        if one in live and other in live and (both := _union(live[one], live[other], pattern)):
            del live[one], live[other]
            admit(both)
    return iter(sorted(live.values(), key=lambda group: group.lows))


def _union(one: _Group, other: _Group, pattern: Occurrence) -> _Group | None:
    """Merge two groups; or return None if a trait would spread too far or a join become a leap."""
    for index, (_, tolerance) in enumerate(pattern.traits):
        if (
            one.highs[index] - other.lows[index] > tolerance
            or other.highs[index] - one.lows[index] > tolerance
        ):
            return None
    lows, highs = tuple(map(min, one.lows, other.lows)), tuple(map(max, one.highs, other.highs))
    leaps = tuple(map(max, one.leaps, other.leaps))
    for (before, after), leap in zip(pattern.joins, leaps, strict=True):
        if max(highs[before] - lows[after], highs[after] - lows[before]) > leap:
            return None
    return _Group(one.members + other.members, lows, highs, leaps)
