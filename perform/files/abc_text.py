"""Rewrites ABC in the plain form that music21 reads rightly.

Left alone, it plays free text as notes, misplaces voices, passes over inline fields and bars of
rest, loses accidentals in chords and ties, and takes for ever over a mistyped length.
"""

import re
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

_TUNE_START = re.compile(r"^X:", re.MULTILINE)
_FIELD = re.compile(r"[A-Za-z+]:(?![|:])")
_INLINE_FIELD = re.compile(r"\[([A-Za-z]:[^\]|]*)\]")
_COMMENT = re.compile(r"(?<!\\)%.*")
_VOICE_NAME = re.compile(r'\b(?:name|nm)="([^"]+)"')
_TOKEN = re.compile(
    r'"[^"]*"|![^!|\s]*!|(?P<bar>\||::)|Z(?P<bars>\d*)'
    r"|(?P<sign>\^+|_+|=)?(?P<note>[A-Ga-g][,']*)(?P<tie>(?=[\d/]*\)?\s*-))?|(?P<number>\d+)"
)
_LARGEST_NUMBER = 256


class Tune(NamedTuple):
    reference: str
    lines: list[str]


def tunes_in(text: str) -> list[Tune]:
    """The tunes of a file, each with the file's default meter and note length put first."""
    header, *tunes = _TUNE_START.split(text)
    if not tunes:
        return [Tune("", _lines(header))]
    defaults = [line for line in _lines(header) if line.startswith(("L:", "M:"))]
    return [Tune(lines[0], defaults + lines[1:]) for lines in map(_lines, tunes)]


def _lines(text: str) -> list[str]:
    """Lines without comments, with inline fields on their own, up to the gap after the music."""
    lines: list[str] = []
    has_music = False
    for line in map(str.strip, text.split("\n")):
        if not line and has_music:
            break
        line = _COMMENT.sub("", line).strip()
        has_music |= bool(lines) and "|" in line and not _FIELD.match(line)
        lines += [line] if _FIELD.match(line) else _INLINE_FIELD.split(line)
    return lines


def voices_of(tune: Tune) -> list[tuple[str | None, str]]:
    """Each voice's name, and its music as a tune of its own."""
    lines = [line for line in map(str.strip, tune.lines) if line]
    key = next((index for index, line in enumerate(lines) if line.startswith("K:")), None)
    if key is None:
        raise ValueError("it has no K: line")
    header: list[str] = []
    voices: dict[str, list[str]] = defaultdict(list)
    names: dict[str, str] = {}
    voice = ""
    for index, line in enumerate(lines):
        if line.startswith("V:"):
            voice = "".join(line[2:].split()[:1])
            voices.setdefault(voice, [])
            if named := _VOICE_NAME.search(line):
                names[voice] = named[1]
        elif _FIELD.match(line) and line[0] not in "TKLMQ":
            continue
        elif index > key:
            (voices[voice] if voices or not _FIELD.match(line) else header).append(line)
        elif _FIELD.match(line):
            header.append(line)
            voice = next(iter(voices), "")
    if not any(re.match(r"L:|M:\s*[\dC]", line) for line in header):
        header.insert(0, "L:1/8")  # the standard's default
    return [
        (names.get(voice), _spelled(header + music)) for voice, music in voices.items() if music
    ]


def _spelled(lines: list[str]) -> str:
    speller = _Speller()
    return "".join(f"{speller.line(line)}\n" for line in ["X:1", *lines])


class _Speller:
    """Writes out each accidental that a bar or a tie carries, and each bar of rest."""

    def __init__(self) -> None:
        self._carried: dict[str, str] = {}
        self._tied: dict[str, str] = {}
        self._bar, self._unit = Fraction(1), Fraction(0)

    def line(self, line: str) -> str:
        if not _FIELD.match(line):
            return _TOKEN.sub(self._token, line)
        if line[0] in "LM" and (ratio := re.search(r"(\d+)/([1-9]\d*)", line)):
            if max(int(ratio[1]), int(ratio[2])) > _LARGEST_NUMBER:
                raise ValueError(f"{line[:20]} is out of range")
            if line[0] == "L":
                self._unit = Fraction(ratio[0])
            else:
                self._bar = Fraction(ratio[0])
        return line

    def _token(self, token: re.Match[str]) -> str:
        if int(token["number"] or token["bars"] or 0) > _LARGEST_NUMBER:
            raise ValueError(f"{token[0][:20]} is too great a length")
        if token["bar"]:
            self._carried.clear()
        elif token["bars"] is not None:
            unit = self._unit or Fraction(1, 16 if self._bar < Fraction(3, 4) else 8)
            return "|".join([f"z{self._bar / unit}"] * int(token["bars"] or 1))
        elif note := token["note"]:
            letter = note[0].upper()
            if token["sign"]:
                self._carried[letter] = token["sign"]
            sign = self._carried.get(letter) or self._tied.get(note, "")
            self._tied = {} if token["tie"] is None else {note: sign}
            return sign + note
        return token[0]
