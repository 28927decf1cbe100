"""Writes pitches as degrees of a key, lengths as stretches, and runs of notes as short text."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from perform.music.beat import Exact
from perform.music.general_midi import DRUMS
from perform.music.key import Key
from perform.music.pitch import SEMITONE, parts

REST = "r"
DRUM_WORDS = {pitch: name for name, pitch in reversed(DRUMS.items())}
"""The first name of each drum."""

# Semitones above the tonic that are usually written as lowered tones.
_FLAT_IN_MAJOR, _FLAT_IN_MINOR = (3, 5, 10), (1, 8)


class Degree(NamedTuple):
    """Scale steps above the tonic in octave 4, and semitones above that."""

    step: int
    accidental: int = 0


class Timed(NamedTuple):
    """The text of one item, such as a degree, a rest or a bracket, and its stretch."""

    word: str
    length: Exact = 1


def degree_of(pitch: int, key: Key) -> Degree:
    flats = _FLAT_IN_MINOR if 3 in key.scale else _FLAT_IN_MAJOR
    step, octave, accidental = parts(key.spell(pitch, (pitch - key.tonic.semitone) % 12 in flats))
    return Degree(step + octave * len(key.scale), accidental)


def pitch_of(degree: Degree, key: Key) -> int:
    return key.semitones[degree.step + degree.accidental * SEMITONE]


def degree_text(degree: Degree, key: Key) -> str:
    """As in ``3``, ``4#'`` or ``7b,``."""
    octave, step = divmod(degree.step, len(key.scale))
    signs = "#" * degree.accidental + "b" * -degree.accidental + "'" * octave + "," * -octave
    return f"{step + 1}{signs}"


def stretch_text(length: Exact) -> str:
    """As in ``*2``, ``/4`` or ``*3/2``; nothing for one beat."""
    times = f"*{length.numerator}" if length.numerator != 1 else ""
    return times + (f"/{length.denominator}" if length.denominator != 1 else "")


def run_text(run: Sequence[Timed]) -> str:
    """Items in a row, with shared stretches written once: ``(1 2 3*2 r 5)/4`` or ``(1 2)/2 3``."""
    if not run:
        return "nothing"
    texts = [_grouped(run)]
    unit = Counter(length for _, length in run).most_common(1)[0][0]
    if unit != 1 and all(length % unit == 0 for _, length in run):
        inside = " ".join(word + stretch_text(Fraction(length, unit)) for word, length in run)
        texts.append(f"({inside}){stretch_text(unit)}")
    return min(texts, key=len)


def _grouped(run: Sequence[Timed]) -> str:
    texts = []
    for length, group in groupby(run, lambda each: each.length):
        words, stretch = [each.word for each in group], stretch_text(length)
        inside = " ".join(words)
        texts.append(f"({inside}){stretch}" if stretch and len(words) > 1 else inside + stretch)
    return " ".join(texts)
