"""The chart: each goal is worked on once, and its answers go to all who asked, whenever they ask.

That is what lets rules be left-recursive, or go round in circles.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from perform.models.parsing.forest import CERTAIN, Ways
from perform.models.parsing.operators import NoteRun
from perform.models.parsing.terms import Term
from perform.models.parsing.view import Transform
from perform.music.beat import Ticks
from perform.music.key import MusicalKey

_STEPS_A_GOAL, _STEPS_AN_ANSWER = 16, 3  # in proportion to their memory


class Undrawn(NamedTuple):
    """A binding that is not yet drawn. That waits until it is played, and the melody shows it."""

    item: Term
    key: MusicalKey


Bindings: TypeAlias = tuple[tuple[str, NoteRun | Undrawn], ...]


class ChartState(NamedTuple):
    """Where a derivation stands. In an answer, `notes` are what it played, if its view asks."""

    time: Ticks
    cursor: int = 0
    bindings: Bindings = ()
    notes: NoteRun | None = None


AnswerCallback: TypeAlias = Callable[[ChartState, int], None]
"""Is told of an answer, and of its node in the forest."""


class Goal:
    """A task: to derive a term from a state. The `last` term of a piece must finish the melody.

    `depth` is how unlikely the recursion is that has led here since the last note, as a log.
    """

    __slots__ = ("answers", "depth", "last", "listeners", "state", "term", "told", "view")

    def __init__(
        self, term: Term, view: Transform, state: ChartState, last: bool, depth: float
    ) -> None:
        self.term = term
        self.view = view
        self.state = state
        self.last = last
        self.depth = depth
        self.answers: dict[ChartState, int] = {}
        self.told: list[tuple[ChartState, int]] = []
        self.listeners: list[AnswerCallback] = []


class Chart:
    """The goals of one parse, their answers, and the work still to do."""

    def __init__(self, expand: Callable[[Goal], None], end: Ticks) -> None:
        self._expand = expand
        self._end = end
        self.goals: dict[tuple[Term, Transform, ChartState, bool], Goal] = {}
        self._agenda: deque[Goal | tuple[Goal, ChartState, int]] = deque()
        self._deepest = 0.0
        self._deferred: dict[Goal, None] = {}
        """The goals that lie too deep as yet."""
        self.ways: Ways = [[]]
        self.meanings: dict[int, tuple[Goal, ChartState]] = {}
        self.edges = 0
        self.notes_copied = 0
        self.current: Goal | None = None

    @property
    def steps(self) -> int:
        """The work done so far, weighted by the memory that it takes."""
        kept = _STEPS_A_GOAL * len(self.goals) + _STEPS_AN_ANSWER * len(self.ways)
        return self.edges + kept + self.notes_copied // 2

    @property
    def is_finished(self) -> bool:
        """Whether no goal is left, at any depth."""
        return not (self._agenda or self._deferred)

    def ask(
        self,
        term: Term,
        view: Transform,
        state: ChartState,
        last: bool,
        depth: float,
        listener: AnswerCallback,
    ) -> None:
        """Set a goal, unless it is set already, and have `listener` told of all its answers."""
        if state.bindings and term.recalls is not None and not term.recalls:
            # Without the bindings that it never plays, far more askers share one goal.
            bindings, plain = state.bindings, ChartState(state.time, state.cursor)

            def restore(end: ChartState, node: int) -> None:
                listener(ChartState(end.time, end.cursor, bindings, end.notes), node)

            self.ask(term, view, plain, last, depth, restore)
            return
        key = (term, view, state, last)
        if (goal := self.goals.get(key)) is None:
            goal = self.goals[key] = Goal(term, view, state, last, depth)
            self._deferred[goal] = None
        if depth < goal.depth:
            goal.depth = depth
        if depth <= self._deepest and goal in self._deferred:
            del self._deferred[goal]
            self._agenda.append(goal)
        goal.listeners.append(listener)
        for end, node in goal.told:
            listener(end, node)

    def answer(
        self,
        goal: Goal,
        end: ChartState,
        left: int = CERTAIN,
        right: int = CERTAIN,
        factor: int = 0,
    ) -> None:
        """Record one way in which a goal gets to `end`."""
        self.edges += 1
        if (node := goal.answers.get(end)) is not None:
            self.ways[node] += (left, right, factor)
        elif end.time > (stop := goal.view.stop) and not isinstance(stop, float):
            self.answer(goal, end._replace(time=stop), left, right, factor)
        elif not goal.last or end.time >= self._end:
            node = goal.answers[end] = len(self.ways)
            self.ways.append([left, right, factor])
            self.meanings[node] = goal, end
            self._agenda.append((goal, end, node))

    def work(self, deepest: float, most_steps: int) -> bool:
        """Follow up all that lies no deeper than this. False if the steps ran out first."""
        self._deepest, agenda = deepest, self._agenda
        for goal in [goal for goal in self._deferred if goal.depth <= deepest]:
            del self._deferred[goal]
            agenda.append(goal)
        while agenda and self.steps < most_steps:
            task = agenda.popleft()
            if isinstance(task, Goal):
                self.current = task
                self._expand(task)
                continue
            goal, end, node = task
            self.current = goal
            goal.told.append((end, node))
            for listener in goal.listeners[:]:
                listener(end, node)
        return not agenda
