"""Pitches and note names.

A `Pitch` is a scale step, an octave and a semitone offset, kept apart until output. They are packed
into one integer as signed digits. Every transposition and mirror is then ``sign * pitch + shift``,
and any stack of them folds into one sign and one shift.
"""

import re
from typing import NamedTuple, TypeAlias

Pitch: TypeAlias = int

_BASE = 1 << 40
OCTAVE = _BASE
SEMITONE = _BASE**2
_VOICED = _BASE**3
VOICING_OCTAVE = OCTAVE + _VOICED
"""An octave that is also counted apart, so that harmony can look through `revoice` and `range`."""

MIDDLE_C = 60
LETTERS = "CDEFGAB"
MAJOR = (0, 2, 4, 5, 7, 9, 11)


def _split(number: int) -> tuple[int, int]:
    higher, digit = divmod(number + _BASE // 2, _BASE)
    return higher, digit - _BASE // 2


def parts(pitch: Pitch) -> tuple[int, int, int]:
    """Unpack a pitch: its step (0 is the tonic), octave (0 is octave 4) and offset in semitones."""
    higher, step = _split(pitch)
    higher, octave = _split(higher)
    return step, octave, _split(higher)[1]


def unvoiced(pitch: Pitch) -> Pitch:
    """Return the pitch without the octaves that `revoice` or `range` has moved it by."""
    return pitch - (pitch + _VOICED // 2) // _VOICED * VOICING_OCTAVE


def octaves_into(semitone: int, lowest: int, highest: int) -> int:
    """Return the fewest octaves, up or down, that bring a MIDI number into a range."""
    if semitone < lowest:
        return -((semitone - lowest) // 12)
    return min(0, (highest - semitone) // 12)


def major_scale(steps: int) -> int:
    """Return the number of semitones in so many steps of a major scale."""
    return 12 * (steps // 7) + MAJOR[steps % 7]


def accidentals(signs: str) -> int:
    """Return the semitones that a string of sharps (``#``) and flats (``b``) adds up to."""
    return signs.count("#") - signs.lower().count("b")


class Spelling(NamedTuple):
    """A written note: its letter, counted in letters from middle C, and its MIDI number."""

    letter: int
    semitone: int

    @property
    def accidental(self) -> int:
        """The number of sharps, or of flats if negative."""
        return self.semitone - MIDDLE_C - major_scale(self.letter)

    @property
    def name(self) -> str:
        """Its name without the octave, such as ``F#``."""
        return LETTERS[self.letter % 7] + "#" * self.accidental + "b" * -self.accidental

    def above(self, letters: int, semitones: int) -> "Spelling":
        """Return the note that is so many letters and semitones higher."""
        return Spelling(self.letter + letters, self.semitone + semitones)


NOTE_NAME = re.compile(r"([a-g])(#{0,2}|b{0,2})([0-9]?)", re.IGNORECASE | re.ASCII)


def read_note(name: str) -> Spelling | None:
    """Read a name such as ``F#3``. With no octave, as in ``Bb``, it is in octave 4."""
    match = NOTE_NAME.fullmatch(name)
    if match is None:
        return None
    letter = LETTERS.index(match[1].upper()) + 7 * (int(match[3] or 4) - 4)
    return Spelling(letter, MIDDLE_C + major_scale(letter) + accidentals(match[2]))


def note_name(semitone: int) -> str:
    """Return the name of a MIDI number, as a grammar would write it."""
    names = ("c", "c#", "d", "eb", "e", "f", "f#", "g", "ab", "a", "bb", "b")
    return f"{names[semitone % 12]}{semitone // 12 - 1}"
