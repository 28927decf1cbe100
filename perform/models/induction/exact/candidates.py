"""Finds runs of items that seem to recur, and estimates what a rule for each would save."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from perform.models.induction.exact.costs import WORD, WordCosts
from perform.models.induction.exact.fingerprints import PassageHasher
from perform.models.induction.exact.motifs import Matcher
from perform.models.induction.exact.segments import Body
from perform.models.numeric import Ints

# How many items a run may have. A repeat between two of these is completed in a later round.
_RUNS = (*range(1, 17), 18, 20, 24, 28, 32, 40, 48, 64, 96, 128, 256, 512)


class Candidate(NamedTuple):
    """A run that seems to recur: its estimated saving, and each occurrence's body and places."""

    saving: float
    bodies: Ints
    starts: Ints
    stops: Ints


class CandidateFinder:
    """A finder of candidates for new motifs, which groups runs of items by their fingerprints."""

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
