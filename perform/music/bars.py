"""Where the barlines of a piece fall, through its changes of meter."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from math import floor
from typing import NamedTuple

from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks, exact
from perform.music.key import C_MAJOR
from perform.music.notes import START, Heading, Meter, Section


class Bar(NamedTuple):
    """One bar. It is shorter than its meter only where the next section cuts into it."""

    number: int
    """Counted from 0, where users count from 1."""
    start: Ticks
    end: Ticks
    section: Section

    @property
    def length(self) -> Ticks:
        """The length in ticks."""
        return self.end - self.start


@dataclass(frozen=True)
class BarGrid:
    """The barlines of a piece, in ticks. Each section starts a bar, and repeats its meter.

    The last section goes on for ever, and the first also reaches back before its start.
    """

    sections: tuple[Section, ...]

    @staticmethod
    def written(heading: Heading) -> "BarGrid":
        """Return the bars that scores, pictures and MIDI files show. A pickup is a short bar."""
        return BarGrid(heading.sections)

    @staticmethod
    def played(heading: Heading, start: Ticks = 0) -> "BarGrid":
        """Return the bars that the engine and the stage count from `start`, with no pickup."""
        later = (each._replace(start=start + each.start) for each in heading.later)
        return BarGrid((Section(start, heading.meter, heading.key), *later))

    @staticmethod
    def steady(meter: Meter, start: Ticks = 0) -> "BarGrid":
        """Return bars of one meter, for when the key does not matter."""
        return BarGrid((Section(start, meter, C_MAJOR),))

    @cached_property
    def _first_numbers(self) -> list[int]:
        """The number of each section's first bar."""
        counts = (-((a.start - b.start) // a.meter.bar) for a, b in pairwise(self.sections))
        return [0, *accumulate(counts)]

    def bar(self, number: int) -> Bar:
        """Return the bar with this number."""
        index = max(0, bisect_right(self._first_numbers, number) - 1)
        section = self.sections[index]
        length = section.meter.bar
        start = section.start + (number - self._first_numbers[index]) * length
        end = start + length
        if index + 1 < len(self.sections):
            end = min(end, self.sections[index + 1].start)
        return Bar(number, start, end, section)

    def bar_at(self, time: Ticks) -> Bar:
        """Return the bar that holds `time`."""
        index = max(0, bisect_right(self.sections, time, key=START) - 1)
        start, meter, _ = self.sections[index]
        return self.bar(self._first_numbers[index] + (time - start) // meter.bar)

    def bar_at_beat(self, beat: float) -> Bar:
        """Return the bar that holds a beat that was read off a clock."""
        return self.bar_at(floor(beat * TICKS_PER_BEAT))

    def until(self, end: Ticks) -> Iterator[Bar]:
        """Yield the bars that start before `end`, and at least one."""
        bar = self.bar(0)
        yield bar
        while bar.end < end:
            yield (bar := self.bar(bar.number + 1))

    def barline(self, bars: int) -> Ticks:
        """Return the time at which so many bars have passed."""
        return self.bar(bars).start

    def barline_from(self, time: Ticks) -> Ticks:
        """Return the first barline that is not before `time`."""
        bar = self.bar_at(time)
        return bar.start if bar.start == time else bar.end

    def span(self, time: Ticks, bars: Exact) -> Ticks:
        """Return the length of so many bars, from the one that holds `time`.

        A negative number counts back, and gives a negative length.
        """
        first = self.bar_at(time)
        whole, part = divmod(bars, 1)
        last = self.bar(first.number + whole)
        return exact(last.start + part * last.length - first.start)
