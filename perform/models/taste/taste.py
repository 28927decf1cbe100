"""A ranking of the constraints, and how it judges a melody."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from perform.models.taste.constraints import CONSTRAINTS, FEWEST_NOTES, in_a_phrase, violations
from perform.models.taste.shape import shape_of
from perform.music.key import Key

START = 100.0
TIED = 2.0
"""Under the usual noise, constraints closer than this swap places a quarter of the time or more."""


@dataclass(frozen=True)
class Taste:
    """A ranking value for each constraint: the higher, the worse it is to violate it.

    `Taste()` ranks them all alike, and prefers nothing.
    """

    values: tuple[float, ...] = (START,) * len(CONSTRAINTS)

    @cached_property
    def order(self) -> tuple[int, ...]:
        """The constraints' indexes, the highest first."""
        return tuple(sorted(range(len(self.values)), key=lambda index: -self.values[index]))

    @cached_property
    def tiers(self) -> tuple[tuple[int, ...], ...]:
        """That order, in groups that learning has not told apart."""
        tiers: list[list[int]] = []
        for index in self.order:
            if not tiers or self.values[tiers[-1][0]] - self.values[index] >= TIED:
                tiers.append([])
            tiers[-1].append(index)
        return tuple(map(tuple, tiers))

    def cost(self, pitches: Sequence[int], key: Key) -> tuple[float, ...]:
        """What `min` should compare: the notes lacking to make a melody, then each tier's faults.

        A tier's violations are added up, and in proportion to length, so that being short is no
        merit. The lowest tier is what the musician does not mind, and costs nothing.
        """
        lacking, minded = max(0, FEWEST_NOTES - len(pitches)), self.tiers[:-1]
        if not (pitches and minded):
            return lacking, *(0.0 for _ in minded)
        faults = in_a_phrase(violations(shape_of(pitches, key)), len(pitches))
        # Rounded, or the order of adding would break a tie that the next tier should.
        return lacking, *(round(sum(faults[index] for index in tier), 9) for tier in minded)
