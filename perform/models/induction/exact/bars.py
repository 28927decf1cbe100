"""Where the bars and beats of a work fall."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from perform.music.beat import to_beats
from perform.music.work import Work


class Bars(NamedTuple):
    """After the last of the `barlines`, bars of one `length` run on."""

    barlines: tuple[Fraction, ...]
    length: Fraction
    pulse: Fraction

    @staticmethod
    def of(work: Work) -> "Bars":
        top, bottom = work.meter
        pulse = Fraction(4 * (3 if top % 3 == 0 and bottom >= 8 else 1), bottom)
        return Bars(work.barlines or (Fraction(0),), to_beats(work.meter.bar), pulse)

    def placed(self, beats: Iterable[Fraction]) -> Iterator[tuple[int, int]]:
        """Each beat's bar (a pickup's is 0); and 0 on a barline, 1 on a pulse, or else 2."""
        beats = list(beats)
        times = [self.length, self.pulse, *self.barlines, *beats]
        grid = lcm(*{time.denominator for time in times})
        length, pulse, *ticks = (time.numerator * grid // time.denominator for time in times)
        barlines = ticks[: len(self.barlines)]
        for tick in ticks[len(barlines) :]:
            bar = max(1, bisect_right(barlines, tick))
            since = tick - barlines[bar - 1]
            more, since = divmod(since, length) if bar == len(barlines) else (0, since)
            yield bar + more - (barlines[0] < 0), (since != 0) + (since % pulse != 0)
