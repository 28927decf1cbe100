"""Chooses a voice's clef, or two staves where one would need too many ledger lines."""

from collections import Counter
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from perform.files.notation.content import WrittenNote
from perform.music.general_midi import PROGRAMS
from perform.music.pitch import MIDDLE_C


class Clef(NamedTuple):
    """A clef: its sign, the line that it is on, and the octaves by which it transposes."""

    sign: str
    line: int
    octaves: int
    middle: int  # the pitch on the middle line


TREBLE, BASS, ALTO = Clef("G", 2, 0, 71), Clef("F", 4, 0, 50), Clef("C", 3, 0, 60)
TENOR, HIGH, LOW = Clef("G", 2, -1, 59), Clef("G", 2, 1, 83), Clef("F", 4, -1, 38)
PERCUSSION = Clef("percussion", 2, 0, 71)


def _programs(first: str, last: str) -> range:
    return range(PROGRAMS[first], PROGRAMS[last] + 1)


_CUSTOMARY = {
    PROGRAMS["viola"]: ALTO,
    PROGRAMS["contrabass"]: LOW,
    PROGRAMS["tenor-sax"]: TENOR,
    **{PROGRAMS[name]: HIGH for name in ("piccolo", "celesta", "glockenspiel", "xylophone")},
    **dict.fromkeys(_programs("acoustic-guitar-nylon", "guitar-harmonics"), TENOR),
    **dict.fromkeys(_programs("acoustic-bass", "synth-bass-2"), LOW),
}
_KEYBOARDS = {*_programs("piano", "clavinet"), *_programs("hammond", "accordion"), PROGRAMS["harp"]}

# In semitones from the middle line.
_ONE_LEDGER_LINE, _KEYBOARD_REACH, _FOUR_LEDGER_LINES = 11, 15, 20
_A_HAND = 12


def staves_of(
    notes: list[WrittenNote], name: str, program: int | None
) -> list[tuple[Clef, list[WrittenNote]]]:
    """Return a clef and notes for one staff, or for two if the voice's range is wide."""
    counts = Counter(note.pitch for note in notes)

    def beyond(clef: Clef, reach: int) -> float:
        """How far the notes lie outside a reach, on average."""
        outside = (max(0, abs(pitch - clef.middle) - reach) * n for pitch, n in counts.items())
        return sum(outside) / max(1, len(notes))

    penalties = {TREBLE: 0.0, BASS: 0.0, HIGH: 4.0, LOW: 1.5}
    if customary := TENOR if name.casefold() == "tenor" else _CUSTOMARY.get(program or 0):
        penalties[customary] = -3
    clef = min(penalties, key=lambda each: penalties[each] + beyond(each, _ONE_LEDGER_LINE))
    reach = _KEYBOARD_REACH if (program or 0) in _KEYBOARDS else _FOUR_LEDGER_LINES
    is_wide = beyond(clef, reach) > 0.05
    upper, lower = _hands(notes) if is_wide else (notes, [])
    return [(TREBLE, upper), (BASS, lower)] if upper and lower else [(clef, notes)]


def _hands(notes: list[WrittenNote]) -> tuple[list[WrittenNote], list[WrittenNote]]:
    """They part at middle C, but a chord that one hand can hold stays whole."""
    upper: list[WrittenNote] = []
    lower: list[WrittenNote] = []
    for _, group in groupby(notes, attrgetter("start", "end")):
        chord = list(group)
        bottom, top = chord[0].pitch, chord[-1].pitch
        for note in chord:
            height = (bottom + top) / 2 if top - bottom < _A_HAND else note.pitch
            (upper if height >= MIDDLE_C else lower).append(note)
    return upper, lower
