"""How each kind of term is derived: from the top down, and in the order that it is played."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable
from math import inf

from perform.language.operators import ParsedAs
from perform.models.parsing import terms as t
from perform.models.parsing.chart import Chart, ChartState, Goal, Undrawn
from perform.models.parsing.forest import CERTAIN
from perform.models.parsing.odds import Odds
from perform.models.parsing.operators import BoundOperator, NoteRun, joined
from perform.models.parsing.target import Target
from perform.models.parsing.view import PlayMode, Transform
from perform.music.bars import BarGrid
from perform.music.beat import TICKS_PER_BEAT, Ticks, divided, scaled


class Search(ABC):
    """The search that derives every term but operators, which `OperatorSearch` adds."""

    def __init__(self, target: Target, odds: Odds, bars: BarGrid) -> None:
        self.target = target
        self.chart = Chart(self._expand, target.end)
        self._logs = odds.logs
        self._bars = bars

    def _expand(self, goal: Goal) -> None:
        term, view, state = goal.term, goal.view, goal.state
        if state.time >= view.stop:
            if view.silent_tail:
                self._silently(goal, state.time)
            else:
                notes = NoteRun() if view.keeps_notes else None
                self.chart.answer(goal, state._replace(notes=notes))
            return
        match term:
            case t.ChoiceTerm():
                self._choice(goal, term)
            case t.SequenceTerm() if view.mirrored:
                self._row(goal, term.rest, term.first)
            case t.SequenceTerm():
                self._row(goal, term.first, term.rest)
            case t.OperatorTerm():
                self._under(goal, term)
            case t.NotesTerm():
                self._notes(goal, term)
            case t.RecallTerm():
                self._recall(goal, term.name)
            case t.BindTerm():
                bindings = (*state.bindings, (term.name, Undrawn(term.item, view.key)))
                start = state._replace(bindings=bindings)
                self._scoped(goal, term.rest, start, lambda s: s._replace(bindings=s.bindings[:-1]))
            case t.LoopTerm() if view.mode is not PlayMode.SILENT:
                self._row(goal, term.item, term)
            case t.CursorTerm():
                notes = NoteRun() if view.keeps_notes else None
                cursor = state.cursor + term.steps
                self.chart.answer(goal, state._replace(cursor=cursor, notes=notes))
            case t.BracesTerm():
                self._scoped(goal, term.item, state, lambda s: s._replace(cursor=state.cursor))

    @abstractmethod
    def _under(self, goal: Goal, term: t.OperatorTerm) -> None: ...

    def _scoped(
        self, goal: Goal, term: t.Term, state: ChartState, leave: Callable[[ChartState], ChartState]
    ) -> None:
        """Derive the goal by way of a term, after which `leave` undoes what held only within it."""

        def finish(end: ChartState, node: int) -> None:
            self.chart.answer(goal, leave(end), node)

        self.chart.ask(term, goal.view, state, goal.last, goal.depth, finish)

    def _notes(self, goal: Goal, term: t.NotesTerm, factor: int = CERTAIN) -> None:
        motif = term.mirrored if goal.view.mirrored else term.motif
        if end := self._played(motif, goal.view, goal.state, goal.state.cursor):
            self.chart.answer(goal, end, CERTAIN, CERTAIN, factor)

    def _played(
        self, motif: NoteRun, view: Transform, state: ChartState, cursor: int
    ) -> ChartState | None:
        time: Ticks | None
        if view.mode is PlayMode.HEARD:
            time = self.target.match(motif, view, state.time, cursor)
        elif view.mode is PlayMode.SILENT:
            time = None if motif.tones else state.time
        else:
            time = state.time + scaled(motif.length, view.scale)
        if time is None:
            return None
        if not view.keeps_notes:
            return ChartState(time, state.cursor, state.bindings)
        is_timed = view.mode is PlayMode.TIMED
        notes = NoteRun((), motif.length) if is_timed else motif.played(view.key, cursor)
        return ChartState(time, state.cursor, state.bindings, notes)

    def _silently(self, goal: Goal, until: Ticks) -> None:
        """Derive a term as silence, in which it does not matter how the rests are divided."""
        view = Transform(PlayMode.SILENT, goal.view.key, goal.view.keeps_notes)

        def finish(end: ChartState, node: int) -> None:
            self.chart.answer(goal, end._replace(time=until), node)

        self.chart.ask(goal.term, view, goal.state._replace(time=0), False, 0, finish)

    def _choice(self, goal: Goal, term: t.ChoiceTerm) -> None:
        view = goal.view
        is_heard = view.mode is PlayMode.HEARD
        if term.recurs and term.length and is_heard and self._skips(goal, term.length):
            return
        # Without pitches to guide it, a search of bindings or recursion could run wild.
        tests_rhythm = is_heard and term.recalls == frozenset() and "recursion" not in term.holds
        by_rhythm = defaultdict(list)
        for option in self._fitting(term, view, goal.state):
            if option.rhythm and tests_rhythm:
                by_rhythm[option.rhythm].append(option)
            else:
                self._choose(goal, option)
        for rhythm, options in by_rhythm.items():

            def fits(end: ChartState, node: int, options: list[t.TermOption] = options) -> None:
                while options:
                    self._choose(goal, options.pop())

            plain = view._replace(keeps_notes=False, stages=(), any_pitch=True)
            self.chart.ask(rhythm, plain, goal.state, goal.last, goal.depth, fits)

    def _choose(self, goal: Goal, option: t.TermOption) -> None:
        view, state, factor, answer = goal.view, goal.state, option.factor, self.chart.answer
        if isinstance(option.term, t.NotesTerm):
            self._notes(goal, option.term, factor)
            return

        def chosen(end: ChartState, node: int) -> None:
            answer(goal, end, node, CERTAIN, factor)

        depth = goal.depth - (self._logs[factor] if goal.term.recurs or option.rhythm else 0)
        self.chart.ask(option.term, view, state, goal.last, depth, chosen)

    def _skips(self, goal: Goal, length: Ticks) -> bool:
        """Deal at once with a term whose time holds no note, or ends within one.

        Without this, a rule that divides its time again and again would have no end.
        """
        view, time, target = goal.view, goal.state.time, self.target
        end = time + scaled(length, view.scale) * (-1 if view.backwards else 1)
        if max(time, end) > target.heard_until(view):
            return False
        if target.next_note(time) == target.next_note(end):
            self._silently(goal, end)
            return True
        is_plain = view.legato == view.legato_after_cut == 1 and "overhang" not in goal.term.holds
        return is_plain and target.splits_a_note(max(time, end))

    def _fitting(
        self, term: t.ChoiceTerm, view: Transform, state: ChartState
    ) -> Iterable[t.TermOption]:
        """Return the options, without those whose first note is plainly wrong."""
        target = self.target
        is_turned = view.backwards or view.mirrored
        if view.mode is not PlayMode.HEARD or is_turned or state.time >= target.heard_until(view):
            return term.options
        note = target.next_note(state.time)
        if note == len(target.onsets) or target.onsets[note] != state.time:
            return term.by_opening.get(None, ())
        fitting = []
        for tone, options in term.by_opening.items():
            if tone is not None and not view.any_pitch:
                pitch, key = tone.read_in(view.key)
                if view.sounds(pitch + state.cursor, key, note) != target.pitches[note]:
                    continue
            fitting += options
        return fitting

    def _row(self, goal: Goal, first: t.Term, rest: t.Term) -> None:
        view, start, chart = goal.view, goal.state, self.chart
        answer = chart.answer

        def go_on(middle: ChartState, before: int) -> None:
            time, notes = middle.time, middle.notes
            if time == start.time and isinstance(goal.term, t.LoopTerm):
                wait = divided(self._bars.bar_at(time).end - time, view.scale)
                if not (waited := self._played(NoteRun((), wait), view, middle, 0)):
                    return
                time, notes = waited.time, waited.notes

            def finish(end: ChartState, after: int) -> None:
                if notes is not None and end.notes is not None:
                    chart.notes_copied += len(notes.tones) + len(end.notes.tones)
                    end = end._replace(notes=joined(notes, end.notes))
                answer(goal, end, before, after)

            if time > view.stop and not isinstance(view.stop, float):
                time = view.stop
            depth = 0 if self._moves_on(view, start.time, time) else goal.depth
            state = ChartState(time, middle.cursor, middle.bindings)
            chart.ask(rest, view, state, goal.last, depth, finish)

        if not isinstance(first, t.NotesTerm):
            chart.ask(first, view, start, False, goal.depth, go_on)
        elif played := self._played(first.motif, view, start, start.cursor):
            go_on(played, CERTAIN)

    def _moves_on(self, view: Transform, start: Ticks, end: Ticks) -> bool:
        """Tell whether this is a step of a kind that can only be taken so many times."""
        if view.mode is PlayMode.HEARD:
            return self.target.next_note(start) != self.target.next_note(end)
        return view.stop != inf and start // TICKS_PER_BEAT != end // TICKS_PER_BEAT

    def _recall(self, goal: Goal, name: str) -> None:
        view, state, bindings = goal.view, goal.state, goal.state.bindings
        places = [place for place, binding in enumerate(bindings) if binding[0] == name]
        if not places:
            return
        place, bound = places[-1], bindings[places[-1]][1]
        if isinstance(bound, NoteRun):
            if end := self._played(bound, view, state, state.cursor):
                self.chart.answer(goal, end)
            return
        in_place = bound.key is view.key or view.mode is not PlayMode.HEARD
        if in_place:
            # All of it is drawn, even where `truncate` lets only some be heard.
            stop = view.stop if view.cut == inf else inf
            moved = view.under(BoundOperator(ParsedAs.MOVE, (1, state.cursor)))
            inner = moved._replace(key=bound.key, keeps_notes=True, stop=stop)
        else:
            inner = Transform(PlayMode.APART, bound.key, keeps_notes=True)

        def drawn(end: ChartState, node: int) -> None:
            assert end.notes is not None
            known = (*end.bindings, (name, end.notes), *bindings[place + 1 :])
            notes = end.notes.played(view.key, state.cursor) if view.keeps_notes else None
            after: ChartState | None = ChartState(end.time, state.cursor, known, notes)
            if not in_place:
                after = self._played(end.notes, view, state._replace(bindings=known), state.cursor)
            if after:
                self.chart.answer(goal, after, node)

        start = ChartState(state.time if in_place else 0, 0, bindings[:place])
        self.chart.ask(bound.item, inner, start, False, goal.depth, drawn)
