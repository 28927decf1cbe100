"""Where the bars of a piece fall, through its changes of meter."""

from collections.abc import Iterator
from typing import NamedTuple

from perform.errors import PerformError
from perform.music.beat import Ticks
from perform.music.score import Heading, Section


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


def too_long(what: str, most: str) -> PerformError:
    return PerformError(f"{what} holds up to {most}: take the opening with --bars")
