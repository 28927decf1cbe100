"""Counts what follows each context, for every place of some sequences at once.

Sequences lie end to end in one array of symbols, from 0 to `size` - 1, and `opens` marks the first
place of each. A context is a number, equal for equal contexts, and -1 where there is none.
"""

from collections.abc import Sequence

import numpy as np

from perform.models.numeric import Flags, Floats, Ints


def number_contexts(symbols: Ints, opens: Flags, order: int) -> list[Ints]:
    """Return, for each order from 0 to `order`, a number for the context that ends at each place.

    Equal contexts get equal numbers. `opens` marks the first place of each sequence, and a
    context that would reach back past one gets -1.
    """
    alphabet, letters = np.unique(symbols, return_inverse=True)
    contexts = [np.zeros(len(symbols), np.int64), letters]
    while len(contexts) <= order:
        before = np.where(opens, -1, np.roll(contexts[-1], 1))
        _, numbers = np.unique(before * len(alphabet) + letters, return_inverse=True)
        contexts.append(np.where(before < 0, -1, numbers))
    return contexts[: order + 1]


def openings(lengths: Sequence[int]) -> Flags:
    """Mark the first place of each sequence, when sequences of these lengths lie end to end."""
    return np.diff(np.repeat(np.arange(len(lengths)), lengths), prepend=-1).astype(bool)


def split(rows: Floats, lengths: Sequence[int]) -> list[Floats]:
    """Split rows that lie end to end into one array for each sequence."""
    return np.split(rows, np.cumsum(lengths, dtype=np.int64))[:-1]


def contexts_before(symbols: Ints, opens: Flags, order: int) -> list[Ints]:
    """Return, for each order from 0 to `order`, the context that leads into each place."""
    empty, *ending = number_contexts(symbols, opens, order)
    return [empty, *(np.where(opens, -1, np.roll(each, 1)) for each in ending)]


def within(groups: Ints, contexts: Ints) -> Ints:
    """Renumber contexts so that they are equal only within one group, such as one melody."""
    return np.where(contexts < 0, -1, groups * (contexts.max(initial=0) + 1) + contexts)


def learned_counts(contexts: Ints, symbols: Ints, size: int, learned: int) -> Floats:
    """Count what followed each later place's context in the first `learned` places: a row each."""
    asked, rows = np.unique(contexts[learned:], return_inverse=True)
    useful = np.flatnonzero(np.isin(contexts[:learned], asked[asked >= 0]))
    cells = asked.searchsorted(contexts[useful]) * size + symbols[useful]
    return np.bincount(cells, minlength=len(asked) * size).reshape(-1, size)[rows].astype(float)


def running_counts(
    contexts: Ints, symbols: Ints, size: int, counted: Flags | None = None
) -> Floats:
    """Count what followed each place's context at earlier places that are `counted`: a row each."""
    marks = np.zeros((len(symbols), size))
    marks[np.arange(len(symbols)), symbols] = 1 if counted is None else counted
    return sums_before(contexts, marks)


def sums_before(contexts: Ints, values: Floats) -> Floats:
    """Return, for each place, the sum of `values` over the earlier places with its context."""
    order = np.argsort(contexts, kind="stable")
    ordered, sums = contexts[order], np.empty(values.shape)
    before = np.cumsum(values[order], axis=0) - values[order]
    sums[order] = before - before[ordered.searchsorted(ordered)]
    sums[contexts < 0] = 0
    return sums


def times_before(contexts: Ints, symbols: Ints) -> Floats:
    """Return, for each place, how often its own symbol has followed its context before."""
    return sums_before(within(symbols, contexts), np.ones(len(symbols)))
