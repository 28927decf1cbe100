"""The way in. One derivation serves rendering and the stage: lazy, resumable and in time order."""

from bisect import bisect_left
from operator import itemgetter

from perform.derive.chance import salt_of
from perform.derive.chart import ChartReader
from perform.derive.compiler.grammar import Compiler
from perform.derive.library import Library
from perform.derive.limits import FOREVER, Fault
from perform.derive.players.learned import Models
from perform.derive.requests import ModelRunner
from perform.derive.runtime import scheduler
from perform.derive.runtime.context import Context
from perform.derive.runtime.follow import FollowingNote
from perform.derive.runtime.line import NO_LOCALS, Line
from perform.derive.runtime.motif import SHAPES
from perform.derive.runtime.scope import DerivedOutput, Join, Scope
from perform.derive.runtime.tone import DEFAULTS, Tone, Traits
from perform.derive.timeline import Controls, Timeline
from perform.derive.trace import Site
from perform.language.source import GrammarError
from perform.language.syntax import HELD, Grammar
from perform.music.bars import BarGrid
from perform.music.beat import TICKS_PER_BEAT, Ticks
from perform.music.notes import DRUM_VOICE, START, ChordChange, Passage
from perform.music.pitch import SEMITONE

_START_AND_VOICE = itemgetter(0, 1)
_TRACED_APPROACH = 256 * TICKS_PER_BEAT
_SLIVER = TICKS_PER_BEAT // 12  # of a wrong note before a late chord: a file is better without it


