"""Runs of items that seem to recur, with a guess at what a rule for each would save.

Runs are compared by fingerprint, all at once. A false likeness only wastes a trial.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from perform.models.induction.exact.fabric import WIDTH
from perform.models.induction.exact.motifs import Matcher
from perform.models.induction.exact.parsing import Body
from perform.models.induction.exact.prices import IMPOSSIBLE, WORD
from perform.models.induction.spelling import degree_of
from perform.models.sequence import Ints

Prints: TypeAlias = NDArray[np.uint64]

# How many items a run may have. A repeat between two of these is completed in a later round.
_RUNS = (*range(1, 17), 18, 20, 24, 28, 32, 40, 48, 64, 96, 128, 256, 512)
_BASE = 0x9E3779B97F4A7C15


class Candidate(NamedTuple):
    """Each time that it comes: the number of its body, and its first and last places."""

    saving: float
    bodies: Ints
    starts: Ints
    stops: Ints


class Scout:
    def __init__(self, matcher: Matcher) -> None:
        fabric, self._prices = matcher.fabric, matcher.prices
        self._cells = np.array(fabric.first_cells)
        self._sounds = np.array([bool(event.pitches) for event in fabric.events])
        self._pitches = np.array(fabric.pitches)[self._cells[:-1]]
        count = WIDTH * len(fabric.pitches)
        self._powers, self._inverses = (
            np.cumprod(np.full(count, base, np.uint64)) for base in (_BASE, pow(_BASE, -1, 2**64))
        )
        steps, accidentals = np.array([degree_of(pitch, matcher.key) for pitch in range(128)]).T
        everything = range(len(fabric.events))

        def sums(heights: Ints, signs: Ints, inverted: bool, places: range) -> Prints:
            pitches, turn = fabric.pitches_of(places, inverted), -1 if inverted else 1
            cells = np.column_stack([fabric.frame_of(places), turn * heights[pitches]])
            cells[:-1, 2] = np.diff(cells[:, 2])
            cells[:, 0] += turn * signs[pitches] * self._sounding(places) << 32
            return np.cumsum(
                np.append(np.uint64(0), cells.ravel().astype(np.uint64) * self._powers)
            )

        none, semitones = np.zeros(128, np.int64), np.arange(128)
        turns = (False, True) if self._prices.invert < IMPOSSIBLE else (False,)
        ways = [everything, everything[::-1]] if self._prices.reverse < IMPOSSIBLE else [everything]
        self._views = [
            [(way.step < 0, sums(heights, signs, turn, way)) for turn in its_turns for way in ways]
            for heights, signs, its_turns in (
                (semitones, none, (False,)),
                (steps, accidentals, turns),
                (steps, none, turns),
            )
        ]

    def _sounding(self, places: range) -> Ints:
        return np.repeat(self._sounds, np.diff(self._cells))[:: places.step].astype(np.int64)

    def candidates(self, bodies: Sequence[Body]) -> Iterator[Candidate]:
        """The most promising first."""
        owners, starts, stops, prices = self._runs(bodies)
        prints = np.concatenate(
            [self._prints(view, starts, stops) + salt for salt, view in enumerate(self._views)]
        )
        # The runs are in order already, and a stable sort keeps them so within each group.
        order = np.argsort(prints, kind="stable")
        opens = np.diff(prints[order], prepend=np.uint64(1)) != 0
        has_company = ~(opens & np.append(opens[1:], True))
        order, opens = order[has_company] % max(1, len(starts)), opens[has_company]
        owners, starts, stops, prices = owners[order], starts[order], stops[order], prices[order]
        firsts, groups = np.flatnonzero(opens), np.cumsum(opens) - 1

        follows = ~opens & (owners == np.roll(owners, 1))
        clear = np.where(
            follows, np.minimum(1, (starts - np.roll(starts, 1)) / (stops - starts)), 1
        )
        moved = self._pitches[starts] != self._pitches[starts[firsts]][groups]
        saved = clear * np.maximum(0, prices - self._prices.use - WORD * moved)
        savings = np.bincount(groups, saved) - np.bincount(groups, prices) / np.bincount(groups)
        savings -= self._prices.rule
        lasts = np.append(firsts[1:], len(order))
        for group in np.argsort(-savings, kind="stable")[: np.count_nonzero(savings > 0)]:
            members = slice(firsts[group], lasts[group])
            yield Candidate(savings[group], owners[members], starts[members], stops[members])

    def _runs(self, bodies: Sequence[Body]) -> tuple[Ints, Ints, Ints, Ints]:
        """The body, start, stop and price of each run that could be a motif."""
        shares = rule_shares(bodies, self._prices.use + self._prices.rule)
        owners, starts, stops, prices, is_whole_motif = np.array(
            [
                (
                    number,
                    start,
                    stop,
                    price + share,
                    match is not None and stop - start == match.size,
                )
                for number, body in enumerate(bodies)
                for (start, stop, price, match), share in zip(
                    body.items, shares[number], strict=True
                )
            ]
        ).T
        lasts = np.arange(len(owners))[:, None] + np.array(_RUNS) - 1
        fits = np.append(owners, -1)[np.minimum(lasts, len(owners))] == owners[:, None]
        fits &= self._sounds[starts][:, None]
        fits[:, 0] &= ~is_whole_motif.astype(bool) & (prices > WORD)
        first, last = np.nonzero(fits)[0], lasts[fits]
        totals = np.cumsum(np.append(0, prices))
        return owners[first], starts[first], stops[last], totals[last + 1] - totals[first]

    def _prints(self, view: list[tuple[bool, Prints]], starts: Ints, stops: Ints) -> Prints:
        """The same for a passage whichever way up or round it is."""
        firsts, lasts, size = self._cells[starts], self._cells[stops], self._cells[-1]
        prints = np.full(len(starts), np.iinfo(np.uint64).max, np.uint64)
        for backwards, sums in view:
            first, last = (size - lasts, size - firsts) if backwards else (firsts, lasts)
            own = (sums[WIDTH * (last - 1) + 1] - sums[WIDTH * first]) * self._inverses[
                WIDTH * first
            ]
            prints = np.minimum(prints, own)
        return prints


def rule_shares(bodies: Sequence[Body], price: int) -> list[list[int]]:
    """For each item, its share of the `price` that is saved if its motif is used only once more."""
    uses = Counter(item.match.motif for body in bodies for item in body.items if item.match)
    return [
        [price // uses[item.match.motif] if item.match else 0 for item in body.items]
        for body in bodies
    ]
