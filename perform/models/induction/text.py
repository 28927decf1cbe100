"""Writes pitches as degrees of a key, lengths as stretches, and runs of notes as short text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from perform.language.items import NOTE
from perform.music.beat import Exact
from perform.music.general_midi import DRUM_CHANNEL, DRUMS, INSTRUMENTS
from perform.music.key import MusicalKey
from perform.music.notes import Heading, Voice
from perform.music.pitch import SEMITONE, parts
from perform.music.work import distinct_names

REST = "r"
DRUM_WORDS = {pitch: name for name, pitch in reversed(DRUMS.items())}
"""The first name of each drum."""

# Semitones above the tonic that are usually written as lowered tones.
_FLAT_IN_MAJOR, _FLAT_IN_MINOR = (3, 5, 10), (1, 8)


class ScaleDegree(NamedTuple):
    """Scale steps above the tonic in octave 4, and semitones above that."""

    step: int
    accidental: int = 0


class Timed(NamedTuple):
    """The text of one item, such as a degree, a rest or a bracket, and its stretch."""

    word: str
    length: Exact = 1


def degree_of(pitch: int, key: MusicalKey) -> ScaleDegree:
    flats = _FLAT_IN_MINOR if 3 in key.scale else _FLAT_IN_MAJOR
    step, octave, accidental = parts(key.spell(pitch, (pitch - key.tonic.semitone) % 12 in flats))
    return ScaleDegree(step + octave * len(key.scale), accidental)


def pitch_of(degree: ScaleDegree, key: MusicalKey) -> int:
    return key.semitones[degree.step + degree.accidental * SEMITONE]


def degree_text(degree: ScaleDegree, key: MusicalKey) -> str:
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


_LONGEST_TITLE, _LONGEST_NAME = 200, 30
_DOUBLE_QUOTES = re.compile('["“”„″«»]')
_WORD = re.compile(r"[^\W_]+")


def heading_text(heading: Heading) -> str:
    """The title, tempo, meter, key and voices, a line each. Name voices by `named_voices`."""
    printable = "".join(each if each.isprintable() else " " for each in heading.title)
    title = " ".join(_DOUBLE_QUOTES.sub("'", printable).split())[:_LONGEST_TITLE]
    tempo = f"{float(heading.tempo):.2f}".rstrip("0").rstrip(".")
    lines = [f'title "{title}"', f"tempo {tempo}", f"meter {heading.meter}", f"key {heading.key}"]
    if heading.pickup:
        lines.insert(3, f"pickup {heading.pickup}")
    for name, channel, program in heading.voices:
        pitched = program is not None and channel != DRUM_CHANNEL
        instrument = f" instrument={INSTRUMENTS[program or 0]}" if pitched else ""
        lines.append(f"voice {name} channel={channel}{instrument}")
    return "\n".join(lines) + "\n"


def named_voices(parts: Sequence[Voice]) -> tuple[Voice, ...]:
    """The parts in their order, with distinct names such as ``violin-2`` for ``Violin 2``."""
    names = distinct_names(" ".join(_words(part.name.lower(), "part")) for part in parts)
    return tuple(
        part._replace(name=name.replace(" ", "-")) for part, name in zip(parts, names, strict=True)
    )


def rule_names(wishes: Iterable[str]) -> list[str]:
    """Distinct names for rules, such as ``Violin2`` for ``violin 2``; none spells a note."""
    names: dict[str, None] = {}
    for wish in wishes:
        stem = "".join(word[0].upper() + word[1:] for word in _words(wish, "Part"))
        if not stem[0].isupper() or NOTE.match(stem):
            stem = f"Part{stem}"
        name, count = stem, 1
        while name in names:
            count += 1
            name = f"{stem}_{count}"
        names[name] = None
    return list(names)


def letters(index: int) -> str:
    """A, B, … Z, AA, AB, and so on, from 0."""
    more, last = divmod(index, 26)
    return (letters(more - 1) if more else "") + chr(ord("A") + last)


def _words(text: str, fallback: str) -> list[str]:
    """The letters and digits of a user's text, a letter first."""
    words: list[str] = _WORD.findall(text[:_LONGEST_NAME])
    return words if words and words[0][0].isalpha() else [fallback, *words]
