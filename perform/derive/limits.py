"""The budgets that catch runaways. They count steps, never seconds, so every machine agrees."""

from collections.abc import Callable
from typing import TypeVar

from perform.derive.trace import Site
from perform.language.arithmetic import MOST_BITS, bounded, describe
from perform.language.source import GrammarError, Source
from perform.music.beat import Exact

Result = TypeVar("Result")

STEPS_A_BEAT = 100_000
STEPS_OF_ALL_LINES = 500_000  # in one beat, offline
STEPS_DRAWN_WHOLE = 2_000_000
DEEPEST = 10_000
MOST_STAGES = 1_000
MOST_LINES = 500
LONGEST_TIE = 4_096  # notes
LONGEST_ARPEGGIO = 100_000  # notes
LONGEST_HARMONIZED = 2_000  # beats, and notes
MOST_DRAWS = 1_000  # of `best`

BURST = 400
"""The steps that a line takes before it gives way. A step is at most one call deep."""

PARTS_A_STEP = 8
"""A long sequence, or a wide choice, costs one step more for so many of its parts."""

FOREVER = 1 << 2 * MOST_BITS


class Fault(Exception):  # noqa: N818
    """An error that shows only while running. On stage it stops one line, not the piece."""

    def __init__(self, site: Site, problem: str, was_costly: bool = False) -> None:
        super().__init__(f"{problem} (in rule {site.rule})")
        self.site = site
        self.was_costly = was_costly

    def located(self, source: Source) -> GrammarError:
        """Return it as an error that shows its line of the text."""
        return source.error(self.site.at, str(self))


def in_bounds(site: Site, time: Exact) -> Exact:
    """Return a time or a factor, unless it has been halved or doubled without end."""
    return computed(site, bounded, time)


def computed(site: Site, function: Callable[..., Result], *arguments: object) -> Result:
    """Return what a function gives, or raise a `Fault` at `site` if its arithmetic fails."""
    try:
        return function(*arguments)
    except ArithmeticError as error:
        raise Fault(site, describe(error)) from None
