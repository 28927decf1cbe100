"""Learns a taste from examples, and reports how well it fits them."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from perform.errors import PerformError
from perform.models.numeric import Ints
from perform.models.taste.candidates import Examples
from perform.models.taste.constraints import CONSTRAINTS, GENERAL, NAMES
from perform.models.taste.demotion import Demotion, demote
from perform.models.taste.gradual import CurvePoint, GradualLearner
from perform.models.taste.pairs import Pairs, kinds_of
from perform.models.taste.taste import NOISE, START, Taste
from perform.progress import Progress
from perform.wording import counted

MOST_LISTED = 1000
_BETWEEN_STRATA = 10


class Rank(NamedTuple):
    """A row of the ranking. The last two count the pairs where the constraint takes that side."""

    rank: int
    constraint: str
    value: float
    stratum: int | None
    tier: int | None
    for_winner: int
    for_loser: int


class Unresolved(NamedTuple):
    """A pair that demotion left undecided: its two names, and the constraints that favour each."""

    winner: str
    loser: str
    for_winner: list[str]
    for_loser: list[str]


class LearnedTaste(NamedTuple):
    """A learned taste, with the report of how it was learned and how well it fits."""

    taste: Taste
    ranking: list[Rank]
    examples: Examples
    gradual: GradualLearner | None
    """With none, the learner was Recursive Constraint Demotion."""
    seed: int | None
    curve: list[CurvePoint]
    pairs: int
    informative: int
    won: int
    """The informative pairs whose winner the ranking prefers, in the order of its table."""
    strata: list[list[str]]
    certain_strata: int
    unresolved: int
    """The pairs that could still be lost when demotion stuck."""
    unresolved_pairs: list[Unresolved]
    """The first of them."""
    warnings: list[str]

    @property
    def consistent(self) -> bool:
        """Whether some ranking picks the winner of every informative pair."""
        return not self.unresolved

    def summary(self) -> list[str]:
        """Return a few sentences: what was compared, by which learner, and with what success."""
        good, bad, reach = self.examples.good, self.examples.bad, self.examples.reach
        moved = f"one note moved by up to {counted(reach, 'semitone')}"
        if bad:
            compared = f"{counted(len(good), 'good tune')} against {len(bad):,} bad"
        elif len(good) > 1:
            compared = f"{len(good):,} tunes, each against its neighbours ({moved})"
        else:
            tune = f"{good[0].title} ({len(good[0].notes):,} notes in {good[0].key})"
            compared = f"{tune} against its neighbours ({moved})"
        learner = "Recursive Constraint Demotion"
        if self.gradual:
            learner = f"The Gradual Learning Algorithm, in {counted(self.gradual.steps, 'step')},"
        return [
            f"{compared}: {counted(self.pairs, 'pair')}, {self.informative:,} informative.",
            f"{learner} gives a ranking that picks the winner in {self.won:,} of them "
            f"({100 * self.won // self.informative}%).",
            self._verdict(),
        ]

    def _verdict(self) -> str:
        if self.consistent:
            return "The pairs are consistent: a ranking can satisfy them all."
        why = "" if self.examples.bad else " That is usual for a melody's neighbours."
        return (
            f"The pairs are inconsistent: no ranking satisfies them all, and demotion leaves "
            f"{self.unresolved:,} unresolved.{why} This ranking is a usable compromise."
        )


def learn(
    examples: Examples, gradual: GradualLearner | None, seed: int, progress: Progress | None = None
) -> LearnedTaste:
    """Learn a taste by `gradual`, or with none by demotion, which always tests for consistency."""
    rows = ((winners.rows, losers.rows) for winners, losers in examples.contests(progress))
    pairs = Pairs.of(rows, len(CONSTRAINTS))
    if not pairs.informative:
        raise PerformError(
            f"there are no informative pairs among the {pairs.total:,}: each winner violates the "
            "constraints just as its loser does. Give tunes that differ in more ways"
        )
    demotion = demote(pairs)
    curve = gradual.learn(pairs, seed, progress) if gradual else _demotion_curve(demotion, pairs)
    taste = _taste(curve[-1].values, gradual.margin if gradual else NOISE, pairs, examples)
    unresolved = int(pairs.counts[demotion.unresolved].sum())
    listed = _unresolved(examples, pairs.kinds[demotion.unresolved])
    return LearnedTaste(
        taste=taste,
        ranking=_table(taste, [] if gradual else demotion.strata, pairs),
        examples=examples,
        gradual=gradual,
        seed=seed if gradual else None,
        curve=curve,
        pairs=pairs.total,
        informative=pairs.informative,
        won=pairs.won([-taste.order.index(each) for each in range(len(CONSTRAINTS))]),
        strata=[[NAMES[each] for each in members] for members in demotion.strata],
        certain_strata=demotion.certain,
        unresolved=unresolved,
        unresolved_pairs=list(islice(listed, min(unresolved, MOST_LISTED))),
        warnings=[],
    )


def _taste(values: tuple[float, ...], margin: float, pairs: Pairs, examples: Examples) -> Taste:
    """Make a taste of the learner's values, adding what the examples say where those are tied."""
    for_winner, for_loser = pairs.votes()
    usual = np.median([tune.violations for tune in examples.good], axis=0) > 0
    unwanted = (for_winner == 0) & (usual | (for_loser > 0))
    return Taste(
        values,
        support=tuple(np.round((for_winner - for_loser) / pairs.informative, 4).tolist()),
        margin=margin,
        excused=frozenset(np.flatnonzero(unwanted).tolist()),
        lifted=frozenset(each for each in GENERAL if for_winner[each] and not for_loser[each]),
    )


def _table(taste: Taste, strata: Sequence[Sequence[int]], pairs: Pairs) -> list[Rank]:
    stratum, tier = _numbered(strata), _numbered(taste.tiers[:-1])
    votes = np.stack(pairs.votes(), axis=1).tolist()
    return [
        Rank(rank, NAMES[each], taste.values[each], stratum.get(each), tier.get(each), *votes[each])
        for rank, each in enumerate(taste.order, 1)
    ]


def _demotion_curve(demotion: Demotion, pairs: Pairs) -> list[CurvePoint]:
    """Return the ranking as each stratum is found, with all the rest still level below it."""
    stratum = _numbered(demotion.strata)
    curve = []
    for found in range(len(demotion.strata) + 1):
        depths = (min(stratum[each] - 1, found) for each in range(len(stratum)))
        values = tuple(START - _BETWEEN_STRATA * depth for depth in depths)
        curve.append(CurvePoint(found, 1 - pairs.won(values) / pairs.informative, values))
    return curve


def _unresolved(examples: Examples, kinds: Ints) -> Iterator[Unresolved]:
    for winners, losers in examples.contests():
        for first, block in kinds_of(winners.rows, losers.rows):
            for winner, loser in np.argwhere(np.isin(block, kinds)) + np.array([first, 0]):
                counts = list(zip(NAMES, winners.rows[winner], losers.rows[loser], strict=True))
                yield Unresolved(
                    winners.name(winner),
                    losers.name(loser),
                    [name for name, ours, theirs in counts if ours < theirs],
                    [name for name, ours, theirs in counts if ours > theirs],
                )


def _numbered(groups: Sequence[Sequence[int]]) -> dict[int, int]:
    return {member: number for number, group in enumerate(groups, 1) for member in group}
