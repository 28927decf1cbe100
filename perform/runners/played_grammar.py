"""Turns what has just been played into a grammar."""

from collections.abc import Sequence
from fractions import Fraction

from perform.models.analysis.keys import key_of_notes
from perform.models.induction.style import style_grammar
from perform.music.beat import exact
from perform.music.general_midi import PROGRAMS
from perform.music.notes import Meter, Note, Phrase, Voice
from perform.music.work import Work

_PART = Voice("keys", 1, PROGRAMS["piano"])


def grammar_of_playing(phrases: Sequence[Phrase], meter: Meter, tempo: float) -> str:
    """Return the text of a grammar in the style of `phrases`.

    Each phrase is timed from a barline, and may keep to the `tempo` or go its own way.
    """
    key = key_of_notes([note for phrase in phrases for note in phrase.notes])

    def beats(seconds: float) -> Fraction:
        return Fraction(seconds * tempo / 60)

    works = [
        Work(
            "Just played",
            (_PART,),
            tuple(
                Note(beats(start), beats(length), pitch, velocity, _PART.name, channel, "")
                for start, length, pitch, velocity, channel in phrase.notes
            ),
            phrase.notes,
            key,
            meter,
            exact(Fraction(round(tempo))),
            recording=(),
        )
        for phrase in phrases
    ]
    return style_grammar(works, "Just played")
