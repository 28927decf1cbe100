"""Runs of items that seem to recur, with a guess at what a rule for each would save."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from perform.models.induction.exact.fingerprints import Printer
from perform.models.induction.exact.motifs import Matcher
from perform.models.induction.exact.prices import WORD, Prices
from perform.models.induction.exact.segmenting import Body
from perform.models.numeric import Ints

# How many items a run may have. A repeat between two of these is completed in a later round.
_RUNS = (*range(1, 17), 18, 20, 24, 28, 32, 40, 48, 64, 96, 128, 256, 512)


class Candidate(NamedTuple):
    """Each time that it comes: the number of its body, and its first and last places."""

    saving: float
    bodies: Ints
    starts: Ints
    stops: Ints


class Scout:
    def __init__(self, matcher: Matcher) -> None:
        self._prices, self._printer = matcher.prices, Printer(matcher)
        fabric = matcher.fabric
        self._first_notes = np.array([*map(fabric.first_note, range(len(fabric.events) - 1))])
        self._pitches = np.array(fabric.pitches)[fabric.first_cells[:-1]]

    def candidates(self, bodies: Sequence[Body]) -> Iterator[Candidate]:
        """The most promising first."""
        runs = self._runs(bodies)
        prints = self._printer.prints(runs[1], self._first_notes[runs[1]], runs[2])
        # The runs are in order already, and a stable sort keeps them so within each group.
        order = np.argsort(prints, kind="stable")
        opens = np.diff(prints[order], prepend=np.uint64(1)) != 0
        has_company = ~(opens & np.append(opens[1:], True))
        owners, starts, stops, prices = runs[:, order[has_company] % max(1, runs.shape[1])]
        opens = opens[has_company]
        firsts, groups = np.flatnonzero(opens), np.cumsum(opens) - 1

        follows = ~opens & (owners == np.roll(owners, 1))
        clear = np.where(follows, (starts - np.roll(starts, 1)) / (stops - starts), 1).clip(0, 1)
        pitches = self._pitches[self._first_notes[starts]]
        moved = pitches != pitches[firsts][groups]
        saved = clear * np.maximum(0, prices - self._prices.use - WORD * moved)
        savings = np.bincount(groups, saved) - np.bincount(groups, prices) / np.bincount(groups)
        savings = savings - self._prices.rule
        lasts = np.append(firsts[1:], len(groups))
        for group in np.argsort(-savings, kind="stable")[: np.count_nonzero(savings > 0)]:
            members = slice(firsts[group], lasts[group])
            yield Candidate(savings[group], owners[members], starts[members], stops[members])

    def _runs(self, bodies: Sequence[Body]) -> Ints:
        """Rows for the body, start, stop and price of each run that could be a motif."""
        rows = []
        for number, shares in enumerate(rule_shares(bodies, self._prices)):
            for (start, stop, price, match), share in zip(
                bodies[number].items, shares, strict=True
            ):
                can_stand_alone = stop - start > match.size if match else price > WORD
                rows.append((number, start, stop, price + share, can_stand_alone))
        owners, starts, stops, prices, alone = np.array(rows).T
        lasts = np.arange(len(owners))[:, None] + np.array(_RUNS) - 1
        fits = np.append(owners, -1)[np.minimum(lasts, len(owners))] == owners[:, None]
        fits[:, 0] &= alone.astype(bool)
        first, last = np.nonzero(fits)[0], lasts[fits]
        totals = np.cumsum(np.append(0, prices))
        return np.stack(
            [owners[first], starts[first], stops[last], totals[last + 1] - totals[first]]
        )


def rule_shares(bodies: Sequence[Body], prices: Prices) -> list[list[int]]:
    """Each item's share of what is saved if one new motif takes in all the uses of an old one."""
    uses = Counter(item.match.motif for body in bodies for item in body.items if item.match)
    whole = prices.use + prices.rule
    return [
        [whole // uses[item.match.motif] if item.match else 0 for item in body.items]
        for body in bodies
    ]
