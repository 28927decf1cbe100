"""Parses melodies under one grammar."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

import numpy as np

from perform.derive.size import size_of
from perform.language import syntax as s
from perform.language.operators import ParsedAs
from perform.language.source import GrammarError
from perform.models.analysis.melody import Melody
from perform.models.parsing import terms as t
from perform.models.parsing.chart import ChartState
from perform.models.parsing.coverage import check_coverage
from perform.models.parsing.facts import settle
from perform.models.parsing.forest import CERTAIN, Forest
from perform.models.parsing.matching import Matching, other_ways
from perform.models.parsing.numbers import Numbers
from perform.models.parsing.operator_search import OperatorSearch
from perform.models.parsing.table import SETTLED, Tabulator
from perform.models.parsing.target import Target
from perform.models.parsing.translation import Translation
from perform.models.parsing.tree import ParseStep, likeliest
from perform.models.parsing.view import PlayMode, Transform
from perform.music.bars import BarGrid
from perform.music.beat import Exact
from perform.music.notes import Figure
from perform.music.pitch import parts

MOST_STEPS = 5_000_000
_PATIENCE = 300_000
_FIRST_STEPS = 3000  # most melodies that do not fit fail within these, and need no table
_FIRST_DEPTH, _DEPTH_A_NOTE = 6.0, 8.0  # as logs of a chance


class BudgetError(GrammarError):
    """A parse has taken too many steps."""


@dataclass(frozen=True)
class Parse:
    """The result of parsing one melody in one way."""

    matching: Matching
    log_probability: float
    """Natural, and minus infinity if no derivation was found."""
    is_exact: bool
    """False if derivations without end had to be cut short. The figure is then a lower bound."""
    reached: int
    """How many notes, from the first, some derivation matched."""
    forest: Forest | None = field(repr=False)
    search: OperatorSearch = field(repr=False)

    @property
    def is_derived(self) -> bool:
        """Whether any derivation was found."""
        return self.forest is not None


class Parser:
    """The parser of melodies under one grammar.

    `settings` are for knobs and weights, and `figures` the files that ``motif`` names.

    Only `for_fitting` is a parse's forest sure to hold every derivation, and not just the best.
    """

    def __init__(
        self,
        grammar: s.Grammar,
        settings: Mapping[str, Exact] | None = None,
        figures: Mapping[str, Figure] | None = None,
        most_steps: int = MOST_STEPS,
        for_fitting: bool = False,
    ) -> None:
        check_coverage(grammar, figures or {})
        self.grammar = grammar
        self._most_steps = most_steps
        numbers = Numbers(grammar, settings or {})
        self.odds = numbers.odds
        self._translation = Translation(numbers, figures or {})
        settle(self._translation.start)
        self._for_fitting = for_fitting
        self._tabulator = Tabulator(self._translation.start, grammar.heading.key, self.odds)
        self.is_endless = size_of(grammar, settings or {}).items == inf

    def find(self, melody: Melody, opening: bool = False, lengths: bool = True) -> Parse:
        """Parse a melody as it is or, failing that, in the nearest way that has a derivation.

        If none has, it gives the attempt that got furthest.
        """
        plain = Matching(lengths=lengths, opening=opening or self.is_endless)
        furthest = self.parse(melody, plain)
        steps = furthest.search.chart.steps
        for matching in other_ways(melody, self.grammar.heading, plain):
            if furthest.is_derived or steps > self._most_steps:
                break
            attempt = self.parse(melody, matching, _PATIENCE // 20)
            steps += attempt.search.chart.steps
            if attempt.is_derived:
                strict = self.parse(melody, matching._replace(lengths=True)) if lengths else attempt
                return strict if strict.is_derived else attempt
            # Another key or place is the better guess only if it gets well ahead.
            margin = 3 if matching.semitones or matching.delay else 0
            if attempt.reached > furthest.reached + margin:
                furthest = attempt
        return furthest

    def parse(self, melody: Melody, matching: Matching, patience: int = _PATIENCE) -> Parse:
        """Parse a melody in just one way. Raises `BudgetError` if that takes too long.

        Recursion that has no end is followed ever deeper, until the probability settles or about
        `patience` more steps are spent.
        """
        heading, target = self.grammar.heading, Target(melody, matching)
        bars = BarGrid.played(heading)
        search = OperatorSearch(target, self.odds, bars, self._furthest, self._shifts)
        chart, root = search.chart, len(search.chart.ways)
        chart.ways.append([])
        view = Transform(
            PlayMode.HEARD, heading.key, stop=target.end, silent_tail=not matching.opening
        )

        def finish(end: ChartState, node: int) -> None:
            chart.ways[root] += (node, CERTAIN, CERTAIN)

        chart.ask(self._translation.start, view, ChartState(0), True, 0, finish)
        chart.work(_FIRST_DEPTH, min(_FIRST_STEPS, self._most_steps))
        is_open = not (chart.is_finished or self._for_fitting)
        if is_open and (found := self._tabulator.parse(target, chart)):
            chart.ways[root] = [found.node, CERTAIN, CERTAIN]
            is_exact = found.is_exact and self._translation.effects.are_complete
            best = Forest.of(chart.ways, [root])
            return Parse(matching, found.log_probability, is_exact, len(melody), best, search)

        forest, value, edges = None, -inf, 0
        for depth in self._deepening(search, patience):
            before = value
            if chart.ways[root] and chart.edges > edges:
                forest, edges = Forest.of(chart.ways, [root]), chart.edges
                value = min(0.0, float(forest.inside(np.array(self.odds.logs))[root]))
            if value - before < SETTLED if forest else depth > _DEPTH_A_NOTE * (len(melody) + 4):
                break
        if forest is None and chart.steps >= self._most_steps:
            raise self._out_of_steps(search, melody)
        is_whole = search.is_complete and self._translation.effects.are_complete
        is_exact = is_whole and chart.is_finished
        return Parse(matching, value, is_exact, target.reached, forest, search)

    def _deepening(self, search: OperatorSearch, patience: int) -> Iterator[float]:
        """Work ever deeper, for as long as that pays. Yields when the chart is worth summing."""
        chart, depth, most_steps, reached = search.chart, _FIRST_DEPTH, self._most_steps, -1
        while True:
            is_done = chart.work(depth, most_steps)
            if search.target.reached > reached:
                reached = search.target.reached
                most_steps = min(self._most_steps, 2 * chart.steps + patience)
            if chart.is_finished or chart.steps >= most_steps:
                yield depth
                return
            if is_done:
                if depth > _FIRST_DEPTH:
                    yield depth
                depth *= 2

    def derivation(self, parse: Parse) -> tuple[float, list[ParseStep]]:
        """Return the log probability of the likeliest derivation, and its steps."""
        if parse.forest is None:
            return -inf, []
        return likeliest(parse.search, parse.forest, self.odds, self.grammar.source)

    def _out_of_steps(self, search: OperatorSearch, melody: Melody) -> BudgetError:
        goal = search.chart.current
        assert goal is not None
        terms = (each.term for each in reversed(search.chart.goals.values()))
        at = next(term.at for term in terms if isinstance(term, t.ChoiceTerm | t.OperatorTerm))
        cause = (
            "this has too many derivations, or no end"
            if goal.view.mode is PlayMode.HEARD
            else "an operator above this needs every way to draw it, and there are too many"
        )
        problem = f"parsing {len(melody):,} notes takes more than {self._most_steps:,} steps"
        return BudgetError(self.grammar.source, at, f"{problem}: {cause}")

    @cached_property
    def _furthest(self) -> int:
        """How many semitones from its scale step a note is taken to lie, before any `shift`."""
        nodes = self._nodes()
        written = [abs(parts(node.pitch)[2]) for node in nodes if isinstance(node, s.Degree)]
        fixed = [2 for node in nodes if isinstance(node, s.FixedPitch | s.FileName)]
        return 3 * max([0, *written, *fixed])

    @cached_property
    def _shifts(self) -> bool:
        kinds = (node.row.parsed for node in self._nodes() if isinstance(node, s.Operator))
        return any(kind in (ParsedAs.SHIFT, ParsedAs.MOVE) for kind in kinds)

    def _nodes(self) -> list[s.Node]:
        return list(s.walk(*(each for rule in self.grammar.rules.values() for each in rule.plays)))
