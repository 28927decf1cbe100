"""A Markov chain for each class of melodies, over any view of them, all counted in one pass."""

from collections.abc import Sequence

import numpy as np

from perform.models.counts import contexts_before, learned_counts, openings, within
from perform.models.numeric import Flags, Floats, Ints

_BACKOFF = 2  # times Witten and Bell's weight for the shorter context


def chain_bits(
    classes: Sequence[Sequence[Ints]], asked: Sequence[Ints], order: int, repeats: bool = True
) -> Floats:
    """Return the bits of each `asked` sequence (rows) under each class's chain (columns).

    The chains interpolate all orders up to `order`. Without `repeats`, an n-gram counts once in a
    sequence, since a refrain is no new evidence.
    """
    known = [sequence for members in classes for sequence in members]
    kinds, symbols = np.unique(np.concatenate([*known, *asked]), return_inverse=True)
    owner = np.repeat(np.arange(len(classes)), [sum(map(len, members)) for members in classes])
    opens = openings([len(sequence) for sequence in (*known, *asked)])
    learned, sequence_of = len(owner), np.cumsum(opens, dtype=np.int64)
    is_asked = np.arange(len(symbols)) >= learned
    chances, counted = np.full((1, 1), 1 / len(kinds)), np.ones(len(symbols), bool)
    for contexts in contexts_before(symbols, opens, order):
        grams = within(symbols, contexts)
        if not repeats:
            counted = _firsts(within(sequence_of, grams)) | (grams < 0)
        new_to_class = np.append(_firsts(within(owner, grams[:learned])), is_asked[learned:])
        # Counting classes in place of symbols gives a column for each class.
        own, total, followers = (
            learned_counts(np.where(kept | is_asked, numbers, -1), owner, len(classes), learned)
            for numbers, kept in ((grams, counted), (contexts, counted), (contexts, new_to_class))
        )
        backoff = _BACKOFF * np.maximum(followers, 1)
        chances = (own + backoff * chances) / (total + backoff)
    bits = -np.log2(chances) * counted[learned:, None]
    return np.add.reduceat(bits, np.flatnonzero(opens[learned:]))


def _firsts(numbers: Ints) -> Flags:
    """Mark the first occurrence of each number."""
    marks = np.zeros(len(numbers), bool)
    marks[np.unique(numbers, return_index=True)[1]] = True
    return marks
