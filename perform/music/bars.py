"""Where the bars of a work fall."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from perform.music.beat import Exact, Ticks, exact, to_beats
from perform.music.notes import Heading, Section
from perform.music.work import Work


def is_pickup(beats: Exact, bar: Exact) -> bool:
    """Whether it is less than a bar, in whole 64th notes."""
    return 0 <= beats < bar and 16 % beats.denominator == 0 and beats.numerator < 256


class ScoreBars(NamedTuple):
    """Bars start on `lines`, and go on every `length` beats after the last of them."""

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


class Bar(NamedTuple):
    start: Ticks
    end: Ticks
    section: Section


def bars_until(heading: Heading, end: Ticks) -> Iterator[Bar]:
    """At least one bar. A bar is short only where the next section cuts into it."""
    section, *later = heading.sections
    start: Ticks = 0
    while start < end or not start:
        while later and later[0].start <= start:
            section = later.pop(0)
        barline = start + section.meter.bar
        bar = Bar(start, min(barline, later[0].start) if later else barline, section)
        yield bar
        start = bar.end
