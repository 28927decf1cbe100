"""The description length that the search makes least, in tenths of a written word.

The odd tenths settle near things in favour of what is easier to read.
"""

from collections.abc import Collection
from typing import NamedTuple

from perform.models.induction.exact.strands import Event

WORD = 10
IMPOSSIBLE = 10**9
OPERATORS = ("transpose", "shift", "invert", "reverse", "augment", "truncate", "repeat")


class Prices(NamedTuple):
    """Of a rule's own name and arrow, of a use of it, and of each operator."""

    rule: int = 18
    use: int = 11
    transpose: int = 10
    shift: int = 11
    invert: int = 12
    reverse: int = 16
    augment: int = 12
    truncate: int = 14
    repeat: int = 12

    def with_only(self, operators: Collection[str]) -> "Prices":
        return self._replace(**{name: IMPOSSIBLE for name in OPERATORS if name not in operators})


def price_of(event: Event) -> int:
    """A chord has an ``&`` between each two notes."""
    return WORD * max(1, 2 * len(event.pitches) - 1)
