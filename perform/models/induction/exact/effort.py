"""How hard to search. The longer the music, the more likenesses each note has to look into."""

from typing import NamedTuple

_LONG = 5_000  # events


class Effort(NamedTuple):
    rounds: int
    least_gain: float
    """The share of the price that a round must save for the search to go on."""
    fall: int
    """A round ends at savings this many times smaller than its best."""
    work: int
    """Or when the events and matches of the motifs that it has tried come to so many."""
    trust: float
    """How much of a guessed saving to believe, against one that has been worked out."""
    tidies_each_round: bool

    @staticmethod
    def for_(events: int) -> "Effort":
        if events < _LONG:
            return Effort(30, 0, 3, 20 * _LONG, 1, tidies_each_round=True)
        return Effort(6, 0.01, 30, 2 * events, 0.75, tidies_each_round=False)
