"""The description length that the search makes least, in tenths of a written word.

The odd tenths settle near things in favour of what is easier to read. To the same end, a use of a
motif costs one more for each end that is off the barline, and two if it is off the beat.
"""

from collections.abc import Collection
from typing import NamedTuple

from perform.models.induction.exact.lines import LineEvent

WORD = 10
IMPOSSIBLE = 10**9
OPERATORS = ("transpose", "shift", "invert", "reverse", "augment", "truncate", "repeat")


class Prices(NamedTuple):
    """Of a rule's name and arrow, a use of it, a use inside another motif, and each operator.

    Nesting has a price so that a motif shows its own notes, unless much is saved by another's.
    """

    rule: int = 12
    use: int = 10
    nesting: int = 5
    transpose: int = 10
    shift: int = 11
    invert: int = 12
    reverse: int = 16
    augment: int = 12
    truncate: int = 14
    repeat: int = 9

    def with_only(self, operators: Collection[str]) -> "Prices":
        return self._replace(**{name: IMPOSSIBLE for name in OPERATORS if name not in operators})


def price_of(event: LineEvent) -> int:
    """A chord has an ``&`` between each two notes."""
    return WORD * max(1, 2 * len(event.pitches) - 1)
