"""A ranking of the constraints, and how it judges a melody."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from perform.models.taste.constraints import CONSTRAINTS, FEWEST_NOTES, in_a_phrase, violations
from perform.models.taste.shape import shape_of
from perform.music.key import Key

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
    """Those that no pair bears on and that the good tunes violate: their values mean nothing."""

    @cached_property
    def tiers(self) -> tuple[tuple[int, ...], ...]:
        """The constraints that are minded, the highest first, in groups that nothing told apart.

        A learner stops once it makes no errors, which leaves a constraint that the examples speak
        for level with one that they never mention. So support parts those that are tied. The
        lowest group is not minded unless it has support: it is what the musician gives up first.
        """
        ranked = [index for index in self.order if index not in self.excused]
        tiers = [
            tuple(sorted(tier, key=ranked.index))
            for tied in _grouped(ranked, self.values, self.margin)
            for tier in _grouped(tied, self.support, _CLEARLY_MORE_SUPPORT)
        ]
        if tiers and sum(self.support[index] for index in tiers[-1]) <= 0:
            tiers.pop()
        return tuple(tiers)

    @cached_property
    def order(self) -> tuple[int, ...]:
        """The constraints' indexes by value, the highest first."""
        indexes = range(len(self.values))
        return tuple(sorted(indexes, key=lambda each: (-self.values[each], -self.support[each])))

    def cost(self, pitches: Sequence[int], key: Key) -> tuple[float, ...]:
        """What `min` should compare: the notes lacking to make a melody, then each tier's faults.

        A tier's violations are added up, and in proportion to length, so that being short is no
        merit.
        """
        lacking = max(0, FEWEST_NOTES - len(pitches))
        if not (pitches and self.tiers):
            return lacking, *(0.0 for _ in self.tiers)
        faults = in_a_phrase(violations(shape_of(pitches, key)), len(pitches))
        # Rounded, or the order of adding would break a tie that the next tier should.
        return lacking, *(round(sum(faults[index] for index in tier), 9) for tier in self.tiers)


def _grouped(indexes: Iterable[int], heights: Sequence[float], margin: float) -> list[list[int]]:
    """From the top down, each group takes all that are within `margin` of its first."""
    groups: list[list[int]] = []
    for index in sorted(indexes, key=lambda index: -heights[index]):
        if not groups or heights[groups[-1][0]] - heights[index] >= margin:
            groups.append([])
        groups[-1].append(index)
    return groups
