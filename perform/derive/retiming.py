"""`tie` and `rhythm`: they stream, but must read their item a little ahead of what they play."""

from collections.abc import Iterator
from itertools import count, groupby

from perform.derive.context import Context
from perform.derive.drawing import Reader, proceed
from perform.derive.emit import emit
from perform.derive.limits import LONGEST_TIE
from perform.derive.line import NO_LOCALS, Join, Line
from perform.derive.marks import Tone
from perform.derive.motif import SHAPES, START, Motif, stretched
from perform.derive.stages import with_length
from perform.derive.trace import Site
from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks


def _send(line: Line, context: Context, reader: Reader, tones: list[Tone]) -> None:
    if context.shape.legato != 1:
        tones = stretched(tones, 1, context.shape.legato)
    if tones:
        emit(line, context, tones, reader.scope.has_changes, 0, 0)


def tied(line: Line, site: Site, context: Context, reader: Reader) -> Iterator[None]:
    yield from _tie(line, context, reader, past_end=False)
    line.time, line.cursor = reader.drawer.join.time, reader.drawer.cursor
    if reader.next_time() is not None:
        # The item is over, but its branches are not.
        def play_on(branch: Line, *_: object) -> bool:
            return proceed(branch, _tie(branch, context, reader, past_end=True))

        line.forks += 1
        line.fork(line.scope, site, Join(line.time), play_on, context, NO_LOCALS, 0)


def _tie(line: Line, context: Context, reader: Reader, past_end: bool) -> Iterator[None]:
    while (time := reader.next_time()) is not None:
        if not past_end and reader.end is not None and time >= reader.end:
            return
        line.time = max(line.time, time)
        joined = []
        for start, length, pitch, mark, origin in (yield from reader.take(line, time)):
            sound = _sound((start, length, pitch, mark, origin))
            while length and _may_go_on(line, context, start, length):
                yield from reader.reach(line, start + length)
                following = reader.onsets.get(start + length, [])
                same = [tone for tone in following if tone[1] and _sound(tone) == sound]
                if not same:
                    break
                longest = max(same, key=lambda tone: tone[1])
                following.remove(longest)
                length += longest[1]
                line.fuel -= 1
            joined.append((start, length, pitch, mark, origin))
        _send(line, context, reader, joined)


def _may_go_on(line: Line, context: Context, start: Ticks, length: Ticks) -> bool:
    """An endless tie has to stop somewhere: where it is cut anyway, or else at a limit."""
    heard = length * min(1, context.manner.traits.legato)
    return length < LONGEST_TIE * TICKS_PER_BEAT and start + heard < line.cut


def _sound(tone: Tone) -> tuple[object, ...]:
    _, _, pitch, mark, _ = tone
    if mark.pitched:
        return mark.traits.voice, mark.key.semitones[pitch]
    return mark.traits.drum_voice, mark.traits.kind, mark.traits.number


def _slots(rhythm: Motif, unit: Ticks, start: Ticks) -> Iterator[tuple[Ticks, Ticks, Exact]]:
    """The start, length and legato of each note of a rhythm, round and round."""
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


def in_rhythm(line: Line, context: Context, reader: Reader, rhythm: Motif) -> Iterator[None]:
    end = line.time
    for start, length, legato in _slots(rhythm, context.shape.unit, line.time):
        # The next note is drawn by the time the last one ends, since the item may end there.
        line.time = min(end, start)
        reader.scope.lands = start
        tones: list[Tone] = []
        while all(tone[3].is_change for tone in tones):
            if (time := reader.next_time()) is None:
                _send(line, context, reader, [with_length(tone, end, 0) for tone in tones])
                line.time, line.cursor = end, reader.drawer.cursor
                return
            tones += yield from reader.take(line, time)
        placed = [with_length(tone, start, length if tone[1] else 0, legato) for tone in tones]
        _send(line, context, reader, placed)
        end = start + length
