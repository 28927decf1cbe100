"""Predicts the pitch at a join: the note that opens the second part of a span that is split.

Its weight is a product of factors, of the first and last notes of the first part and of the place
in the tree. One table for all of these at once would never be filled.
"""

from collections.abc import Sequence

import numpy as np

from perform.models.analysis.melody import Melody
from perform.models.numeric import Flags, Floats, Ints, normalized
from perform.models.pcfg.spans import Tree

_REACH = 13  # semitones; wider leaps are all alike
_OUTCOMES = 128
_CONTEXTS = 32
_SWEEPS, _PRIOR, _FLOOR = 4, 2.0, 1e-4
_MOST_NOTES = 50_000


class Joins:
    """A log-linear model of the pitch at each join, fitted to melodies and their trees."""

    def __init__(self, melodies: Sequence[tuple[Melody, Tree]], alphabet: Ints) -> None:
        self._alphabet = alphabet
        self._tables = np.zeros((7, _CONTEXTS * _OUTCOMES))
        every = 1 + sum(len(melody) for melody, _ in melodies) // _MOST_NOTES
        if pairs := melodies[::every]:
            cells = np.concatenate([self._cells(*pair) for pair in pairs], axis=1)
            pitches = np.concatenate([melody.pitches for melody, _ in pairs])
            self._fit(cells, pitches[:, None] == alphabet)

    def rows(self, melody: Melody, tree: Tree) -> Floats:
        """Return, for each note, the probability of each pitch if a split opens there."""
        cells = self._cells(melody, tree)
        scores = sum(table[each] for table, each in zip(self._tables, cells, strict=True))
        rows = normalized(np.exp(scores))
        return (1 - _FLOOR) * rows + _FLOOR / len(self._alphabet)

    def _fit(self, cells: Ints, observed: Flags) -> None:
        """Iterative scaling, one factor at a time, with a prior that keeps each near 1."""
        size = self._tables.shape[1]
        chances = normalized(np.ones(observed.shape))
        counts = [np.bincount(each[observed], minlength=size) for each in cells]
        for _ in range(_SWEEPS):
            for table, each, count in zip(self._tables, cells, counts, strict=True):
                expected = np.bincount(each.ravel(), chances.ravel(), size)
                step = (count + _PRIOR) / (expected + _PRIOR * np.exp(table))
                table += np.log(step)
                chances = normalized(chances * step[each])

    def _cells(self, melody: Melody, tree: Tree) -> Ints:
        """For each factor, note and pitch of the alphabet, a place in that factor's table."""
        pitches, count = np.array(melody.pitches), len(melody)
        heads, sizes = np.zeros(count, np.int64), np.zeros(count, np.int64)
        for first, middle, _, _ in tree.splits:
            heads[middle], sizes[middle] = first, min(4, (middle - first - 1).bit_length() + 1)
        last, head = np.roll(pitches, 1), pitches[heads]
        tonic, minor = melody.key.tonic.semitone, int(3 in melody.key.scale)
        degree = (self._alphabet - tonic) % 12
        leap, from_head = (
            np.clip(self._alphabet - each[:, None], -_REACH, _REACH) + _REACH + 1
            for each in (last, head)
        )
        # The first note follows nothing.
        leap[0] = from_head[0] = 0
        direction = np.clip((last - head) // 2, -3, 3) + 4
        factors = [
            (np.array(tree.accents) * 2 + minor, degree),
            (np.minimum(sizes, 3), leap),
            (np.zeros(count, np.int64), np.clip(self._alphabet, 0, _OUTCOMES - 1)),
            ((last - tonic) % 12 * 2 + minor, leap),
            (_endings(melody) * 2 + minor, degree),
            (sizes, from_head),
            (np.where(sizes > 1, direction + 8 * (sizes > 2), 0), leap),
        ]
        return np.array([context[:, None] * _OUTCOMES + outcome for context, outcome in factors])


def _endings(melody: Melody) -> Ints:
    """Marks the first note, the last two of each phrase, and the last two of all."""
    pauses = np.array(melody.fermatas, np.int64)
    marks: Ints = np.where(pauses, 1, 2 * np.roll(pauses, -1))
    marks[-2:] = 3
    marks[-1] = 4
    marks[0] = 5
    return marks
