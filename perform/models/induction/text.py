"""Writes the text that both kinds of learned grammar share: notes, headings and rule names."""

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
_LONGEST_TITLE, _LONGEST_NAME = 200, 30
_DOUBLE_QUOTES = re.compile('["“”„″«»]')
_WORD = re.compile(r"[^\W_]+")


class ScaleDegree(NamedTuple):
    """A pitch in a key: scale steps above the tonic in octave 4, and semitones above that."""

    step: int
    accidental: int = 0


class Timed(NamedTuple):
    """The text of one item, such as a degree, a rest or a bracket, and its stretch."""

    word: str
    length: Exact = 1


def degree_of(pitch: int, key: MusicalKey) -> ScaleDegree:
    """Return the scale degree of a MIDI pitch, with the accidental that is usual in the key."""
    flats = _FLAT_IN_MINOR if 3 in key.scale else _FLAT_IN_MAJOR
    step, octave, accidental = parts(key.spell(pitch, (pitch - key.tonic.semitone) % 12 in flats))
    return ScaleDegree(step + octave * len(key.scale), accidental)


def pitch_of(degree: ScaleDegree, key: MusicalKey) -> int:
    """Return the MIDI pitch of a scale degree."""
    return key.semitones[degree.step + degree.accidental * SEMITONE]


def degree_text(degree: ScaleDegree, key: MusicalKey) -> str:
    """Write a degree, as in ``3``, ``4#'`` or ``7b,``."""
    octave, step = divmod(degree.step, len(key.scale))
    signs = "#" * degree.accidental + "b" * -degree.accidental + "'" * octave + "," * -octave
    return f"{step + 1}{signs}"


def stretch_text(length: Exact) -> str:
    """Write a length in beats, as in ``*2``, ``/4`` or ``*3/2``; nothing for one beat."""
    times = f"*{length.numerator}" if length.numerator != 1 else ""
    return times + (f"/{length.denominator}" if length.denominator != 1 else "")


def run_text(run: Sequence[Timed]) -> str:
    """Write items in a row, with shared stretches once: ``(1 2 3*2 r 5)/4`` or ``(1 2)/2 3``."""
    if not run:
        return "nothing"
    texts = [_grouped(run)]
    unit = Counter(length for _, length in run).most_common(1)[0][0]
    if unit != 1 and all(length % unit == 0 for _, length in run):
        inside = " ".join(word + stretch_text(Fraction(length, unit)) for word, length in run)
        texts.append(f"({inside}){stretch_text(unit)}")
    return min(texts, key=len)


def chord_text(words: Sequence[str]) -> str:
    """Write notes that sound together as one item: ``(1 & 3)``, or ``1``, or a rest for none."""
    return f"({' & '.join(words)})" if len(words) > 1 else words[0] if words else REST


def as_item(text: str) -> str:
    """Put the text in brackets, unless it is one item already."""
    depth = 0
    for letter in text:
        depth += (letter == "(") - (letter == ")")
        if letter.isspace() and not depth:
            return f"({text})"
    return text


def _grouped(run: Sequence[Timed]) -> str:
    texts = []
    for length, group in groupby(run, lambda each: each.length):
        words, stretch = [each.word for each in group], stretch_text(length)
        inside = " ".join(words)
        texts.append(f"({inside}){stretch}" if stretch and len(words) > 1 else inside + stretch)
    return " ".join(texts)


def heading_text(heading: Heading) -> str:
    """Write the title, tempo, meter, key and voices, a line each. See `named_voices` first."""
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
    """Return the parts in order, with distinct names such as ``violin-2`` for ``Violin 2``."""
    names = distinct_names(" ".join(_words(part.name.lower(), "part")) for part in parts)
    return tuple(
        part._replace(name=name.replace(" ", "-")) for part, name in zip(parts, names, strict=True)
    )


def rule_names(labels: Iterable[str]) -> list[str]:
    """Return distinct rule names, such as ``Violin2`` for ``violin 2``; none spells a note."""
    names: dict[str, None] = {}
    for label in labels:
        stem = "".join(word[0].upper() + word[1:] for word in _words(label, "Part"))
        if not stem[0].isupper() or NOTE.match(stem):
            stem = f"Part{stem}"
        name, count = stem, 1
        while name in names:
            count += 1
            name = f"{stem}_{count}"
        names[name] = None
    return list(names)


def letters(index: int) -> str:
    """Return the label for an index from 0: A, B, … Z, AA, AB, and so on."""
    more, last = divmod(index, 26)
    return (letters(more - 1) if more else "") + chr(ord("A") + last)


def _words(text: str, fallback: str) -> list[str]:
    """The letters and digits of a user's text, a letter first."""
    words: list[str] = _WORD.findall(text[:_LONGEST_NAME])
    return words if words and words[0][0].isalpha() else [fallback, *words]
