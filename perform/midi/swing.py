"""Applies swing: delays the off-beat eighth, and the sixteenths either side of it in proportion."""

from typing import TypeAlias

from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks, divided, scaled, to_beats
from perform.music.memo import Memo
from perform.music.notes import STRAIGHT, EventTuple, Passage

_Spans: TypeAlias = Memo[tuple[Ticks, Ticks], tuple[Ticks, Ticks]]


def _is_duple(ticks: Ticks) -> bool:
    denominator = to_beats(ticks).denominator
    return not denominator & (denominator - 1)


def _delay(within: Ticks, swing: Exact) -> Ticks:
    """Return how much later a point of the beat falls."""
    return scaled(min(within, TICKS_PER_BEAT - within), 2 * swing - 1)


def _swung_span(within: Ticks, length: Ticks, swing: Exact, legato: Exact) -> tuple[Ticks, Ticks]:
    """Return a note's delay and new length. A tuplet, known by its start or length, is unmoved."""
    if not _is_duple(within) or not _is_duple(divided(length, legato)):
        return 0, length
    delay = _delay(within, swing)
    return delay, length + _delay((within + length) % TICKS_PER_BEAT, swing) - delay


def swung(passage: Passage) -> Passage:
    """Return the passage with its swing applied. Each note keeps its beat and place in the list."""
    swing = passage.swing
    if swing == STRAIGHT:
        return passage
    spans_by_legato: dict[int, _Spans] = {}  # by identity, since a Fraction is slow to hash
    events: list[EventTuple] = []
    for start, voice, pitch, length, velocity, origin, legato in passage.events:
        if (spans := spans_by_legato.get(id(legato))) is None:
            spans = spans_by_legato[id(legato)] = _SPANS[swing, legato]
        delay, length = spans[start % TICKS_PER_BEAT, length]
        events.append((start + delay, voice, pitch, length, velocity, origin, legato))
    spans = _SPANS[swing, 1]
    changes = [
        change._replace(start=change.start + spans[change.start % TICKS_PER_BEAT, 0][0])
        for change in passage.changes
    ]
    return Passage(events, changes, passage.end)


def unswung(beat: float, swing: Exact) -> float:
    """Return where a beat that was played with `swing` would be written."""
    (whole, part), late = divmod(beat, 1), float(swing)
    return whole + (part / late / 2 if part <= late else 1 - (1 - part) / (1 - late) / 2)


_SPANS = Memo[tuple[Exact, Exact], _Spans](
    lambda feel: Memo(lambda note: _swung_span(*note, *feel), most=512), most=64
)
