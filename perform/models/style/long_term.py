"""What followed each context in a corpus, in one table for all the experts."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from perform.models.sequence import Ints
from perform.models.style.blending import Followers, Opinions, blended

_SYMBOL_BITS = 6
_SYMBOL = (1 << _SYMBOL_BITS) - 1
_DISCOUNT, _ESCAPE = 0.6, 0.3


def sightings(contexts: Ints, symbols: Ints) -> Ints:
    """Each distinct context with a symbol that followed it, packed into one number."""
    ordered: Ints = np.sort(_stems(contexts) | symbols[:, None], axis=None)
    return ordered[_run_starts(ordered)]


class LongTermMemory:
    """Counts a sighting once for each passage that has it: a tune's own repeats are no style."""

    def __init__(self, passages: Iterable[Ints]) -> None:
        """Each passage is given as its `sightings`."""
        every = np.concatenate([np.zeros(0, np.int64), *passages])
        every.sort()
        starts = _run_starts(every)
        self._sightings = every[starts]
        self._counts = np.diff(starts, append=len(every)).astype(np.float32)
        # Contexts are spread evenly, so their top bits say where in the table to look.
        bits = len(starts).bit_length()
        self._shift = 63 - bits
        self._shelves = np.zeros((1 << bits) + 1, np.int32)
        np.cumsum(
            np.bincount(self._sightings >> self._shift, minlength=1 << bits), out=self._shelves[1:]
        )

    @contextmanager
    def without(self, passages: Iterable[Ints]) -> Iterator[None]:
        """For a while, forget some of the passages that were learned."""
        entries = self._sightings.searchsorted(np.concatenate([*passages]))
        np.subtract.at(self._counts, entries, np.float32(1))
        try:
            yield
        finally:
            np.add.at(self._counts, entries, np.float32(1))

    def opinions(self, contexts: Ints, origins: Ints, pitches: Ints) -> Opinions:
        """With absolute discounting, so a context with many ways on leans more on shorter ones."""
        places, symbols, counts = self._following(_stems(contexts).ravel())
        kinds = np.bincount(places, minlength=contexts.size).reshape(contexts.shape)
        followers = Followers(places, symbols, counts - _DISCOUNT)
        return blended(followers, _DISCOUNT * kinds + _ESCAPE, origins, pitches)

    def _following(self, stems: Ints) -> Followers:
        shelves = stems >> self._shift
        firsts = self._shelves.take(shelves)
        sizes = self._shelves.take(shelves + 1) - firsts
        asked = np.arange(len(stems)).repeat(sizes)
        entries = np.arange(len(asked)) + (firsts - sizes.cumsum() + sizes).take(asked)
        symbols, counts = (
            self._sightings.take(entries) ^ stems.take(asked),
            self._counts.take(entries),
        )
        found = np.flatnonzero((symbols <= _SYMBOL) & (counts > 0))
        return Followers(asked.take(found), symbols.take(found), counts.take(found).astype(float))


def _stems(contexts: Ints) -> Ints:
    """Never negative, and with room for a symbol."""
    return contexts & (2**63 - 1 - _SYMBOL)


def _run_starts(ordered: Ints) -> Ints:
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return np.flatnonzero(starts)
