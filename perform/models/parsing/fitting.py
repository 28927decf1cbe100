"""Fits a grammar's weights to parsed melodies, by the inside-outside algorithm."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from perform.errors import PerformError
from perform.language import syntax as s
from perform.language.arithmetic import known_value
from perform.language.edits import new_weight, spliced, written
from perform.models.analysis.melody import Melody
from perform.models.numeric import Floats
from perform.models.parsing.cycles import components
from perform.models.parsing.forest import Forest
from perform.models.parsing.odds import Odds
from perform.models.parsing.parser import BudgetError, Parser
from perform.models.parsing.reports import obstacle
from perform.progress import Progress

MOST_ROUNDS = 300
_SETTLED = 1e-7  # the gain in log probability, for each melody
_MOST_RESCALINGS = 200
_PLACES = 6  # decimals of a fitted weight
MOST_EDGES = 10_000_000
_MOST_OVERRUNS = 3  # melodies that may run out of steps, beyond the number that have parsed


class Weight(NamedTuple):
    """The fitted weight of one alternative."""

    alternative: s.Alternative
    value: float | None
    """`None` if it is to stay as it is written."""
    uses: float
    """How often the melodies are expected to have chosen it."""
    is_formula: bool
    """It rests on a knob or a parameter."""


class WeightFit(NamedTuple):
    """The result of fitting.

    The log probabilities are of all the melodies, before and after.
    """

    weights: list[Weight]
    before: float
    after: float
    rounds: int


def fit_weights(
    odds: Odds, forests: Sequence[Forest], counts: Sequence[int], prior: float, progress: Progress
) -> WeightFit:
    """Fit the weights by expectation maximization.

    Each forest counts so many times. `prior` is the uses that every alternative starts with.
    """
    forest, times = Forest.side_by_side(forests), np.array(counts, float)
    table, logs = _Table(odds), np.array(odds.logs)
    history: list[float] = []
    while True:
        progress(len(history), MOST_ROUNDS, "fitting the weights")
        mixed = [mixture.forest.inside(logs) for mixture in odds.mixtures]
        for mixture, values in zip(odds.mixtures, mixed, strict=True):
            logs[mixture.factors] = values[mixture.forest.roots]
        values = forest.inside(logs)
        history.append(float(times @ values[forest.roots]))
        uses = forest.uses(logs, values, times)
        for mixture, values in zip(odds.mixtures, mixed, strict=True):
            if uses[mixture.factors].any():
                uses += mixture.forest.uses(logs, values, uses[mixture.factors])
        has_settled = len(history) > 1 and abs(history[-1] - history[-2]) < _SETTLED * times.sum()
        if has_settled or len(history) > MOST_ROUNDS:
            return WeightFit(table.results(uses), history[0], history[-1], len(history) - 1)
        table.refit(uses, prior, logs)


class _Table:
    """One entry for each alternative in each draw, as guards make draws differ from use to use."""

    def __init__(self, odds: Odds) -> None:
        draws = [draw for draw in odds.draws if len(draw.factors) > 1]
        distinct = {id(each): each for draw in draws for each in draw.alternatives}
        self._alternatives = sorted(distinct.values(), key=lambda each: each.at)
        numbers = {id(each): number for number, each in enumerate(self._alternatives)}
        self._rivals = [[numbers[id(each)] for each in draw.alternatives] for draw in draws]
        self._owner = np.array([number for rivals in self._rivals for number in rivals], np.intp)
        self._draw = np.repeat(np.arange(len(draws)), [len(draw.factors) for draw in draws])
        self._factors = np.array([factor for draw in draws for factor in draw.factors], np.intp)
        self._weights = np.array([weight for draw in draws for weight in draw.weights])
        self._is_formula = np.array(
            [known_value(each.weight, {}) is None for each in self._alternatives], bool
        )
        self._is_fitted = np.zeros(len(self._alternatives), bool)

    def _by_alternative(self, entries: Floats) -> Floats:
        return np.bincount(self._owner, entries, len(self._alternatives)).astype(np.float64)

    def _by_draw(self, entries: Floats) -> Floats:
        """For each entry, the sum over its draw."""
        return np.bincount(self._draw, entries)[self._draw].astype(np.float64)

    def refit(self, uses: Floats, prior: float, logs: Floats) -> None:
        """Scale each weight by its uses over those that it would get, until the two agree."""
        counts = uses[self._factors]
        is_met = (self._by_draw(counts) > 0).astype(float)
        meetings = self._by_alternative(is_met)
        counts = counts + prior * is_met / np.maximum(meetings, 1)[self._owner]
        self._is_fitted = (meetings > 0) & ~self._is_formula
        won, held = self._by_alternative(counts), self._by_draw(counts)
        for _ in range(_MOST_RESCALINGS):
            due = self._by_alternative(held * self._weights / self._by_draw(self._weights))
            ratios = np.divide(won, due, out=np.ones_like(won), where=self._is_fitted & (due > 0))
            self._weights = np.maximum(self._weights * ratios[self._owner], 1e-200)
            if np.allclose(ratios, 1, rtol=1e-9):
                break
        logs[self._factors] = np.log(self._weights) - np.log(self._by_draw(self._weights))

    def results(self, uses: Floats) -> list[Weight]:
        """Return each alternative's weight. Rivals that were all fitted add up to 1."""
        values = np.zeros(len(self._alternatives))
        values[self._owner] = self._weights
        ring = defaultdict(list)
        for rivals in self._rivals:
            for one, other in zip(rivals, [*rivals[1:], rivals[0]], strict=True):
                ring[one].append(other)
        for group in components(range(len(values)), ring.__getitem__):
            if self._is_fitted[group].all():
                values[group] /= values[group].sum()
        used = self._by_alternative(uses[self._factors])
        return [
            Weight(each, float(value) if is_fitted else None, float(count), bool(is_formula))
            for each, value, count, is_fitted, is_formula in zip(
                self._alternatives, values, used, self._is_fitted, self._is_formula, strict=True
            )
        ]


