"""The limits of the search. The longer the music, the more places each motif is compared with."""

from typing import NamedTuple

_LONG = 5_000  # events


class Effort(NamedTuple):
    """The limits on the number of rounds of a search, and on the work in each."""

    rounds: int
    least_gain: float
    """The share of the cost that a round must save for the search to go on."""
    saving_ratio: int
    """A round ends at savings this many times smaller than its best."""
    work: int
    """Or when the events and matches of the motifs that it has tried come to so many."""
    trust: float
    """How much of a guessed saving to believe, against one that has been worked out."""
    prunes_each_round: bool

    @staticmethod
    def for_events(events: int) -> "Effort":
        """Return the limits for a piece of so many events: thorough if it is short."""
        if events < _LONG:
            return Effort(30, 0, 3, 20 * _LONG, 1, prunes_each_round=True)
        return Effort(6, 0.01, 30, 2 * events, 0.75, prunes_each_round=False)
