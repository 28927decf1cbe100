"""What the rows of a take hold.

Beats are exact fractions in strings, counted within their run. Each row carries all that is needed
to play it back, so a take gives the same notes whatever a later engine would derive from its texts.
"""

from fractions import Fraction
from typing import Any

from perform.derive.timeline import Heard, HeldChord, Hold, Marked, Move, Redraw, TimelineEvent, Won
from perform.files.learned.taste import taste_fields
from perform.files.take.lines import TakeRow
from perform.models.taste.taste import Taste
from perform.music.beat import Exact, Ticks, exact, to_beats, to_ticks
from perform.music.key import key_of
from perform.music.notes import FASTEST_TEMPO, SLOWEST_TEMPO, Figure, Heading, Meter, Voice
from perform.music.pitch import Spelling

DAMAGE = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError)
"""All that reading a damaged row may raise."""

_LONGEST_NUMBER = 3000


def beats(ticks: Ticks) -> str:
    """Return ticks as a take writes them: a fraction of beats, such as ``7/2``."""
    return str(to_beats(ticks))


def number(text: str) -> Exact:
    """Parse a whole number or a fraction."""
    numerator, _, denominator = text[:_LONGEST_NUMBER].partition("/")
    return exact(Fraction(int(numerator), int(denominator))) if denominator else int(numerator)


def ticks(text: str) -> Ticks:
    """Parse a fraction of beats, and return it in ticks."""
    return to_ticks(number(text))


def within(value: Any, lowest: Exact | float, highest: Exact | float, kind: Any = int) -> Any:
    """Return the value if it is in range: a stranger's take must not make a broken MIDI file."""
    if not isinstance(value, kind) or not lowest <= value <= highest:
        raise ValueError(value)
    return value


def heading_fields(heading: Heading) -> dict[str, object]:
    """Return a heading as plain values for a row."""
    return {
        "title": heading.title,
        "voices": heading.voices,
        "tempo": str(heading.tempo),
        "meter": heading.meter,
        "tonic": heading.key.tonic,
        "scale": heading.key.scale,
        "swing": str(heading.swing),
    }


def read_heading(fields: dict[str, Any]) -> Heading:
    """Return the heading that `heading_fields` stored, checked."""
    letter, semitone = fields["tonic"]
    top, bottom = fields["meter"]
    return Heading(
        str(fields["title"]),
        tuple(
            Voice(
                str(name),
                within(channel, 1, 16),
                None if program is None else within(program, 0, 127),
            )
            for name, channel, program in fields["voices"]
        ),
        within(number(fields["tempo"]), SLOWEST_TEMPO, FASTEST_TEMPO, Exact),
        Meter(within(top, 1, 255), within(bottom, 1, 64)),
        key_of(
            Spelling(within(letter, 0, 6), within(semitone, 58, 73)),
            tuple(within(step, 0, 11) for step in fields["scale"]),
        ),
        within(number(fields["swing"]), 0, 1, Exact),
    )


def timeline_row(event: TimelineEvent) -> TakeRow:
    """Return the row for one event of the timeline."""
    at = beats(event.at)
    match event:
        case Move():
            value = None if event.value is None else str(event.value)
            return ["move", at, event.name, value, event.edition, beats(event.glide)]
        case Hold():
            return ["hold", at, *event[1:]]
        case Redraw():
            return ["redraw", at, event.target]
        case Heard():
            return ["heard", at, _figure_fields(event.figure), beats(event.began)]
        case HeldChord():
            return ["held", at, event.symbol]
        case Won():
            return ["won", at, event.ticket, event.draw]
        case Marked():
            assert isinstance(event.taste, Taste)
            return ["marked", at, event.name, taste_fields(event.taste)]
    return ["reply", at, event.ticket, _figure_fields(event.figure)]


def read_steering(row: Any) -> Move | Hold | HeldChord | Redraw:
    """Return the event in a ``move``, ``hold``, ``held`` or ``redraw`` row."""
    match row:
        case ["move", at, name, value, edition, glide]:
            return Move(ticks(at), name, value and number(value), edition, ticks(glide))
        case ["hold", at, target, voice, place]:
            return Hold(ticks(at), target, voice, place)
        case ["held", at, symbol]:
            return HeldChord(ticks(at), symbol)
    return Redraw(ticks(row[1]), row[2])


def _figure_fields(figure: Figure) -> TakeRow:
    return [
        [[str(note.beat), str(note.length), *note[2:]] for note in figure.notes],
        str(figure.beats),
    ]
