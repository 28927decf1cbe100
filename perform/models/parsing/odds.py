"""Every probability that a derivation can be multiplied by, each under a number: its factor."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from perform.language import syntax as s
from perform.models.numeric import Floats
from perform.models.parsing.forest import Forest

_PENALTY = 1e-9  # on every choice, so that no likeliest derivation goes round a cycle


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
    """The table of log probabilities, by factor. Factor 0 is certainty."""

    def __init__(self) -> None:
        self.logs = [0.0]
        self.best = [0.0]
        """For a mixture, the log probability of only its likeliest way."""
        self.draws: list[Draw] = []
        self.mixtures: list[SummedFactors] = []

    def chance(self, probability: float) -> int:
        """Add a probability that no weight bears on, and return its factor."""
        return self._added([log(probability)], [log(probability)])[0]

    def draw(self, alternatives: Sequence[s.Alternative], weights: Sequence[float]) -> range:
        """Add the probabilities of alternatives that compete, and return their factors."""
        total = sum(weights)
        logs = [log(weight) - log(total) for weight in weights]
        factors = self._added(logs, logs)
        self.draws.append(Draw(tuple(alternatives), tuple(weights), factors))
        return factors

    def mixture(self, forest: Forest, best: Floats) -> range:
        """Add the summed probability of each root of a forest, and return their factors."""
        logs = forest.inside(np.array(self.logs))
        factors = self._added(logs[forest.roots].tolist(), best[forest.roots].tolist())
        self.mixtures.append(SummedFactors(forest, factors))
        return factors

    def _added(self, logs: list[float], best: list[float]) -> range:
        self.logs += logs
        self.best += [each - _PENALTY for each in best]
        return range(len(self.logs) - len(logs), len(self.logs))
