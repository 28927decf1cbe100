"""Hashes that are equal for passages that look alike. A false match only wastes a trial.

They are polynomial hashes of the index's cells, so any passage's comes from two running sums.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from perform.models.induction.exact.costs import IMPOSSIBLE
from perform.models.induction.exact.index import WIDTH
from perform.models.induction.exact.motifs import Matcher
from perform.models.induction.text import degree_of
from perform.models.numeric import Ints

Hashes: TypeAlias = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15


class PassageHasher:
    """A hasher of passages in three views: semitones, degrees, and degrees without accidentals."""

    def __init__(self, matcher: Matcher) -> None:
        index = self._index = matcher.index
        self._cells = np.array(index.first_cells)
        self._lengths = np.array([event.length for event in index.events], float)
        self._powers, self._inverses = (
            np.cumprod(np.full(WIDTH * len(index.pitches), base, np.uint64))
            for base in (_BASE, pow(_BASE, -1, 2**64))
        )
        degrees = np.array([degree_of(pitch, matcher.key) for pitch in range(128)])
        semitones = np.column_stack([np.arange(128), np.zeros(128, np.int64)])
        turns = (1, -1) if matcher.costs.invert < IMPOSSIBLE else (1,)
        ways = (1, -1) if matcher.costs.reverse < IMPOSSIBLE else (1,)
        self._views = [
            [(way, self._sums(turn * view, turn, way)) for turn in its_turns for way in ways]
            for view, its_turns in ((semitones, (1,)), (degrees, turns), (degrees * (1, 0), turns))
        ]

    def hashes(self, starts: Ints, first_notes: Ints, stops: Ints) -> Hashes:
        """Return each passage's hash, view by view. Inverting or reversing does not change it."""
        firsts, lasts, size = self._cells[first_notes], self._cells[stops], self._cells[-1]
        rests = self._lengths[starts] / self._lengths[first_notes] * (starts < first_notes)
        hashes = np.full((len(self._views), len(starts)), np.iinfo(np.uint64).max, np.uint64)
        for number, view in enumerate(self._views):
            for way, sums in view:
                first, last = (firsts, lasts) if way > 0 else (size - lasts, size - firsts)
                own = sums[WIDTH * (last - 1) + 1] - sums[WIDTH * first]
                hashes[number] = np.minimum(hashes[number], own * self._inverses[WIDTH * first])
            hashes[number] += rests.round(9).view(np.uint64) + np.uint64(number)
        return hashes.ravel()

    def _sums(self, view: Ints, turn: int, way: int) -> Hashes:
        """Return the running sums of the hash. `view` gives each pitch a height and accidental."""
        index = self._index
        places = range(len(index.events))[::way]
        heights, accidentals = view[index.pitches_of(places, from_the_top=turn < 0)].T
        sounds = np.repeat([bool(event.pitches) for event in index.events], np.diff(self._cells))
        cells = np.column_stack([index.frame_of(places), np.diff(heights, append=0)])
        cells[:, 0] += (accidentals * sounds[::way]) << 32
        return np.cumsum(np.append(np.uint64(0), cells.ravel().astype(np.uint64) * self._powers))
