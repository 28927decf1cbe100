"""The Gradual Learning Algorithm (Boersma and Hayes), with its symmetric update."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perform.models.taste.pairs import Pairs
from perform.models.taste.taste import NOISE, START
from perform.progress import Progress
from perform.wording import check_range

MOST_STEPS = 10_000_000
_STAGES = 50


class CurvePoint(NamedTuple):
    """A point of the learning curve: the share of errors since the last, and the values."""

    step: int
    errors: float
    values: tuple[float, ...]


@dataclass(frozen=True)
class GradualLearner:
    """The Gradual Learning Algorithm, with its settings."""

    steps: int = 2000
    plasticity: float = 0.5
    noise: float = NOISE
    start: float = START

    def __post_init__(self) -> None:
        check_range("the number of steps", self.steps, 1, MOST_STEPS)
        check_range("the plasticity", self.plasticity, 0.0001, 1000)
        check_range("the noise", self.noise, 0, 1000)
        check_range("the starting value", self.start, -1_000_000, 1_000_000)

    @property
    def margin(self) -> float:
        """The least gap between two values that means something."""
        return max(self.noise, self.plasticity / 2)

    def learn(self, pairs: Pairs, seed: int, progress: Progress | None = None) -> list[CurvePoint]:
        """Judge pairs drawn at random under noise, and after each error move the values.

        The constraints for the winner rise and those for the loser fall. A tie is an error.
        """
        random = np.random.default_rng(seed % 2**64)
        up_to = np.cumsum(pairs.counts)
        moves = np.zeros(pairs.for_winner.shape[1])  # whole numbers, so that ties are exact
        ends = sorted({self.steps * stage // _STAGES for stage in range(_STAGES + 1)})
        curve = []
        for first, last in pairwise(ends):
            drawn = np.searchsorted(up_to, random.integers(up_to[-1], size=last - first), "right")
            noises = random.normal(0, self.noise / self.plasticity, (len(drawn), len(moves)))
            for_winner, for_loser = pairs.for_winner[drawn], pairs.for_loser[drawn]
            noisy_sides = np.where(
                np.stack([for_winner, for_loser], axis=1), noises[:, None], -np.inf
            )
            errors = 0
            for sides, correction in zip(noisy_sides, 1.0 * for_winner - for_loser, strict=True):
                winners_best, losers_best = (sides + moves).max(axis=1).tolist()
                if losers_best >= winners_best:
                    moves += correction
                    errors += 1
            values = np.round(self.start + self.plasticity * moves, 6)
            curve.append(CurvePoint(last, errors / len(drawn), tuple(values.tolist())))
            if progress:
                progress(last, self.steps, "learning")
        return curve
