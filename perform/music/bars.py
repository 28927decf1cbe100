"""Where the barlines fall: in a piece (`BarGrid`), and in music that was read (`ScoreBars`)."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise
from math import floor, lcm
from typing import NamedTuple

from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks, exact, to_beats
from perform.music.key import C_MAJOR
from perform.music.notes import START, Heading, Meter, Section
from perform.music.work import Work


class Bar(NamedTuple):
    """One bar. It is shorter than its meter only where the next section cuts into it."""

    number: int
    """Counted from 0, where users count from 1."""
    start: Ticks
    end: Ticks
    section: Section

    @property
    def length(self) -> Ticks:
        return self.end - self.start


@dataclass(frozen=True)
class BarGrid:
    """The barlines of a piece, in ticks. Each section starts a bar, and repeats its meter.

    The last section goes on for ever, and the first also reaches back before its start.
    """

    sections: tuple[Section, ...]

    @staticmethod
    def written(heading: Heading) -> "BarGrid":
        """The bars that scores, pictures and MIDI files show. A pickup is a bar of its own."""
        return BarGrid(heading.sections)

    @staticmethod
    def played(heading: Heading, start: Ticks = 0) -> "BarGrid":
        """The bars that the engine and the stage count from `start`. They know no pickup."""
        later = (each._replace(start=start + each.start) for each in heading.later)
        return BarGrid((Section(start, heading.meter, heading.key), *later))

    @staticmethod
    def steady(meter: Meter, start: Ticks = 0) -> "BarGrid":
        """Bars of one meter, for when the key does not matter."""
        return BarGrid((Section(start, meter, C_MAJOR),))

    @cached_property
    def _first_numbers(self) -> list[int]:
        """The number of each section's first bar."""
        counts = (-((a.start - b.start) // a.meter.bar) for a, b in pairwise(self.sections))
        return [0, *accumulate(counts)]

    def bar(self, number: int) -> Bar:
        """The bar with this number."""
        index = max(0, bisect_right(self._first_numbers, number) - 1)
        section = self.sections[index]
        length = section.meter.bar
        start = section.start + (number - self._first_numbers[index]) * length
        end = start + length
        if index + 1 < len(self.sections):
            end = min(end, self.sections[index + 1].start)
        return Bar(number, start, end, section)

    def bar_at(self, time: Ticks) -> Bar:
        """The bar that holds `time`."""
        index = max(0, bisect_right(self.sections, time, key=START) - 1)
        start, meter, _ = self.sections[index]
        return self.bar(self._first_numbers[index] + (time - start) // meter.bar)

    def bar_at_beat(self, beat: float) -> Bar:
        """The bar that holds a beat that was read off a clock."""
        return self.bar_at(floor(beat * TICKS_PER_BEAT))

    def until(self, end: Ticks) -> Iterator[Bar]:
        """Yield the bars that start before `end`, and at least one."""
        bar = self.bar(0)
        yield bar
        while bar.end < end:
            yield (bar := self.bar(bar.number + 1))

    def barline(self, bars: int) -> Ticks:
        """The time at which so many bars have passed."""
        return self.bar(bars).start

    def barline_from(self, time: Ticks) -> Ticks:
        """The first barline that is not before `time`."""
        bar = self.bar_at(time)
        return bar.start if bar.start == time else bar.end

    def span(self, time: Ticks, bars: Exact) -> Ticks:
        """The length of so many bars, from the one that holds `time`. Negative ones count back."""
        first = self.bar_at(time)
        whole, part = divmod(bars, 1)
        last = self.bar(first.number + whole)
        return exact(last.start + part * last.length - first.start)


def is_pickup(beats: Exact, bar: Exact) -> bool:
    """Whether it is less than a bar, in whole 64th notes."""
    return 0 <= beats < bar and 16 % beats.denominator == 0 and beats.numerator < 256


class ScoreBars(NamedTuple):
    """The barlines of music that was read, in beats. Unlike a `BarGrid`, they need not fit a meter.

    Bars start on `lines`, and go on every `length` beats after the last of them.
    """

    lines: Sequence[Exact]
    length: Exact
    pulse: Exact = 1
    """What a foot would tap: a dotted quarter in 6/8."""

    @staticmethod
    def of(work: Work) -> "ScoreBars":
        """A score's bars, less the lines where a repeat sign only splits a bar in two."""
        length, written = exact(to_beats(work.meter.bar)), work.barlines or (Fraction(0),)
        lines = [exact(written[0])]
        for line, following in zip(written[1:], [*written[2:], None], strict=False):
            if following != lines[-1] + length:
                lines.append(exact(line))
        top, bottom = work.meter
        is_compound = top % 3 == 0 and bottom >= 8
        return ScoreBars(lines, length, exact(Fraction(12 if is_compound else 4, bottom)))

    @property
    def pickup(self) -> Exact:
        """The beats before the first barline, if a meter could be written for them; or else 0."""
        beats = self.around(0)[1] if self.lines[0] < 0 else 0
        return beats if is_pickup(beats, self.length) else 0

    def around(self, beat: Exact) -> tuple[Exact, Exact]:
        """The start and end of the bar that holds a beat."""
        passed = bisect_right(self.lines, beat)
        if 0 < passed < len(self.lines):
            return self.lines[passed - 1], self.lines[passed]
        start = beat - (beat - self.lines[max(0, passed - 1)]) % self.length
        return start, start + self.length

    def placed(self, beats: Sequence[Exact]) -> Iterator[tuple[int, int]]:
        """Each beat's bar (a pickup's is 0); and 0 on a barline, 1 on a pulse, or else 2."""
        times = [self.length, self.pulse, *self.lines, *beats]
        grid = lcm(*{time.denominator for time in times})  # whole numbers are far quicker
        length, pulse, *ticks = (time.numerator * grid // time.denominator for time in times)
        lines = ticks[: len(self.lines)]
        for tick in ticks[len(lines) :]:
            bar = max(1, bisect_right(lines, tick))
            since = tick - lines[bar - 1]
            more, since = divmod(since, length) if bar == len(lines) else (0, since)
            yield bar + more - (lines[0] < 0), (since != 0) + (since % pulse != 0)
