"""The likeliest derivation, read off a chart."""

import re
from math import exp
from typing import NamedTuple

import numpy as np

from perform.language.source import Source
from perform.models.parsing import terms as t
from perform.models.parsing.forest import CERTAIN, Forest, best_way
from perform.models.parsing.odds import Odds
from perform.models.parsing.search import Search
from perform.models.parsing.view import PlayMode

_DEEP = 12


class ParseStep(NamedTuple):
    """A rule, a choice, an operator or a binding. The deeper steps that follow are inside it."""

    depth: int
    name: str
    text: str
    probability: float
    """Of the choice made here."""
    first_note: int
    """Counted from 0."""
    notes: int
    """How many of the melody's notes it covers; 0 too if an operator above it has mixed them."""
    line: int
    column: int

    @property
    def rule(self) -> str:
        """The name without the alternative's number or the arguments."""
        return re.split(r"[.( ]", self.name)[0]


def likeliest(
    search: Search, forest: Forest, odds: Odds, source: Source
) -> tuple[float, list[ParseStep]]:
    """Return the likeliest derivation's log probability, and its steps.

    They are in a flat list, as a tree can be very deep.
    """
    chart, next_note = search.chart, search.target.next_note
    best = forest.inside(np.array(odds.best), np.maximum).tolist()
    steps: list[ParseStep] = []
    root = best_way(chart.ways[forest.roots[0]], best, odds.best)[0]
    waiting = [(root, 0, (0, 0), True, False)]
    while waiting:
        node, depth, (first, last), is_heard, fills_a_rule = waiting.pop()
        goal, end = chart.meanings[node]
        left, right, factor = best_way(chart.ways[node], best, odds.best)
        if is_heard := is_heard and goal.view.mode is PlayMode.HEARD:
            times = (min(time, goal.view.cut) for time in (goal.state.time, end.time))
            first, last = sorted(map(next_note, times))
        is_handed_on = left != CERTAIN and chart.meanings[left][0].term is goal.term and not factor
        is_cut_off = not (left or factor or last > first)
        labels = () if is_handed_on or is_cut_off else _labels(goal.term, factor)
        for name, text, at, chosen in labels:
            chance = exp(odds.logs[chosen])
            if name == t.GROUP and fills_a_rule:
                rule = steps.pop()
                name, depth, chance = rule.name, rule.depth, chance * rule.probability
            place = source.locate(at)
            steps.append(ParseStep(depth, name, _plain(text), chance, first, last - first, *place))
            depth += 1
        if not is_heard and isinstance(goal.term, t.SequenceTerm | t.LoopTerm):
            last = first  # which notes fall to each part is lost in the operator above
        fills_a_rule = bool(labels) and isinstance(goal.term, t.ChoiceTerm)
        below = depth, (first, last), is_heard, fills_a_rule
        waiting += [(tail, *below) for tail in (right, left) if tail != CERTAIN]
    return best[forest.roots[0]], steps


def unrolled(steps: list[ParseStep]) -> list[ParseStep]:
    """Flatten a deep tree for showing: a rule that ends by using itself keeps its depth."""
    if all(step.depth < _DEEP for step in steps):
        return steps
    shown: list[ParseStep] = []
    above: list[ParseStep] = []
    for step in steps:
        del above[step.depth :]
        parent = above[-1] if above else None
        depth = parent.depth + 1 if parent else 0
        for other in above[-_DEEP:]:
            ends_alike = other.first_note + other.notes == step.first_note + step.notes
            if ends_alike and other.rule == step.rule and other.first_note < step.first_note:
                depth = min(depth, other.depth)
        above.append(step._replace(depth=depth))
        shown.append(above[-1])
    return shown


def _labels(term: t.Term, factor: int) -> tuple[t.Label, ...]:
    if isinstance(term, t.ChoiceTerm):
        return next((each.labels for each in term.options if each.factor == factor), ())
    return (term.label,) if term.label else ()


def _plain(text: str) -> str:
    """Put text on one line, without comments."""
    words = " ".join(re.sub(r"(^|\s)#.*", "", text, flags=re.MULTILINE).split())
    return "".join(filter(str.isprintable, words))
