"""Every probability that a derivation can be multiplied by, each under a number: its factor."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from perform.language import syntax as s
from perform.models.parsing.forest import Floats, Forest

_TOLL = 1e-9  # on every choice, so that no likeliest derivation goes round a cycle


class Draw(NamedTuple):
    """The alternatives that compete at one use of a rule or a group."""

    alternatives: tuple[s.Alternative, ...]
    weights: tuple[float, ...]
    factors: range


class SummedFactors(NamedTuple):
    """Factors that are sums themselves: the roots of a forest of operators."""

    forest: Forest
    factors: range


class Odds:
    def __init__(self) -> None:
        self.logs = [0.0]
        self.best = [0.0]
        """For a mixture, the log probability of only its likeliest way."""
        self.draws: list[Draw] = []
        self.mixtures: list[SummedFactors] = []

    def chance(self, probability: float) -> int:
        """A factor that no weight bears on."""
        return self._added([log(probability)], [log(probability)])[0]

    def draw(self, alternatives: Sequence[s.Alternative], weights: Sequence[float]) -> range:
        total = sum(weights)
        logs = [log(weight) - log(total) for weight in weights]
        factors = self._added(logs, logs)
        self.draws.append(Draw(tuple(alternatives), tuple(weights), factors))
        return factors

    def mixture(self, forest: Forest, best: Floats) -> range:
        logs = forest.inside(np.array(self.logs))
        factors = self._added(logs[forest.roots].tolist(), best[forest.roots].tolist())
        self.mixtures.append(SummedFactors(forest, factors))
        return factors

    def _added(self, logs: list[float], best: list[float]) -> range:
        self.logs += logs
        self.best += [each - _TOLL for each in best]
        return range(len(self.logs) - len(logs), len(self.logs))
