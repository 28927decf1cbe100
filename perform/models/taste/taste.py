"""A ranking of the constraints, and how it judges a melody."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from perform.models.taste.constraints import CONSTRAINTS, FEWEST_NOTES, GENERAL, scaled_violations
from perform.music.key import MusicalKey

START, NOISE = 100.0, 2.0
_CLEARLY_MORE_SUPPORT = 0.2


@dataclass(frozen=True)
class Taste:
    """A ranking value for each constraint: the higher, the worse it is to violate it.

    `Taste()` ranks them all alike, and prefers nothing.
    """

    values: tuple[float, ...] = (START,) * len(CONSTRAINTS)
    support: tuple[float, ...] = (0.0,) * len(CONSTRAINTS)
    """The share of the pairs in which each favoured the winner, less that for the loser."""
    margin: float = NOISE
    """Values closer than this are tied: noise would swap them about a quarter of the time."""
    excused: frozenset[int] = frozenset()
    """Those that good tunes violate and that never favoured a winner, whatever their values."""
    lifted: frozenset[int] = frozenset()
    """Special cases that nothing spoke against, which count as high as their general ones."""

    @cached_property
    def tiers(self) -> tuple[tuple[int, ...], ...]:
        """The constraints' indexes, the highest first, in groups that nothing has told apart.

        A learner stops once it makes no errors, which leaves a constraint that the examples speak
        for level with one that they never mention. So support parts those that are tied.

        The last group, which may be empty, is not minded. It has those that are excused, and the
        lowest unless they have support: they are what the musician gives up first.
        """
        ranked = [index for index in self.order if index not in self.excused]
        standing = list(zip(self.values, self.support, strict=True))
        for special in self.lifted & GENERAL.keys():
            standing[special] = max(standing[special], standing[GENERAL[special]])
        values, support = zip(*standing, strict=True)
        groups = [
            sorted(group, key=ranked.index)
            for tied in _grouped(ranked, values, self.margin)
            for group in _grouped(tied, support, _CLEARLY_MORE_SUPPORT)
        ]
        if groups and sum(self.support[index] for index in groups[-1]) <= 0:
            groups.pop()
        minded = [tier for group in groups for tier in _graver_first(group)]
        return *minded, tuple(each for each in self.order if each not in chain(*minded))

    @cached_property
    def order(self) -> tuple[int, ...]:
        """The constraints' indexes by value, the highest first."""
        indexes = range(len(self.values))
        return tuple(sorted(indexes, key=lambda each: (-self.values[each], -self.support[each])))

    def cost(self, pitches: Sequence[int], key: MusicalKey) -> tuple[float, ...]:
        """Return a sort key, lowest for the best: the notes lacking, then each tier's violations.

        A tier's violations are added up, and in proportion to length, so that being short is no
        merit.
        """
        lacking, minded = max(0, FEWEST_NOTES - len(pitches)), self.tiers[:-1]
        if not (pitches and minded):
            return lacking, *(0.0 for _ in minded)
        counts = scaled_violations(pitches, key)
        # Rounded, or the order of adding would break a tie that the next tier should.
        return lacking, *(round(sum(counts[index] for index in tier), 9) for tier in minded)


def _graver_first(tied: Sequence[int]) -> Iterable[tuple[int, ...]]:
    """A special case goes above its general constraint, the one place where it shows (Pāṇini)."""
    graver = tuple(index for index in tied if GENERAL.get(index) in tied)
    return filter(None, (graver, tuple(index for index in tied if index not in graver)))


def _grouped(indexes: Iterable[int], heights: Sequence[float], margin: float) -> list[list[int]]:
    """Group from the top down: each group takes all that are within `margin` of its first."""
    groups: list[list[int]] = []
    for index in sorted(indexes, key=lambda index: -heights[index]):
        if not groups or heights[groups[-1][0]] - heights[index] >= margin:
            groups.append([])
        groups[-1].append(index)
    return groups
