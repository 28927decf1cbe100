"""``.style`` files: JSON with a kind, a format version, and a section for each model."""

from collections.abc import Iterable, Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any

from perform.errors import PerformError
from perform.files.document import Format, checked_number
from perform.music.playing import Phrase, PlayedNote
from perform.music.score import FASTEST_TEMPO, SLOWEST_TEMPO

_FORMAT = Format("style", version=1, megabytes=128)
_CONTINUATOR = "continuator"
_LONGEST_SECONDS = 10**9
_FIELDS = (
    ("a start", 0, _LONGEST_SECONDS, (int, float)),
    ("a length", 0, _LONGEST_SECONDS, (int, float)),
    ("a pitch", 0, 127, (int,)),
    ("a velocity", 1, 127, (int,)),
    ("a channel", 1, 16, (int,)),
)


def write_models(path: Path, models: Mapping[str, object], inputs: Iterable[Path] = ()) -> None:
    _FORMAT.write(path, {"models": models}, inputs)


def read_models(path: Path) -> dict[str, Any]:
    """The sections of a style file by name. Whoever uses a section checks it."""
    if isinstance(models := _FORMAT.read(path).get("models"), dict):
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
                checked_number(tempo, "a tempo", SLOWEST_TEMPO, FASTEST_TEMPO)
            return Phrase(tuple(sorted(map(_note, rows), key=attrgetter("start"))), tempo)
    raise ValueError("it needs a tempo and notes")


def _note(row: object) -> PlayedNote:
    if not isinstance(row, list) or len(row) != len(_FIELDS):
        raise ValueError(f"a note is [{', '.join(PlayedNote._fields)}], not {row!r:.40}")
    for value, field in zip(row, _FIELDS, strict=True):
        checked_number(value, *field)
    return PlayedNote(*row)
