"""Prepares ABC text for music21: divides it into tunes and voices, and respells each plainly.

Left alone, music21 misplaces voices or mixes them with free text, drops or invents notes at some
decorations, passes over hidden rests and bars of rest, loses accidentals in chords, ties and keys,
and takes for ever over a mistyped length.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

_FIELD = re.compile(r"[A-Za-z+]:(?![|:])")
_DECORATION = re.compile(r'"[^"]*"|![^!|\s]*!|\+[a-z]*[h-z][a-z]*\+|[H-Wh-w]')
_HEAD = re.compile(r"(?P<sign>\^+|_+|=)?(?P<note>[A-Ga-g][,']*)(?P<tie>(?=[\d/]*-))?")
_TOKEN = re.compile(
    r"(?P<bar>\||::)|[XZ](?P<bars>\d*)"
    r"|(?P<heads>\[[^][|]*\]|(?:\^+|_+|=)?[A-Ga-g][,']*)(?P<tie>(?=[\d/]*\)?\s*-))?"
)
_ADDED_BEATS = re.compile(r"\(?(\d{1,3}(?:\+\d{1,3})+)\)?")
_SIGN_IN_KEY = re.compile(r"(?<!\w)(\^+|_+|=)([A-Ga-g])")
_PROPERTY = re.compile(r"\w+=\S+")
_LENGTH = re.compile(r"(?P<rest>[XZ])(?P<bars>\d*)|[A-Ga-gz\]][,']*(?P<units>\d*)/?(?P<part>\d*)")
_TUNE_START = re.compile(r"^X:", re.MULTILINE)
_INLINE_FIELD = re.compile(r"\[([A-Za-z]:[^\]|]*)\]")
_COMMENT = re.compile(r"(?<!\\)%.*")
_VOICE_NAME = re.compile(r'\b(?:name|nm)="([^"]+)"')
LARGEST_NUMBER = 256
_MOST_ADDED_TO_A_VOICE, _MOST_ADDED_TO_A_TUNE = 1_000, 5_000  # bars


class AbcTune(NamedTuple):
    """One tune of an ABC file: its ``X:`` number, and its lines without comments."""

    reference: str
    lines: list[str]


def tunes_in(text: str) -> list[AbcTune]:
    """Return the tunes of a file, each with the file's default meter and note length put first."""
    header, *tunes = _TUNE_START.split(text)
    if not tunes:
        return [AbcTune("", _lines(header))]
    defaults = [line for line in _lines(header) if line.startswith(("L:", "M:"))]
    return [AbcTune(lines[0], defaults + lines[1:]) for lines in map(_lines, tunes)]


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


def voices_of(tune: AbcTune) -> list[tuple[str | None, str]]:
    """Return each voice's name, and its music as a tune of its own."""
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
    written = {voice: header + music for voice, music in voices.items() if music}
    return list(zip(map(names.get, written), _respelled(written.values()), strict=True))


def _respelled(voices: Iterable[list[str]]) -> list[str]:
    """The lines of each voice, header and all, as a tune of its own."""
    tunes, added_bars = [], 0
    for lines in voices:
        respeller = _Respeller()
        tunes.append("".join(f"{respeller.line(line)}\n" for line in ["X:1", *lines]))
        added_bars += respeller.added_bars
        _check_added_bars(added_bars, _MOST_ADDED_TO_A_TUNE, "tune")
    return tunes


def _check_added_bars(bars: int, most: int, whole: str) -> None:
    if bars > most:
        raise ValueError(f"long rests and notes add over {most:,} bars to a {whole}")


def tied_heads(chord: str) -> list[bool]:
    """Return which notes have ties of their own in a chord such as ``[C-EG-]``."""
    return [head["tie"] is not None for head in _HEAD.finditer(chord)]


class _Respeller:
    """Writes out each accidental that a key, a bar or a tie carries, and each bar of rest."""

    def __init__(self) -> None:
        self.added_bars = 0
        self._in_key: dict[str, str] = {}
        self._carried: dict[str, str] = {}
        self._tied: dict[str, str] = {}
        self._bar, self._unit = Fraction(1), Fraction(0)

    def line(self, line: str) -> str:
        if not _FIELD.match(line):
            return self._music(_DECORATION.sub("", line).replace("x", "z"))
        if line[0] == "K":
            return self._key(line)
        return self._length(line) if line[0] in "LM" else line

    def _music(self, line: str) -> str:
        if "&" in line:
            raise ValueError("it lays voices over one another with &: give each a V: line")
        for number in re.findall(r"\d+", line):
            if int(number) > LARGEST_NUMBER:
                raise ValueError(f"{number[:20]} is too great a length")
        self._count_added_bars(line)
        return _TOKEN.sub(self._token, line)

    def _count_added_bars(self, line: str) -> None:
        """music21 makes every bar that a long rest or note covers, however few are written."""
        bars_a_unit = float(self._unit_length() / (self._bar or 1))
        for each in _LENGTH.finditer(line):
            if each["rest"]:
                bars = int(each["bars"] or 1)
            else:
                bars = int(int(each["units"] or 1) * bars_a_unit / (int(each["part"] or 1) or 1))
            self.added_bars += max(0, bars - 1)
            _check_added_bars(self.added_bars, _MOST_ADDED_TO_A_VOICE, "voice")

    def _unit_length(self) -> Fraction:
        return self._unit or Fraction(1, 16 if self._bar < Fraction(3, 4) else 8)

    def _key(self, line: str) -> str:
        """Without ``clef=bass``, which music21 would play two octaves down."""
        line = _PROPERTY.sub("", re.sub(r"H[Pp]", "Amix", line))  # the Highland pipes' scale
        self._in_key = dict.fromkeys("ABCDEFG", "=") if " exp" in line else {}
        self._in_key |= {letter.upper(): sign for sign, letter in _SIGN_IN_KEY.findall(line)}
        return _SIGN_IN_KEY.sub("", line.replace(" exp", "")).rstrip()

    def _length(self, line: str) -> str:
        line = _ADDED_BEATS.sub(lambda beats: str(sum(map(int, beats[1].split("+")))), line)
        if ratio := re.search(r"(\d+)/([1-9]\d*)", line):
            if max(int(ratio[1]), int(ratio[2])) > LARGEST_NUMBER:
                raise ValueError(f"{line[:20]} is out of range")
            if line[0] == "L":
                self._unit = Fraction(ratio[0])
            else:
                self._bar = Fraction(ratio[0])
        return line

    def _token(self, token: re.Match[str]) -> str:
        if token["heads"]:
            return self._heads(token["heads"], all_tied=token["tie"] is not None)
        if token["bar"]:
            self._carried.clear()
            return token[0]
        return "|".join([f"z{self._bar / self._unit_length()}"] * int(token["bars"] or 1))

    def _heads(self, text: str, all_tied: bool) -> str:
        """A note or a chord."""
        landing, self._tied = self._tied, {}

        def signed(head: re.Match[str]) -> str:
            note, letter = head["note"], head["note"][0].upper()
            if head["sign"]:
                self._carried[letter] = head["sign"]
            sign = self._carried.get(letter) or landing.get(note) or self._in_key.get(letter, "")
            if all_tied or head["tie"] is not None:
                self._tied[note] = sign
            return sign + note

        return _HEAD.sub(signed, text)
