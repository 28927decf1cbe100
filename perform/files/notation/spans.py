"""How a bar divides: into groups of pulses, pulses, and ever smaller parts of them."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from perform.music.beat import TICKS_PER_BEAT
from perform.music.notes import Meter

FINEST = TICKS_PER_BEAT // 32
"""A 128th note, the shortest that is written."""


class BarDivision(NamedTuple):
    """A bar or a part of one, in ticks from the barline. A pulse or less has no `members`."""

    start: int
    end: int
    members: tuple["BarDivision", ...] = ()

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def parts(self) -> tuple["BarDivision", ...]:
        """Its members, or else its halves or thirds."""
        if self.members:
            return self.members
        step = self.length // (2 if self.length // FINEST % 3 else 3)
        return tuple(BarDivision(at, at + step) for at in range(self.start, self.end, step))

    @property
    def pulses(self) -> list["BarDivision"]:
        """The counted beats within it, in order."""
        return [pulse for member in self.members for pulse in member.pulses] or [self]


@lru_cache(maxsize=64)
def bar_span(meter: Meter) -> BarDivision:
    """Return how a bar of this meter divides.

    A pulse is a quarter note, or else two or three of the meter's own notes: 7/8 is 2+2+3.
    """
    top, unit = meter.top, 4 * TICKS_PER_BEAT // meter.bottom
    if meter.bottom <= 4:
        sizes = [1] * top
    elif meter.is_compound:
        sizes = [3] * (top // 3)
    else:
        sizes = [2] * (top // 2 - 1) + [min(top, 2 + top % 2)]
    beats, start = [], 0
    for size in sizes:
        end = start + size * unit
        quarters = [BarDivision(*each) for each in pairwise(range(start, end + 1, TICKS_PER_BEAT))]
        beats.append(_grouped(quarters) if meter.bottom < 4 else BarDivision(start, end))
        start = end
    return _grouped(beats)


def _grouped(spans: list[BarDivision]) -> BarDivision:
    count = len(spans)
    if count == 1:
        return spans[0]
    size = count // 3 if count % 6 == 3 else (count + 1) // 2
    members = tuple(_grouped(spans[first : first + size]) for first in range(0, count, size))
    return BarDivision(spans[0].start, spans[-1].end, members)
