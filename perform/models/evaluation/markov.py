"""A Markov chain for each class of melodies, over any view of them, all counted in one pass."""

from collections.abc import Sequence

import numpy as np

from perform.models.sequence import Floats, Ints
from perform.models.style.counts import contexts_before, learned_counts, openings, within

_DOUBT = 2  # times Witten and Bell's weight for the shorter context


def chain_bits(classes: Sequence[Sequence[Ints]], asked: Sequence[Ints], order: int) -> Floats:
    """A row for each sequence that is `asked`: its bits under each class's interpolated chain."""
    known = [sequence for members in classes for sequence in members]
    kinds, symbols = np.unique(np.concatenate([*known, *asked]), return_inverse=True)
    owner = np.repeat(np.arange(len(classes)), [sum(map(len, members)) for members in classes])
    learned = len(owner)
    opens = openings([len(sequence) for sequence in (*known, *asked)])
    chances = np.full((1, 1), 1 / len(kinds))
    for contexts in contexts_before(symbols, opens, order):
        grams = within(symbols, contexts)
        is_first = np.arange(len(symbols)) >= learned
        is_first[np.unique(within(owner, grams[:learned]), return_index=True)[1]] = True
        # Counting classes in place of symbols gives a column for each class.
        own, total, ways_on = (
            learned_counts(numbers, owner, len(classes), learned)
            for numbers in (grams, contexts, np.where(is_first, contexts, -1))
        )
        room = _DOUBT * np.maximum(ways_on, 1)
        chances = (own + room * chances) / (total + room)
    return np.add.reduceat(-np.log2(chances), np.flatnonzero(opens[learned:]))
