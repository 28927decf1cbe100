"""Divides a bar of any meter into the places where an accompanist's notes may start."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from perform.music.beat import TICKS_PER_BEAT, Ticks, divided
from perform.music.notes import Meter


class BarSlot(NamedTuple):
    """A place in the bar at which a note may start: an eighth note, in most meters."""

    start: Ticks
    length: Ticks
    group: int  # counts the strong beats of the bar
    place: int  # from the group's strong beat
    size: int  # of the group

    @property
    def is_pulse(self) -> bool:
        """Whether a listener would tap a foot here."""
        return self.place == 0 or (self.size != 3 and self.place % 2 == 0)


@cache
def _slots_of(meter: Meter) -> tuple[BarSlot, ...]:
    """Divide a bar into groups of 3, 4 or 6 slots. The barline may cut the last one short."""
    compound = meter.is_compound
    step = divided(meter.pulse, 3) if compound else divided(max(meter.pulse, TICKS_PER_BEAT), 2)
    count = -(-meter.bar // step)
    slots: list[BarSlot] = []
    while left := count - len(slots):
        size = 3 if compound or left in (3, 9) else 6 if left % 4 == 2 and left > 2 else 4
        group = slots[-1].group + 1 if slots else 0
        for place in range(min(size, left)):
            start = len(slots) * step
            slots.append(BarSlot(start, min(step, meter.bar - start), group, place, size))
    return tuple(slots)


def slots_from(meter: Meter, start: Ticks) -> Iterator[tuple[Ticks, BarSlot]]:
    """Yield each slot of the beat at `start` in the bar, with its time from there."""
    bar = meter.bar
    for barline in range(-(-(start + TICKS_PER_BEAT) // bar)):
        for slot in _slots_of(meter):
            if 0 <= (offset := barline * bar + slot.start - start) < TICKS_PER_BEAT:
                yield offset, slot
