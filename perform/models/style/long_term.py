"""What followed each context in a corpus, in one table for all the experts."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from perform.models.descent import Singles
from perform.models.sequence import Ints
from perform.models.style.blending import Followers, Opinions, blended

_SYMBOL_BITS = 6
_SYMBOL = (1 << _SYMBOL_BITS) - 1
_DISCOUNT, _ESCAPE = 0.6, 0.3
_AT_ONCE, _MOST_SHELF_BITS = 1 << 18, 24


def sightings(contexts: Ints, symbols: Ints) -> Ints:
    """Each distinct context with a symbol that followed it, packed into one number."""
    ordered: Ints = np.sort(_stems(contexts) | symbols[:, None], axis=None)
    return ordered[_run_starts(ordered)]


class LongTermMemory:
    """Counts a sighting once for each passage that has it: a tune's own repeats are no style."""

    def __init__(self, passages: Iterable[Ints], most: int) -> None:
        """Each passage is given as its `sightings`, and there are at `most` so many in all."""
        self._sightings, self._counts = _tallied(_sorted_together(passages, most))
        # Contexts are spread evenly, so their top bits say where in the table to look.
        bits = min(len(self._sightings).bit_length(), _MOST_SHELF_BITS)
        self._shift = 63 - bits
        self._shelves = np.zeros((1 << bits) + 1, np.int32)
        for start in range(0, len(self._sightings), _AT_ONCE):
            shelves = self._sightings[start : start + _AT_ONCE] >> self._shift
            self._shelves[shelves[0] + 1 : shelves[-1] + 2] += np.bincount(shelves - shelves[0])
        self._shelves.cumsum(dtype=np.int32, out=self._shelves)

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


def _sorted_together(passages: Iterable[Ints], most: int) -> Ints:
    every, size = np.empty(most, np.int64), 0
    for passage in passages:
        every[size : size + len(passage)] = passage
        size += len(passage)
    every[:size].sort()
    return every[:size]


def _tallied(ordered: Ints) -> tuple[Ints, Singles]:
    """Each number once, and its count. Unlike `np.unique` it works in place: the table is huge."""
    counts, read, kept = np.empty(len(ordered), np.float32), 0, 0
    while read < len(ordered):
        rest = ordered[read:]
        some = rest[: rest.searchsorted(rest[:_AT_ONCE][-1], "right")]
        starts = _run_starts(some)
        room = slice(kept, kept + len(starts))
        ordered[room], counts[room] = some[starts], np.diff(starts, append=len(some))
        read, kept = read + len(some), room.stop
    return ordered[:kept], counts[:kept]


def _stems(contexts: Ints) -> Ints:
    """Never negative, and with room for a symbol."""
    return contexts & (2**63 - 1 - _SYMBOL)


def _run_starts(ordered: Ints) -> Ints:
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return np.flatnonzero(starts)
