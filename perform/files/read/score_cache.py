"""Keeps parsed scores as JSON in the user's cache folder, under a digest of each file."""

import json
from contextlib import suppress
from fractions import Fraction
from functools import cache
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_cache_path

from perform.errors import PerformError
from perform.files.atomic import make_private_folder, replacing
from perform.music.beat import exact
from perform.music.key import key_of
from perform.music.memo import Memo
from perform.music.notes import Meter, Note, PlayedNote, Voice
from perform.music.pitch import Spelling
from perform.music.work import Work

_EDITION = 5  # raise it whenever the same file would be read differently
_FRACTIONS = Memo[str, Fraction](Fraction)


class Parsed(NamedTuple):
    """The works of one file, and what was wrong with any others in it."""

    works: list[Work]
    faults: list[str]


@cache
def _reader() -> str:
    return f"{_EDITION} {version('music21')}"


def entry_for(data: bytes, name: str) -> Path:
    """Return the cache's path for a file with these bytes and this name."""
    digest = blake2b(ascii((_reader(), name)).encode() + data, digest_size=16).hexdigest()
    return user_cache_path("perform") / "scores" / f"{digest}.json"


def fetch(entry: Path) -> Parsed | None:
    """Return what is cached at `entry`, or `None` if it is missing or damaged."""
    with suppress(OSError, ValueError, TypeError, LookupError, ZeroDivisionError):
        works, faults = json.loads(entry.read_bytes())
        return Parsed([_work(*fields) for fields in works], faults)
    return None


def keep(entry: Path, parsed: Parsed) -> None:
    """Save a parsed score. A cache that cannot be written only makes the next reading slow."""
    text = json.dumps([[_fields(work) for work in parsed.works], parsed.faults], default=str)
    with suppress(OSError, PerformError):
        make_private_folder(entry.parent)
        with replacing(entry) as file:
            file.write(text.encode())


def _fields(work: Work) -> list[object]:
    notes = [
        [*note[:-1], played.start, played.length, note in work.fermatas]
        for note, played in zip(work.notes, work.played, strict=True)
    ]
    key = [work.key.tonic, work.key.scale]
    return [work.title, work.parts, notes, key, work.meter, work.tempo, work.barlines]


def _work(
    title: str, parts: Any, rows: Any, key: Any, meter: Any, tempo: str, barlines: Any
) -> Work:
    notes, played, fermatas = [], [], []
    for beat, length, pitch, velocity, voice, channel, start, seconds, has_fermata in rows:
        note = Note(_FRACTIONS[beat], _FRACTIONS[length], pitch, velocity, voice, channel, "")
        notes.append(note)
        played.append(PlayedNote(start, seconds, pitch, velocity, channel))
        if has_fermata:
            fermatas.append(note)
    return Work(
        title,
        tuple(Voice(*part) for part in parts),
        tuple(notes),
        tuple(played),
        key_of(Spelling(*key[0]), tuple(key[1])),
        Meter(*meter),
        exact(Fraction(tempo)),
        tuple(_FRACTIONS[beat] for beat in barlines),
        frozenset(fermatas),
    )
