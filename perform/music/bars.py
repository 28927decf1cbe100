"""Where the bars of a work fall."""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from perform.music.beat import Exact, exact, to_beats
from perform.music.work import Work


class Bars(NamedTuple):
    """Bars start on `lines`, and go on every `length` beats after the last of them."""

    lines: Sequence[Exact]
    length: Exact

    @staticmethod
    def of(work: Work) -> "Bars":
        """A score's bars, less the lines where a repeat sign only splits a bar in two."""
        length, written = exact(to_beats(work.meter.bar)), work.barlines or (Fraction(0),)
        lines = [exact(written[0])]
        for line, following in zip(written[1:], [*written[2:], None], strict=False):
            if following != lines[-1] + length:
                lines.append(exact(line))
        return Bars(lines, length)

    def around(self, beat: Exact) -> tuple[Exact, Exact]:
        """The start and end of the bar that holds a beat."""
        passed = bisect_right(self.lines, beat)
        if 0 < passed < len(self.lines):
            return self.lines[passed - 1], self.lines[passed]
        start = beat - (beat - self.lines[max(0, passed - 1)]) % self.length
        return start, start + self.length
