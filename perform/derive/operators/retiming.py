"""`tie` and `rhythm`: they stream, but must read their item a little ahead of what they play."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count, groupby

from perform.derive.chance import ChoiceKey
from perform.derive.limits import FOREVER, LONGEST_TIE
from perform.derive.operators.stages import with_length
from perform.derive.runtime.context import Context
from perform.derive.runtime.drawing import proceed
from perform.derive.runtime.emit import emit
from perform.derive.runtime.line import NO_LOCALS, Line, Locals, Player
from perform.derive.runtime.motif import SHAPES, Motif, stretched
from perform.derive.runtime.scope import Join
from perform.derive.runtime.tone import Mark, Tone
from perform.derive.trace import Site
from perform.music.beat import Exact, Ticks
from perform.music.memo import Memo
from perform.music.notes import START
from perform.music.pitch import Pitch


class Reader:
    """A reader of an item, which may be endless, that draws no further than it is asked.

    What is `made` of the item's tones is sent on in batches, each time that more must be drawn.
    """

    def __init__(
        self,
        line: Line,
        site: Site,
        item: Player,
        context: Context,
        local: Locals,
        place: ChoiceKey,
    ) -> None:
        self.site = site
        self.context = context
        self.scope = line.scope.inner(line.now)
        self.inner_line = Line(self.scope, site, Join(line.time), line.cursor, FOREVER)
        self.inner_line.floor, self.inner_line.improvised = line.floor, line.improvised
        self.inner_line.begin(item, context.isolated(), local, place)
        self.drawn_to: Ticks = line.time  # all that starts earlier has been drawn
        self.end: Ticks = FOREVER  # of the item's length, once that is known
        self.onsets: dict[Ticks, list[Tone]] = {}
        self.made: list[Tone] = []
        self._starts: list[Ticks] = []

    def next_time(self) -> Ticks | None:
        """Return the earliest time at which there can be another tone."""
        if self._starts and self._starts[0] < self.drawn_to:
            return self._starts[0]
        return self.drawn_to if self.scope.queue else None

    def take(self, time: Ticks) -> list[Tone]:
        """Remove and return the tones at `time`, which `next_time` gave and has been drawn."""
        starts = self._starts
        return self.onsets.pop(heappop(starts)) if starts and starts[0] == time else []

    def draw(self, line: Line, time: Ticks) -> Iterator[None]:
        """Give way if the line must, and draw every tone that starts by `time` into `onsets`."""
        self.send(line)
        line.culprit = self.site
        line.steps_left -= 4
        if line.steps_left <= 0 or line.time >= line.horizon:
            yield
        if time < self.drawn_to:
            return
        scope, onsets = self.scope, self.onsets
        scope.horizon, scope.now, line.inner = time // 1 + 1, line.now, scope
        yield
        for tone in scope.tones:
            if tone[0] in onsets:
                onsets[tone[0]].append(tone)
            else:
                onsets[tone[0]] = [tone]
                heappush(self._starts, tone[0])
        scope.tones.clear()
        self.drawn_to = scope.queue[0][0] if scope.queue else FOREVER
        if not self.inner_line.join.lines:
            self.end = self.inner_line.join.time

    def send(self, line: Line) -> None:
        """Emit the tones that have been `made` so far."""
        if tones := self.made:
            self.made = []
            if (legato := self.context.shape.legato) != 1:
                tones = stretched(tones, 1, legato)
            emit(line, self.context, tones, self.scope.has_changes, 0, 0)


def tied(line: Line, reader: Reader) -> Iterator[None]:
    """Play an item with its touching notes joined. Yields whenever the line must wait."""
    yield from _tie(line, reader, past_end=False)
    line.time, line.cursor = reader.end, reader.inner_line.cursor
    if reader.next_time() is not None:
        # The item is over, but its branches are not.
        def play_on(branch: Line, *_: object) -> bool:
            return proceed(branch, _tie(branch, reader, past_end=True))

        line.forks += 1
        line.fork(line.scope, reader.site, Join(line.time), play_on, reader.context, NO_LOCALS, 0)


def _tie(line: Line, reader: Reader, past_end: bool) -> Iterator[None]:
    onsets, heard = reader.onsets, min(1, reader.context.defaults.traits.legato)
    while (time := reader.next_time()) is not None and (past_end or time < reader.end):
        if time > line.time:
            line.time = time
        line.steps_left -= 1
        if time >= reader.drawn_to or line.steps_left <= 0:
            yield from reader.draw(line, time)
        joined = []
        for start, length, pitch, mark, origin in reader.take(time):
            sound, notes = _SOUNDS[pitch, mark], 1
            # An endless tie has to stop somewhere: where it is cut anyway, or else at a limit.
            while length and notes < LONGEST_TIE and start + length * heard < line.cut:
                if (end := start + length) >= reader.drawn_to:
                    yield from reader.draw(line, end)
                longest = None
                for tone in onsets.get(end, ()):
                    if _SOUNDS[tone[2:4]] == sound and (not longest or tone[1] > longest[1]):
                        longest = tone
                if not longest:
                    break
                onsets[end].remove(longest)
                length, notes = length + longest[1], notes + 1
            joined.append((start, length, pitch, mark, origin))
        reader.made += joined
    reader.send(line)


def _sound(note: tuple[Pitch, Mark]) -> tuple[object, ...]:
    pitch, mark = note
    if mark.pitched:
        return mark.traits.voice, mark.key.semitones[pitch], mark.traits.follow
    return mark.traits.drum_voice, mark.traits.kind, mark.traits.number


_SOUNDS = Memo(_sound)


def _slots(rhythm: Motif, unit: Ticks, start: Ticks) -> Iterator[tuple[Ticks, Ticks, Exact]]:
    """Return the start, length and legato of each note of a rhythm, round and round."""
    if unit not in rhythm.readings:
        tones, length, _ = rhythm.fit(SHAPES[unit, rhythm.shape.key, 1])
        notes = [tone for tone in tones if not tone[3].is_change]
        longest = [max(onset, key=lambda tone: tone[1]) for _, onset in groupby(notes, START)]
        slots = [(tone[0], tone[1], tone[3].traits.legato) for tone in longest]
        period = length if length > slots[-1][0] else slots[-1][0] + slots[-1][1]
        rhythm.readings[unit] = slots, period
    slots, period = rhythm.readings[unit]
    for turn in count():
        for onset, length, legato in slots:
            yield start + turn * period + onset, length, legato


def in_rhythm(line: Line, reader: Reader, rhythm: Motif) -> Iterator[None]:
    """Play an item's notes in a rhythm. Yields whenever the line must wait."""
    end = line.time
    changes: list[Tone] = []  # they go with the next note
    for start, length, legato in _slots(rhythm, reader.context.shape.unit, line.time):
        # The next note is drawn by the time the last one ends, since the item may end there.
        line.time = end if end < start else start
        reader.scope.next_onset = start
        notes: list[Tone] = []
        while not notes and (time := reader.next_time()) is not None:
            line.steps_left -= 1
            if time >= reader.drawn_to or line.steps_left <= 0:
                yield from reader.draw(line, time)
            for tone in reader.take(time):
                if tone[3].is_change:
                    changes.append(tone)
                else:
                    notes.append(with_length(tone, start, length, legato))
        if changes:
            reader.made += [with_length(tone, start if notes else end, 0) for tone in changes]
            changes.clear()
        if not notes:
            line.time, line.cursor = end, reader.inner_line.cursor
            reader.send(line)
            return
        reader.made += notes
        end = start + length
