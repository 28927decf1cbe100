"""Pairs of a winner and a loser, as the learners see them: which constraints favour which."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from perform.models.numeric import Flags, Ints

ViolationRows: TypeAlias = Sequence[Sequence[float]]
"""For each candidate, its violations of each constraint."""

_LOSERS_BITS = 31  # and so the most constraints that there can be
_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Pairs:
    """The informative pairs, by kind: those that each constraint judges alike are of one kind.

    Millions of pairs come to some thousands of kinds. The arrays have a row for each.
    """

    kinds: Ints
    counts: Ints
    for_winner: Flags
    """Which constraints the winner violates less."""
    for_loser: Flags
    total: int
    """With those that no constraint tells apart."""

    @staticmethod
    def of(contests: Iterable[tuple[ViolationRows, ViolationRows]], constraints: int) -> "Pairs":
        """Count the pairs of every winner with every loser, in each contest."""
        tally: Counter[int] = Counter()
        for winners, losers in contests:
            for _, block in kinds_of(winners, losers):
                found, times = np.unique(block, return_counts=True)
                tally.update(dict(zip(found.tolist(), times.tolist(), strict=True)))
        total = tally.total()
        del tally[0]
        kinds, counts = np.array(sorted(tally.items()), np.int64).reshape(-1, 2).T

        def flags(first: int) -> Flags:
            return np.stack([kinds >> first + bit & 1 == 1 for bit in range(constraints)], axis=1)

        return Pairs(kinds, counts, flags(0), flags(_LOSERS_BITS), total)

    @property
    def informative(self) -> int:
        """The number of pairs that some constraint tells apart."""
        return int(self.counts.sum())

    def votes(self, among: Flags | slice = slice(None)) -> tuple[Ints, Ints]:
        """Count the pairs in which each constraint favours the winner, and the loser."""
        counts = self.counts[among]
        return counts @ self.for_winner[among], counts @ self.for_loser[among]

    def won(self, values: Sequence[float]) -> int:
        """Count the pairs in which a constraint for the winner ranks above all for the loser."""
        winners, losers = np.where([self.for_winner, self.for_loser], values, -np.inf).max(axis=2)
        return int(self.counts[winners > losers].sum())


def kinds_of(winners: ViolationRows, losers: ViolationRows) -> Iterator[tuple[int, Ints]]:
    """Yield each pair's kind, a few winners at a time: the first one's index, and a row for each.

    A kind has a bit for each constraint that favours the winner, and a higher one for the loser.
    """
    winning, losing = np.array(winners, float), np.array(losers, float).T.copy()
    stride = max(1, _AT_ONCE // len(losers))
    for first in range(0, len(winners), stride):
        some = winning[first : first + stride]
        block = np.zeros((len(some), len(losers)), np.int64)
        for bit, (ours, theirs) in enumerate(zip(some.T[:, :, None], losing, strict=True)):
            block += (ours < theirs) * (1 << bit)
            block += (ours > theirs) * (1 << bit + _LOSERS_BITS)
        yield first, block
