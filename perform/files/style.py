"""``.style`` files: JSON with a kind, a format version, and a section for each model."""

import json
from collections.abc import Iterable, Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any

from perform.errors import PerformError
from perform.files.atomic import replacing
from perform.files.document import read_document
from perform.music.playing import Phrase, PlayedNote
from perform.music.score import FASTEST_TEMPO, SLOWEST_TEMPO

KIND, VERSION = "perform-style", 1
_CONTINUATOR = "continuator"
_MEGABYTES = 128
_LONGEST_SECONDS = 10**9
_FIELDS = (
    ("start", (int, float), 0, _LONGEST_SECONDS),
    ("length", (int, float), 0, _LONGEST_SECONDS),
    ("pitch", (int,), 0, 127),
    ("velocity", (int,), 1, 127),
    ("channel", (int,), 1, 16),
)
_TEMPO = ("tempo", (int, float), SLOWEST_TEMPO, FASTEST_TEMPO)


def write_models(path: Path, models: Mapping[str, object], inputs: Iterable[Path] = ()) -> None:
    style = {"kind": KIND, "version": VERSION, "models": models}
    text = json.dumps(style, separators=(",", ":"), allow_nan=False).encode()
    if len(text) > _MEGABYTES * 10**6:
        raise PerformError(f"cannot write {path}: a style holds at most {_MEGABYTES} MB")
    with replacing(path, inputs) as file:
        file.write(text)


def read_models(path: Path) -> dict[str, Any]:
    """The sections of a style file by name. Whoever uses a section checks it."""
    if isinstance(models := read_document(path, "style", VERSION, _MEGABYTES).get("models"), dict):
        return models
    raise PerformError(f"{path}: this is not a style file")


def write_phrases(path: Path, phrases: Iterable[Phrase], inputs: Iterable[Path] = ()) -> None:
    """Save what the continuator knows."""
    write_models(path, phrases_section(phrases), inputs)


def phrases_section(phrases: Iterable[Phrase]) -> dict[str, object]:
    """Times are to the microsecond, from each phrase's start."""
    section = [
        {
            "tempo": tempo,
            "notes": [
                [round(start - notes[0].start, 6), round(length, 6), *rest]
                for start, length, *rest in notes
            ],
        }
        for notes, tempo in phrases
    ]
    return {_CONTINUATOR: {"phrases": section}}


def read_phrases(path: Path) -> list[Phrase]:
    return phrases_in(read_models(path), path)


def phrases_in(models: Mapping[str, object], path: Path) -> list[Phrase]:
    match models.get(_CONTINUATOR):
        case {"phrases": list(entries)}:
            phrases = []
            for number, entry in enumerate(entries, 1):
                try:
                    phrases.append(_phrase(entry))
                except ValueError as error:
                    raise PerformError(f"{path}: phrase {number} is damaged: {error}") from None
            return phrases
    raise PerformError(f"{path}: this style holds no phrases for the continuator")


def _phrase(entry: object) -> Phrase:
    match entry:
        case {"tempo": tempo, "notes": list(rows)}:
            if tempo is not None:
                _check(tempo, *_TEMPO)
            return Phrase(tuple(sorted(map(_note, rows), key=attrgetter("start"))), tempo)
    raise ValueError("it needs a tempo and notes")


def _note(row: object) -> PlayedNote:
    if not isinstance(row, list) or len(row) != len(_FIELDS):
        raise ValueError(f"a note is [{', '.join(PlayedNote._fields)}], not {row!r:.40}")
    for value, field in zip(row, _FIELDS, strict=True):
        _check(value, *field)
    return PlayedNote(*row)


def _check(value: Any, name: str, types: tuple[type, ...], least: int, most: int) -> None:
    if type(value) not in types or not least <= value <= most:
        raise ValueError(f"a {name} is from {least} to {most}, not {value!r:.40}")