class FittedWeight(NamedTuple):
    """One row of the report on a fit.

    `name` is as in ``Vary.2``, or the rule's name for a choice in brackets.
    """

    name: str
    line: int
    column: int
    before: str
    after: str
    uses: float
    kept: str | None
    """Why it stays as it was, if it does."""


def reweighted(grammar: s.Grammar, weights: Iterable[Weight]) -> tuple[str, list[FittedWeight]]:
    """Return the grammar's text with the new weights, and a report on each.

    `weights` are in the order of the text.
    """
    text, changes, fitted = grammar.source.text, [], []
    names = {
        id(each): f"{rule.name}.{number}"
        for rule in grammar.rules.values()
        for number, each in enumerate(rule.alternatives, 1)
    }
    for each, value, uses, is_formula in weights:
        before = text[slice(*each.weight_span)] if each.weight_span else "1"
        after, kept = before, "rests on a knob or a parameter" if is_formula else "never in a draw"
        if value is not None:
            after = _rounded(value)
            changes.append(new_weight(each, after))
        name = names.get(id(each), grammar.production_at(each.at).head.name)
        place, why = grammar.source.locate(each.at), kept if value is None else None
        fitted.append(FittedWeight(name, *place, before, after, round(uses, 3), why))
    return spliced(text, changes), fitted


def _rounded(weight: float) -> str:
    """Write a weight to three figures. Only one that nothing at all supports becomes 0."""
    if weight < 1e-100:
        return "0"
    return written(max(round(Fraction(f"{weight:.3g}"), _PLACES), Fraction(1, 10**_PLACES)))


class Sample:
    """The parsed melodies that weights are fitted to.

    Equal melodies share a forest, and `counts` says how many there were.

    The parser must be one `for_fitting`.
    """

    def __init__(
        self, parser: Parser, melodies: Iterable[Melody], opening: bool, progress: Progress
    ) -> None:
        self.forests: list[Forest] = []
        self.counts: list[int] = []
        self.notes = 0
        self.unparsed: list[tuple[str, str]] = []
        """Each title, and what went wrong."""
        self.adjusted = Counter[str]()
        """How many melodies needed each allowance."""
        titles = defaultdict(list)
        for melody in melodies:
            titles[replace(melody, title="")].append(melody.title)
        edges = overruns = 0
        for done, (melody, names) in enumerate(titles.items()):
            progress(done, len(titles), f"parsing {names[0]}")
            try:
                parse = parser.find(melody, opening)
            except BudgetError as error:
                if (overruns := overruns + 1) >= _MOST_OVERRUNS + len(self.forests):
                    raise
                self.unparsed += [(name, error.message) for name in names]
                continue
            if parse.forest is None:
                self.unparsed += [(name, obstacle(melody, parse)) for name in names]
                continue
            if (edges := edges + len(parse.forest)) > MOST_EDGES:
                raise PerformError(
                    f"the first {done + 1:,} melodies have too many derivations to keep "
                    f"(over {MOST_EDGES:,} steps): give fewer, or shorter ones"
                )
            self.forests.append(parse.forest.compacted())
            self.counts.append(len(names))
            self.notes += len(melody) * len(names)
            self.adjusted.update(parse.matching.allowances * len(names))