class Derivation:
    """The music that a grammar, a seed and a timeline give, from `start` on.

    With `trace`, each event's origin is a `Trace`, and otherwise a `Site`. A `forgiving`
    derivation notes a fault and rests that line until the next barline, where others raise it.
    Given a list for `tones`, it puts its notes there in the engine's form, and hands none over.
    """

    def __init__(
        self,
        grammar: Grammar,
        seed: int,
        timeline: Timeline | None = None,
        *,
        start: Ticks = 0,
        trace: bool = False,
        forgiving: bool = False,
        library: Library | None = None,
        models: Models | None = None,
        runner: ModelRunner | None = None,
        tones: list[Tone] | None = None,
    ) -> None:
        heading = grammar.heading
        self.grammar = grammar
        self.frontier: Ticks = start
        """The first tick that no line has been asked to derive: the stamp for a new event."""
        self.reached: Ticks = start
        """All that starts before this tick has been handed over."""
        self.steps = 0
        self._start = start
        self.last_sound: Ticks = start
        self._controls = Controls(grammar, timeline or Timeline())
        self._controls.catch_up()
        self.compiler = Compiler(
            grammar, self._controls, library or Library(), models, runner, trace
        )
        self.bars = BarGrid.played(heading, start)
        self._output = DerivedOutput(self.bars, forgiving)
        self._scope = Scope(self._output)
        self._output.tones = tones
        self._scope.is_detailed = tones is not None or HELD in grammar.played
        self._chart = ChartReader(start)
        self.following: list[FollowingNote] = []
        """Those notes of the last passage that a later held chord may yet change."""
        self._length = Join(start)
        names = [voice.name for voice in heading.voices]
        drums = names.index(DRUM_VOICE) if DRUM_VOICE in names else 0
        defaults = DEFAULTS[Traits(key=heading.key, drum_voice=drums), names[0]]
        shape, shift = SHAPES[TICKS_PER_BEAT, heading.key, 1], grammar.transposition * SEMITONE
        context = Context(shape, defaults, 1, shift, None, {}, None)
        piece = self.compiler.axiom(grammar.start)
        line = Line(self._scope, Site(grammar.start, piece.node.at), self._length, 0, FOREVER)
        line.begin(piece.play, context, NO_LOCALS, salt_of("seed", seed))

    @property
    def end(self) -> Ticks | None:
        """The piece's extent, once all of it has been handed over."""
        output = self._output
        if self._scope.queue or output.events or output.changes or output.following:
            return None
        return max(self._length.time, self.last_sound)

    @property
    def next_time(self) -> Ticks:
        """Nothing more is chosen, and nothing starts, before this tick."""
        waiting = (self._scope.queue, self._output.events, self._output.changes)
        starts = [note.start for note, _ in self._output.following[:1]]
        return min([*starts, *(each[0][0] for each in waiting if each)], default=FOREVER)

    @property
    def is_waiting(self) -> bool:
        """Whether a line is waiting for a model."""
        return self._output.is_waiting

    def pass_over(self, until: Ticks, is_catching_up: bool = False) -> None:
        """Say that nothing before `until` will be played, so most of its tracing can be saved.

        The opening is still traced, and so is the approach, for the items that are under way.
        A model that has not answered by then is late, unless this text `is_catching_up`.
        """
        self._output.is_catching_up = is_catching_up
        self._output.present = until
        self._output.untraced = (self._start, until - _TRACED_APPROACH)

    def advance(self, until: Ticks, steps: int | None = None) -> Passage:
        """Derive and hand over what starts before `until`.

        If `steps` run out first, `reached` stays short of it, and later calls bring the rest. A
        forgiving derivation hands over what its other lines have made meanwhile.
        """
        for name in self._controls.catch_up() & self.compiler.rules.keys():
            self.compiler.rules[name].refresh(self._controls)
        self.frontier = self._scope.horizon = until = max(until, self.frontier)
        try:
            self.steps += scheduler.run(self._scope, steps)
        except Fault as fault:
            raise fault.located(self.grammar.source) from None
        self.reached = self._settled() if self._scope.is_due else until
        if not self._output.forgiving:
            until = self.reached
        events, changes = self._output.events, self._output.changes
        if self._scope.is_detailed:
            self.following = self._follow_held(until)
        events.sort()
        changes.sort(key=_START_AND_VOICE)
        notes = events[: bisect_left(events, until, key=START)]
        changed = changes[: bisect_left(changes, until, key=START)]
        del events[: len(notes)], changes[: len(changed)]
        ends = [start + length for start, _, _, length, _, _, _ in notes]
        self.last_sound = max(self.last_sound, *ends, changed[-1].start if changed else 0)
        return Passage(notes, changed, self.reached, self.grammar.heading.swing, self._chords())

    def _follow_held(self, until: Ticks) -> list[FollowingNote]:
        """Add the notes that follow ``$held`` and start before `until` to the output's events."""
        output, controls, following = self._output, self._controls, []
        output.following.sort(key=lambda each: each[0].start)
        count = bisect_left(output.following, until, key=lambda each: each[0].start)
        for derived, follow in output.following[:count]:
            if output.is_catching_up:  # nobody will hear it
                output.events.append(derived)
                continue
            first, last = controls.held_by(derived.start), controls.held_by(derived.end)
            note = FollowingNote(derived, follow, controls.held[first].symbol)
            for at, symbol, restrikes_at in controls.held[first + 1 : last + 1]:
                ended, _ = note.change(symbol, at, restrikes_at)
                output.events += (each for each in ended if each.length > _SLIVER)
            output.events += note.notes
            following.append(note)
        del output.following[:count]
        return following

    def _chords(self) -> list[ChordChange]:
        output, end = self._output, self.end
        for tone in output.charts:
            self._chart.add(tone)
        output.charts.clear()
        since = output.untraced[1]  # what is long past needs no chords either
        return self._chart.advance(since, self.reached if end is None else min(end, self.reached))

    def _settled(self) -> Ticks:
        """Return the last whole beat that all lines have reached, as swing works by the beat."""
        return max(self.reached, self._scope.queue[0][0] // TICKS_PER_BEAT * TICKS_PER_BEAT)

    def take_faults(self) -> list[GrammarError]:
        """Return and forget the faults that a forgiving derivation has met."""
        faults = {str(fault): fault for fault in self._output.faults}
        self._output.faults.clear()
        return [fault.located(self.grammar.source) for fault in faults.values()]
