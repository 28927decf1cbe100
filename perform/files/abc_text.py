"""Divides ABC text into tunes and voices, which music21 would misplace or mix with free text."""

import re
from collections import defaultdict
from typing import NamedTuple

from perform.files.abc_spelling import FIELD, spelled

_TUNE_START = re.compile(r"^X:", re.MULTILINE)
_INLINE_FIELD = re.compile(r"\[([A-Za-z]:[^\]|]*)\]")
_COMMENT = re.compile(r"(?<!\\)%.*")
_VOICE_NAME = re.compile(r'\b(?:name|nm)="([^"]+)"')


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
        has_music |= bool(lines) and "|" in line and not FIELD.match(line)
        lines += [line] if FIELD.match(line) else _INLINE_FIELD.split(line)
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
        elif FIELD.match(line) and line[0] not in "TKLMQ":
            continue
        elif index > key:
            (voices[voice] if voices or not FIELD.match(line) else header).append(line)
        elif FIELD.match(line):
            header.append(line)
            voice = next(iter(voices), "")
    if not any(re.match(r"L:|M:\s*[\dC]", line) for line in header):
        header.insert(0, "L:1/8")  # the standard's default
    written = {voice: header + music for voice, music in voices.items() if music}
    return list(zip(map(names.get, written), spelled(written.values()), strict=True))
