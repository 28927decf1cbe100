"""Predicts pitches from counts of what followed each context.

Long-term counts are of a corpus, in one table for all the experts. Short-term counts are of the
melody so far.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from perform.models.numeric import Floats, Ints, Singles
from perform.models.style.experts_table import MODULI, SPAN
from perform.models.style.melody_arrays import PASSAGE

# Each expert's symbol for each distance in semitones: looking it up is quicker than dividing.
_SYMBOL_OF_DISTANCE = np.arange(-128, 128) % MODULI
_ZEROS = 256 * np.arange(len(MODULI))[:, None] + 128

_SYMBOL_BITS = 6
_SYMBOL = (1 << _SYMBOL_BITS) - 1
_DISCOUNT, _ESCAPE = 0.6, 0.3
_AT_ONCE, _MOST_BUCKET_BITS = 1 << 18, 24

_FADED = 0.75 ** np.arange(2 * PASSAGE)  # by how many times the context has come since


class Followers(NamedTuple):
    """The symbols that followed some contexts, and their weights, as parallel arrays.

    A place is a flat index by expert, order and note.
    """

    places: Ints
    symbols: Ints
    weights: Floats


class ExpertPredictions(NamedTuple):
    """The chance of each pitch, and the share that is mere guessing, by expert and note."""

    chances: Floats
    guessing: Floats


def blended(
    followers: Followers, escapes: Floats, origins: Ints, pitches: Ints
) -> ExpertPredictions:
    """Interpolate the orders' counts into chances, for as many experts as `escapes` covers.

    `escapes` weighs each order's trust in the one below.
    """
    places, symbols, weights = followers
    experts, orders, notes = escapes.shape
    totals = np.bincount(places, weights, escapes.size).reshape(escapes.shape)
    left = (escapes / (totals + escapes))[:, ::-1].cumprod(axis=1)[:, ::-1]
    rows = np.arange(experts * notes).reshape(experts, notes) * SPAN
    cells = rows.repeat(orders, axis=0).take(places) + symbols
    known = np.bincount(cells, (left / escapes).take(places) * weights, rows.size * SPAN)
    wanted = _SYMBOL_OF_DISTANCE.take(pitches + (_ZEROS[:experts] - origins)[..., None])
    guessing = left[:, 0]
    chances = known.take(wanted + rows[..., None]) + (guessing / MODULI[:experts])[..., None]
    return ExpertPredictions(chances, guessing)


def observations(contexts: Ints, symbols: Ints) -> Ints:
    """Return each distinct context with a symbol that followed it, packed into one number."""
    ordered: Ints = np.sort(_context_keys(contexts) | symbols[:, None], axis=None)
    return ordered[_run_starts(ordered)]


class LongTermMemory:
    """A sorted table of how many passages of a corpus have each context and next symbol.

    A passage counts only once, since a tune's own repeats say nothing of its style.
    """

    def __init__(self, passages: Iterable[Ints], most: int) -> None:
        """Count passages, each given as its `observations`: at `most` so many in all."""
        self._observations, self._counts = _tallied(_sorted_together(passages, most))
        # Contexts are spread evenly, so their top bits say where in the table to look.
        bits = min(len(self._observations).bit_length(), _MOST_BUCKET_BITS)
        self._shift = 63 - bits
        self._buckets = np.zeros((1 << bits) + 1, np.int32)
        for start in range(0, len(self._observations), _AT_ONCE):
            buckets = self._observations[start : start + _AT_ONCE] >> self._shift
            self._buckets[buckets[0] + 1 : buckets[-1] + 2] += np.bincount(buckets - buckets[0])
        self._buckets.cumsum(dtype=np.int32, out=self._buckets)

    @contextmanager
    def without(self, passages: Iterable[Ints]) -> Iterator[None]:
        """Leave some learned passages out of the counts, for the length of a `with` block."""
        entries = self._observations.searchsorted(np.concatenate([*passages]))
        np.subtract.at(self._counts, entries, np.float32(1))
        try:
            yield
        finally:
            np.add.at(self._counts, entries, np.float32(1))

    def predictions(self, contexts: Ints, origins: Ints, pitches: Ints) -> ExpertPredictions:
        """Return each expert's chances for `pitches`, from the corpus.

        Discounting is absolute, so a context with many ways on leans more on shorter ones.
        """
        places, symbols, counts = self._following(_context_keys(contexts).ravel())
        kinds = np.bincount(places, minlength=contexts.size).reshape(contexts.shape)
        followers = Followers(places, symbols, counts - _DISCOUNT)
        return blended(followers, _DISCOUNT * kinds + _ESCAPE, origins, pitches)

    def _following(self, keys: Ints) -> Followers:
        buckets = keys >> self._shift
        firsts = self._buckets.take(buckets)
        sizes = self._buckets.take(buckets + 1) - firsts
        asked = np.arange(len(keys)).repeat(sizes)
        entries = np.arange(len(asked)) + (firsts - sizes.cumsum() + sizes).take(asked)
        symbols = self._observations.take(entries) ^ keys.take(asked)
        counts = self._counts.take(entries)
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
    """Return each number once, and its count. Unlike `np.unique` it works in place, for memory."""
    counts, read, kept = np.empty(len(ordered), np.float32), 0, 0
    while read < len(ordered):
        rest = ordered[read:]
        some = rest[: rest.searchsorted(rest[:_AT_ONCE][-1], "right")]
        starts = _run_starts(some)
        room = slice(kept, kept + len(starts))
        ordered[room], counts[room] = some[starts], np.diff(starts, append=len(some))
        read, kept = read + len(some), room.stop
    return ordered[:kept], counts[:kept]


def _context_keys(contexts: Ints) -> Ints:
    """Clear each hash's sign, and its low bits to make room for a symbol."""
    return contexts & (2**63 - 1 - _SYMBOL)


def _run_starts(ordered: Ints) -> Ints:
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return np.flatnonzero(starts)


def short_term_predictions(
    contexts: Ints, origins: Ints, heard: Ints, start: int, pitches: Ints
) -> ExpertPredictions:
    """Return the chances for `pitches` at each note from `start` on, from the melody so far.

    The first three arguments cover the notes before `start` too.
    """
    experts, orders, notes = contexts.shape
    asked = notes - start
    is_earlier = np.arange(start, notes)[:, None] > np.arange(notes)
    is_alike = (contexts[:, :, start:, None] == contexts[:, :, None]) & is_earlier
    places, earlier = np.divmod(np.flatnonzero(is_alike), notes)
    later_ones = np.bincount(places).cumsum().take(places) - np.arange(len(places)) - 1
    symbols = ((heard - origins) % MODULI[:experts])[places // (orders * asked), earlier]
    followers = Followers(places, symbols, _FADED.take(later_ones))
    return blended(followers, np.ones((experts, orders, asked)), origins[:, start:], pitches)
