"""How an item is derived under each operator.

Where it can, the search looks through the operator, so that the melody guides it. Failing that,
the item is drawn apart in every way, and each result is tried.
"""

from collections.abc import Callable
from functools import partial
from math import inf

from perform.language.operators import ParsedAs
from perform.models.parsing import terms as t
from perform.models.parsing.chart import ChartState, Goal
from perform.models.parsing.odds import Odds
from perform.models.parsing.operators import NOTE_BY_NOTE, BoundOperator, NoteRun
from perform.models.parsing.search import Search
from perform.models.parsing.target import Target
from perform.models.parsing.view import Pivot, PlayMode, Transform
from perform.music.bars import BarGrid
from perform.music.beat import TICKS_PER_BEAT, Ticks, divided, scaled

_SPARE_BEATS = 8
_WIDEST_SHIFT, _USUAL_SHIFT = 127, 24  # in semitones; each is one more guess at a pivot


class OperatorSearch(Search):
    """The whole search, operators included.

    `furthest` is how many semitones from its step a note may lie, before any `shift`.
    """

    def __init__(
        self, target: Target, odds: Odds, bars: BarGrid, furthest: int, shifts: bool
    ) -> None:
        super().__init__(target, odds, bars)
        self._furthest, self._shifts = furthest, shifts
        beats = max(target.end // TICKS_PER_BEAT, len(target.onsets)) + _SPARE_BEATS
        self._longest = beats * TICKS_PER_BEAT
        self.is_complete = True

    def _under(self, goal: Goal, term: t.OperatorTerm) -> None:
        kind, view, item = term.operator.kind, goal.view, term.item
        is_heard = view.mode is PlayMode.HEARD
        if kind in NOTE_BY_NOTE:
            self._through(goal, term, view.under(term.operator))
        elif kind is ParsedAs.TRUNCATE and self._can_cut(view):
            self._truncated(goal, term)
        elif _goes_unnoticed(term, view):
            self._through(goal, term, view)
        elif kind is ParsedAs.REVERSE and "order" not in item.holds:
            self._mirrored(goal, item)
        elif not is_heard or _is_drawn(item, goal.state):
            self._apart(goal, term)
        elif kind is ParsedAs.INVERT and "key" not in item.holds:
            self._inverted(goal, term)
        elif kind in (ParsedAs.REVERSE, ParsedAs.FIT) and "overhang" not in item.holds:
            self._each_length(goal, term, lambda length: self._whole(goal, term, length))
        else:
            self._apart(goal, term)

    def _finish(self, goal: Goal, operator: BoundOperator, end: ChartState, node: int) -> None:
        if end.notes is not None:
            end = end._replace(notes=operator.applied(end.notes))
        self.chart.answer(goal, end, node)

    def _through(self, goal: Goal, term: t.OperatorTerm, view: Transform) -> None:
        def finish(end: ChartState, node: int) -> None:
            self._finish(goal, term.operator, end, node)

        self.chart.ask(term.item, view, goal.state, goal.last, goal.depth, finish)

    def _mirrored(self, goal: Goal, item: t.Term) -> None:
        view = goal.view._replace(mirrored=not goal.view.mirrored)
        finish = partial(self.chart.answer, goal)
        self.chart.ask(item, view, goal.state, goal.last, goal.depth, finish)

    def _apart(self, goal: Goal, term: t.OperatorTerm) -> None:
        view, state = goal.view, goal.state

        def drawn(end: ChartState, node: int) -> None:
            assert end.notes is not None
            cursor = state.cursor if term.operator.kind is ParsedAs.TRUNCATE else end.cursor
            start = ChartState(state.time, cursor, end.bindings)
            motif = end.notes if is_cut else term.operator.applied(end.notes)
            if after := self._played(motif, view, start, 0):
                self.chart.answer(goal, after, node)

        is_cut = term.operator.kind is ParsedAs.TRUNCATE  # which may be all that ends its item
        mode = PlayMode.TIMED if view.mode is PlayMode.TIMED else PlayMode.APART
        apart = Transform(mode, view.key, keeps_notes=True, mirrored=view.mirrored)
        item = term if is_cut else term.item
        self.chart.ask(item, apart, state._replace(time=0), False, goal.depth, drawn)

    @staticmethod
    def _can_cut(view: Transform) -> bool:
        cuts_twice = view.cut != inf and view.legato != 1
        return not (view.backwards or cuts_twice or view.mode is PlayMode.SILENT)

    def _truncated(self, goal: Goal, term: t.OperatorTerm) -> None:
        view, state = goal.view, goal.state
        cut = state.time + scaled(term.operator.amount, view.scale)
        inner = view._replace(
            cut=min(cut, view.cut),
            legato=1,
            legato_after_cut=view.legato_after_cut * view.legato,
            stop=cut if view.silent_tail else min(cut, view.stop),
            silent_tail=False,
        )

        def finish(end: ChartState, node: int) -> None:
            self._finish(goal, term.operator, end._replace(cursor=state.cursor), node)

        self.chart.ask(term.item, inner, state, False, goal.depth, finish)

    def _inverted(self, goal: Goal, term: t.OperatorTerm) -> None:
        """Derive a term under `invert`, once for each guess at its first note.

        The first note stays as it is, so the melody shows what it is, up to its spelling.
        """
        view, time, target = goal.view, goal.state.time, self.target
        following = target.next_note(time)
        note, until = following - view.backwards, target.heard_until(view)
        if view.backwards and time > until:
            self._apart(goal, term)
            return
        is_heard = 0 <= note < len(target.onsets) and target.onsets[note] < until
        furthest = self._furthest + self._shift_of(term.item)
        guesses = view.spellings(target.pitches[note], note, furthest) if is_heard else []
        for number, pitch in enumerate(guesses or [0]):

            def finish(end: ChartState, node: int, counts_silence: bool = number == 0) -> None:
                if counts_silence or target.next_note(end.time) != following:
                    self._finish(goal, term.operator, end, node)

            inner = view._replace(stages=(Pivot(note, pitch), *view.stages))
            self.chart.ask(term.item, inner, goal.state, goal.last, goal.depth, finish)

    def _shift_of(self, item: t.Term) -> int:
        """Return how far `shift` is taken to have moved an item's first note."""
        if not self._shifts:
            return 0
        if item.shift <= _WIDEST_SHIFT:
            return int(item.shift)
        self.is_complete = False
        return _USUAL_SHIFT

    def _each_length(
        self, goal: Goal, term: t.OperatorTerm, attempt: Callable[[Ticks], None]
    ) -> None:
        if term.item.length is not None:
            attempt(term.item.length)
            return
        scale = goal.view.scale if term.operator.kind is ParsedAs.REVERSE else 1
        longest = self._longest if "recursion" in term.item.holds else inf
        tried: set[Ticks] = set()

        def timed(end: ChartState, node: int) -> None:
            if end.time >= longest:
                self.is_complete = False
            elif end.time not in tried:
                tried.add(end.time)
                attempt(divided(end.time, scale))

        view = Transform(PlayMode.TIMED, goal.view.key, scale=scale, stop=longest)
        start = ChartState(0, 0, goal.state.bindings)
        self.chart.ask(term.item, view, start, False, goal.depth, timed)

    def _whole(self, goal: Goal, term: t.OperatorTerm, length: Ticks) -> None:
        """`fit` or `reverse`, for an item of this length. A reversed one is read backwards."""
        view, state = goal.view, goal.state
        span = scaled(term.operator.length_of(length), view.scale)
        after = state.time - span if view.backwards else state.time + span
        if not length:
            self._no_time(goal, term)
            return
        turns = term.operator.kind is ParsedAs.REVERSE
        start, finish = (after, state.time) if turns else (state.time, after)
        inner = view._replace(
            scale=divided(span, length),
            backwards=view.backwards != turns,
            stop=max(2 * self._longest, start + 1, finish + 1),
            silent_tail=False,
        )

        def arrive(end: ChartState, node: int) -> None:
            if end.time == finish:
                self._finish(goal, term.operator, end._replace(time=after), node)

        self.chart.ask(term.item, inner, state._replace(time=start), False, goal.depth, arrive)

    def _no_time(self, goal: Goal, term: t.OperatorTerm) -> None:
        def arrive(end: ChartState, node: int) -> None:
            if end.notes == NoteRun():
                start = end._replace(time=goal.state.time)
                if after := self._played(term.operator.applied(NoteRun()), goal.view, start, 0):
                    self.chart.answer(goal, after, node)

        view = Transform(PlayMode.APART, goal.view.key, keeps_notes=True, stop=1)
        self.chart.ask(term.item, view, goal.state._replace(time=0), False, goal.depth, arrive)


def _goes_unnoticed(term: t.OperatorTerm, view: Transform) -> bool:
    """Tell whether an operator changes nothing that the view looks at."""
    if term.operator.kind is ParsedAs.REVERSE:
        overhangs = "overhang" in term.item.holds
        return view.mode is PlayMode.SILENT or (view.mode is PlayMode.TIMED and not overhangs)
    return term.operator.kind is ParsedAs.INVERT and (
        view.any_pitch or view.mode is not PlayMode.HEARD
    )


def _is_drawn(term: t.Term, state: ChartState) -> bool:
    """Tell whether no choice is left in it."""
    while isinstance(term, t.OperatorTerm):
        term = term.item
    if isinstance(term, t.RecallTerm):
        return isinstance(dict(state.bindings).get(term.name), NoteRun)
    return isinstance(term, t.NotesTerm)
