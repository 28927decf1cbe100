"""The costs that the search minimizes: description length, in tenths of a written word.

The odd tenths settle near things in favour of what is easier to read. To the same end, a use of a
motif costs one more for each end that is off the barline, and two if it is off the beat.
"""

from typing import NamedTuple

from perform.models.induction.exact.lines import LineEvent

WORD = 10
IMPOSSIBLE = 10**9


class WordCosts(NamedTuple):
    """The cost of a rule's name and arrow, a use, a use inside a motif, and each operator.

    Nesting has a cost so that a motif shows its own notes, unless much is saved by another's.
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


def cost_of(event: LineEvent) -> int:
    """Return the cost of writing an event out. A chord has an ``&`` between each two notes."""
    return WORD * max(1, 2 * len(event.pitches) - 1)
