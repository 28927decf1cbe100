"""The likeliest derivation, read off a chart."""

from collections.abc import Iterator
from math import exp
from typing import NamedTuple

import numpy as np

from perform.language.source import Source
from perform.models.parsing import terms as t
from perform.models.parsing.forest import CERTAIN, Forest, best_way
from perform.models.parsing.odds import Odds
from perform.models.parsing.search import Search
from perform.models.parsing.view import Mode


class Step(NamedTuple):
    """A rule, a choice, an operator or a binding. The deeper steps that follow are inside it."""

    depth: int
    name: str
    text: str
    probability: float
    """Of the choice made here."""
    first_note: int
    """Counted from 0."""
    notes: int
    """How many of the melody's notes it covers; 0 too if it was drawn before being heard."""
    line: int
    column: int


def likeliest(search: Search, forest: Forest, odds: Odds, source: Source) -> Iterator[Step]:
    """A flat list, since a right-recursive rule makes a tree as deep as the melody is long."""
    chart, next_note = search.chart, search.target.next_note
    best = forest.inside(np.array(odds.best), np.maximum).tolist()
    waiting = [(best_way(chart.ways[forest.roots[0]], best, odds.best)[0], 0, 0, True)]
    while waiting:
        node, depth, first, is_heard = waiting.pop()
        goal, end = chart.meanings[node]
        left, right, factor = best_way(chart.ways[node], best, odds.best)
        last = first
        if is_heard := is_heard and goal.view.mode is Mode.HEARD:
            times = (min(time, goal.view.cut) for time in (goal.state.time, end.time))
            first, last = sorted(map(next_note, times))
        label = _label(goal.term, factor)
        is_handed_on = left != CERTAIN and chart.meanings[left][0].term is goal.term and not factor
        if label and not is_handed_on and (left or factor or last > first):
            chance = round(exp(odds.best[factor]), 7)
            text = " ".join(line.split(" #")[0] for line in label.text.splitlines())
            place = source.locate(label.at)
            yield Step(
                depth, label.name, " ".join(text.split()), chance, first, last - first, *place
            )
            depth += 1
        waiting += [(tail, depth, first, is_heard) for tail in (right, left) if tail != CERTAIN]


def _label(term: t.Term, factor: int) -> t.Label | None:
    if isinstance(term, t.Choice):
        return next((each.label for each in term.options if each.factor == factor), None)
    return term.label
