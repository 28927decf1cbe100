"""Spells one bar of one line in note values that show its meter, with tuplets and beams."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from perform.files.notation.spans import FINEST, BarDivision, bar_span
from perform.files.notation.tuplets import Tuplet, tuplets_in
from perform.music.beat import TICKS_PER_BEAT
from perform.music.notes import Meter

_EIGHTH = TICKS_PER_BEAT // 2
_PLAIN = [FINEST << doublings for doublings in range(9)]  # up to a breve
_VALUES = frozenset([*_PLAIN, *(3 * each for each in _PLAIN[:-1])])


class NoteValue(NamedTuple):
    """How a note or rest looks. `written` is the ticks that it would last outside a tuplet."""

    written: int
    tuplet: tuple[int, int, int] | None = None  # so many, in the time of so many, of this length
    opens: bool = False
    closes: bool = False
    beams: tuple[str, ...] = ()


class Slot(NamedTuple):
    """A place for a note or rest, within the stretch of that number between two cuts."""

    start: int
    end: int
    stretch: int
    value: NoteValue


@lru_cache(maxsize=4096)
def slots_of(meter: Meter, cuts: tuple[int, ...], rests: tuple[bool, ...]) -> tuple[Slot, ...]:
    """Divide one bar of one layer into notes and rests that can be written.

    `cuts` run from 0 to the barline, and `rests` tell the silent stretches between them.
    """
    bar = bar_span(meter)
    tuplets = tuplets_in(bar, cuts)
    assert tuplets is not None, "rounding leaves only what can be written"
    edges = sorted({*cuts, *(edge for each in tuplets for edge in each[:2])})
    opening, numbers = {each.start: each for each in tuplets}, {t: n for n, t in enumerate(cuts)}
    slots: list[Slot] = []
    tuplet, stretch = None, 0
    for start, end in pairwise(edges):
        stretch = numbers.get(start, stretch)
        tuplet = tuplet if tuplet and start < tuplet.end else opening.get(start)
        if tuplet:
            slots += _in_tuplet(tuplet, start, end, stretch)
        else:
            for first, last in _plainly(bar, start, end, rests[stretch]):
                slots.append(Slot(first, last, stretch, NoteValue(last - first)))
    return tuple(_beamed(bar, tuplets, slots, rests))


def _in_tuplet(tuplet: Tuplet, start: int, end: int, stretch: int) -> Iterator[Slot]:
    step = (tuplet.end - tuplet.start) // tuplet.actual
    ratio = tuplet.actual, tuplet.normal, tuplet.unit
    while start < end:
        left = range(1, (end - start) // step + 1)
        steps = max(each for each in left if each * tuplet.unit in _VALUES)
        stop = start + steps * step
        value = NoteValue(steps * tuplet.unit, ratio, start == tuplet.start, stop == tuplet.end)
        yield Slot(start, stop, stretch, value)
        start = stop


def _plainly(span: BarDivision, start: int, end: int, is_rest: bool) -> Iterator[tuple[int, int]]:
    """The pieces of a note that ties join, or of a rest."""
    if end - start in _VALUES and (start, end) == span[:2]:
        yield start, end
        return
    touched = [part for part in span.parts if part.start < end and start < part.end]
    if len(touched) > 1 and end - start in _VALUES and _reads_well(span, start, end, is_rest):
        yield start, end
    elif len(touched) == 3 and not is_rest and (start == span.start) != (end == span.end):
        split = touched[2 if start == span.start else 1].start
        yield from _plainly(span, start, split, is_rest)
        yield from _plainly(span, split, end, is_rest)
    else:
        for part in touched:
            yield from _plainly(part, max(start, part.start), min(end, part.end), is_rest)


def _reads_well(span: BarDivision, start: int, end: int, is_rest: bool) -> bool:
    """Whether one symbol may cross the parts of a span: dotted notes and simple syncopations do."""
    parts = span.parts
    edges = {span.start, *(part.end for part in parts)}
    if is_rest:
        return start == span.start and end in edges and not span.members
    halves = {part.parts[0].end for part in parts if part.length > FINEST and len(part.parts) == 2}
    if len(parts) == 3 and start in halves and end - start != parts[0].length:
        return False  # 3/4 must not look like 6/8
    return {start, end} <= edges | halves


def _beamed(
    bar: BarDivision, tuplets: list[Tuplet], slots: list[Slot], rests: Sequence[bool]
) -> Iterator[Slot]:
    groups = [*(BarDivision(each.start, each.end) for each in tuplets), *_beam_spans(bar, slots)]
    groups.sort(key=lambda each: -each.length)  # the widest that holds a note wins

    def group_start(slot: Slot) -> int | None:
        if rests[slot.stretch] or slot.value.written >= TICKS_PER_BEAT:
            return None
        return next(each.start for each in groups if each.start <= slot.start < each.end)

    for start, group in groupby(slots, group_start):
        run = list(group)
        if start is None or len(run) == 1:
            yield from run
            continue
        flags = [0, *(_flags(slot.value.written) for slot in run), 0]
        for slot, before, own, after in zip(run, flags, flags[1:], flags[2:], strict=False):
            beams = (_beam(level < before, level < after, not before) for level in range(own))
            yield slot._replace(value=slot.value._replace(beams=tuple(beams)))


def _beam_spans(span: BarDivision, slots: list[Slot]) -> list[BarDivision]:
    """Beams go by the pulse, but four plain eighths share one."""
    inside = [slot for slot in slots if span.start <= slot.start < span.end]
    is_four = span.length == 4 * _EIGHTH and [s.value for s in inside] == [NoteValue(_EIGHTH)] * 4
    if is_four or not span.members:
        return [span]
    return [each for member in span.members for each in _beam_spans(member, inside)]


def _flags(written: int) -> int:
    return ((TICKS_PER_BEAT - 1) // written).bit_length()


def _beam(from_before: bool, to_after: bool, is_first: bool) -> str:
    """In music21's words: a kind, or the direction of a hook."""
    if from_before:
        return "continue" if to_after else "stop"
    return "start" if to_after else "right" if is_first else "left"
