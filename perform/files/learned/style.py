"""``.style`` files: JSON with a kind, a format version, and a section for each model."""

import os.path
from collections.abc import Iterable, Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any

from perform.errors import PerformError
from perform.files.atomic import try_writing
from perform.files.learned.document import DocumentFormat, checked_number
from perform.music.notes import FASTEST_TEMPO, SLOWEST_TEMPO, Phrase, PlayedNote

_FORMAT = DocumentFormat("style", version=1, megabytes=128)
_CONTINUATOR = "continuator"
_LONGEST_SECONDS = 10**9
_FIELDS = (
    ("a start", 0, _LONGEST_SECONDS, (int, float)),
    ("a length", 0, _LONGEST_SECONDS, (int, float)),
    ("a pitch", 0, 127, (int,)),
    ("a velocity", 1, 127, (int,)),
    ("a channel", 1, 16, (int,)),
)


def write_models(
    path: Path, models: Mapping[str, object], inputs: Iterable[Path] = ()
) -> list[str]:
    """Write a style file of these sections. Return the line to tell, if an old file had to move."""
    return _FORMAT.write(path, {"models": models}, inputs)


def read_models(path: Path) -> dict[str, Any]:
    """Return the sections of a style file by name. Whoever uses a section checks it."""
    if isinstance(models := _FORMAT.read(path).get("models"), dict):
        return models
    raise PerformError(f"{path}: this is not a style file")


def add_phrases(path: Path, phrases: Iterable[Phrase], inputs: Iterable[Path] = ()) -> None:
    """Add to a style the phrases that it lacks, and keep all else in it. It may be a new file."""
    models, old = _to_add_to(path)
    known = set(old)  # nobody plays a phrase twice to the microsecond
    new = [phrase for phrase in map(_as_stored, phrases) if phrase not in known]
    _FORMAT.write(path, {"models": models | phrases_section([*old, *new])}, inputs, in_place=True)


def try_adding(path: Path) -> None:
    """Raise now if a style could not be added to later."""
    try_writing(path)
    _to_add_to(path)


def _to_add_to(path: Path) -> tuple[dict[str, Any], list[Phrase]]:
    models = read_models(path) if os.path.isfile(path) and path.stat().st_size else {}  # noqa: PTH113
    return models, phrases_in(models, path) if _CONTINUATOR in models else []


def _as_stored(phrase: Phrase) -> Phrase:
    """Times are to the microsecond, from the phrase's start."""
    notes = (
        PlayedNote(round(note.start - phrase.notes[0].start, 6), round(note.length, 6), *note[2:])
        for note in phrase.notes
    )
    return Phrase(tuple(notes), phrase.tempo)


def phrases_section(phrases: Iterable[Phrase]) -> dict[str, object]:
    """Return the section of a style file that holds the continuator's phrases."""
    section = [{"tempo": tempo, "notes": notes} for notes, tempo in map(_as_stored, phrases)]
    return {_CONTINUATOR: {"phrases": section}}


def read_phrases(path: Path) -> list[Phrase]:
    """Return the continuator's phrases from a style file."""
    return phrases_in(read_models(path), path)


def phrases_in(models: Mapping[str, object], path: Path) -> list[Phrase]:
    """Return the continuator's phrases from the sections of a style. `path` is for errors."""
    match models.get(_CONTINUATOR):
        case {"phrases": list(entries)}:
            phrases = []
            for number, entry in enumerate(entries, 1):
                try:
                    phrases.append(read_phrase(entry))
                except ValueError as error:
                    raise PerformError(f"{path}: phrase {number} is damaged: {error}") from None
            return phrases
    raise PerformError(f"{path}: this style holds no phrases for the continuator")


def read_phrase(entry: object) -> Phrase:
    """Return one stored phrase, checked. The caller adds the place to its `ValueError`."""
    match entry:
        case {"tempo": tempo, "notes": list(rows)}:
            if tempo is not None:
                checked_number(tempo, "a tempo", SLOWEST_TEMPO, FASTEST_TEMPO)
            return Phrase(tuple(sorted(map(_note, rows), key=attrgetter("start"))), tempo)
    raise ValueError("it needs a tempo and notes")


def _note(row: object) -> PlayedNote:
    if not isinstance(row, list) or len(row) != len(_FIELDS):
        raise ValueError(f"a note is [{', '.join(PlayedNote._fields)}], not {row!r:.40}")
    for value, field in zip(row, _FIELDS, strict=True):
        checked_number(value, *field)
    return PlayedNote(*row)
