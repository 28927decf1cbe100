"""Finds runs of items that seem to recur, and estimates what a rule for each would save."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from perform.models.induction.exact.costs import IMPOSSIBLE, WORD, WordCosts
from perform.models.induction.exact.index import WIDTH
from perform.models.induction.exact.motifs import Matcher
from perform.models.induction.exact.segments import Body
from perform.models.induction.text import degree_of
from perform.models.numeric import Ints

Hashes: TypeAlias = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15
# How many items a run may have. A repeat between two of these is completed in a later round.
_RUNS = (*range(1, 17), 18, 20, 24, 28, 32, 40, 48, 64, 96, 128, 256, 512)


class PassageHasher:
    """A hasher of passages in three views: semitones, degrees, and degrees without accidentals.

    Passages that look alike get equal hashes, and a false match only wastes a trial. They are
    polynomial hashes of the index's cells, so any passage's comes from two running sums.
    """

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


class Candidate(NamedTuple):
    """A run that seems to recur: its estimated saving, and each occurrence's body and places."""

    saving: float
    bodies: Ints
    starts: Ints
    stops: Ints


class CandidateFinder:
    """A finder of candidates for new motifs, which groups runs of items by their hashes."""

    def __init__(self, matcher: Matcher) -> None:
        self._costs, self._hasher = matcher.costs, PassageHasher(matcher)
        index = matcher.index
        self._first_notes = np.array([*map(index.first_note, range(len(index.events) - 1))])
        self._pitches = np.array(index.pitches)[index.first_cells[:-1]]

    def candidates(self, bodies: Sequence[Body]) -> Iterator[Candidate]:
        """Yield the candidates that may save something, the most promising first."""
        runs = self._runs(bodies)
        hashes = self._hasher.hashes(runs[1], self._first_notes[runs[1]], runs[2])
        # The runs are in order already, and a stable sort keeps them so within each group.
        order = np.argsort(hashes, kind="stable")
        opens = np.diff(hashes[order], prepend=np.uint64(1)) != 0
        is_repeated = ~(opens & np.append(opens[1:], True))
        owners, starts, stops, costs = runs[:, order[is_repeated] % max(1, runs.shape[1])]
        opens = opens[is_repeated]
        firsts, groups = np.flatnonzero(opens), np.cumsum(opens) - 1

        follows = ~opens & (owners == np.roll(owners, 1))
        clear = np.where(follows, (starts - np.roll(starts, 1)) / (stops - starts), 1).clip(0, 1)
        pitches = self._pitches[self._first_notes[starts]]
        moved = pitches != pitches[firsts][groups]
        saved = clear * np.maximum(0, costs - self._costs.use - WORD * moved)
        savings = np.bincount(groups, saved) - np.bincount(groups, costs) / np.bincount(groups)
        savings = savings - self._costs.rule
        lasts = np.append(firsts[1:], len(groups))
        for group in np.argsort(-savings, kind="stable")[: np.count_nonzero(savings > 0)]:
            members = slice(firsts[group], lasts[group])
            yield Candidate(savings[group], owners[members], starts[members], stops[members])

    def _runs(self, bodies: Sequence[Body]) -> Ints:
        """Rows for the body, start, stop and cost of each run that could be a motif."""
        rows = []
        for number, shares in enumerate(rule_shares(bodies, self._costs)):
            for (start, stop, cost, match), share in zip(bodies[number].items, shares, strict=True):
                can_stand_alone = stop - start > match.size if match else cost > WORD
                rows.append((number, start, stop, cost + share, can_stand_alone))
        owners, starts, stops, costs, alone = np.array(rows).T
        lasts = np.arange(len(owners))[:, None] + np.array(_RUNS) - 1
        fits = np.append(owners, -1)[np.minimum(lasts, len(owners))] == owners[:, None]
        fits[:, 0] &= alone.astype(bool)
        first, last = np.nonzero(fits)[0], lasts[fits]
        totals = np.cumsum(np.append(0, costs))
        return np.stack(
            [owners[first], starts[first], stops[last], totals[last + 1] - totals[first]]
        )


def rule_shares(bodies: Sequence[Body], costs: WordCosts) -> list[list[int]]:
    """Return each item's share of the saving if a new motif takes in all uses of an old one."""
    uses = Counter(item.match.motif for body in bodies for item in body.items if item.match)
    whole = costs.use + costs.rule
    return [
        [whole // uses[item.match.motif] if item.match else 0 for item in body.items]
        for body in bodies
    ]
