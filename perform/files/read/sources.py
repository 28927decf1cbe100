"""Finds the files that MUSIC stands for: files, folders and ``corpus:NAME``."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path

from perform.errors import PerformError, did_you_mean
from perform.files.paths import user_path

KINDS = {
    **dict.fromkeys((".mid", ".midi", ".kar", ".rmi", ".smf"), "MIDI"),
    **dict.fromkeys((".mxl", ".musicxml", ".xml"), "MusicXML"),
    ".abc": "ABC",
    **dict.fromkeys((".krn", ".kern"), "kern"),
    **dict.fromkeys((".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff"), "audio"),
}
CORPUS = "corpus:"
_RANGE = re.compile(r"(.*?)([0-9]{1,9})\.\.(?:[a-z]*)([0-9]{1,9})")


def files_of(source: str | Path) -> list[Path]:
    """Return the music files that a file, a folder or ``corpus:NAME`` stands for."""
    if isinstance(source, str) and source.startswith(CORPUS):
        return _in_corpus(source.removeprefix(CORPUS))
    path = user_path(source)
    try:
        if path.is_dir():
            if found := _in_folder(path):
                return found
            raise PerformError(
                f"{source}: there is no MIDI, MusicXML, ABC, kern or audio file in it"
            )
        if not path.exists():
            beside = [each.name for each in path.parent.glob("*")]
            raise PerformError(f"{source}: no such file or folder{did_you_mean(path.name, beside)}")
    except OSError as error:
        raise PerformError(f"{source}: cannot read it: {error.strerror}") from None
    return [path]


def _in_folder(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in KINDS
        and not any(step.startswith(".") for step in path.relative_to(folder).parts)
        and not path.is_dir()
    )


def _in_corpus(name: str) -> list[Path]:
    """A folder or work by its path or the end of it, with or without its extension.

    ``bwv253..438`` is each work whose name is ``bwv`` and then a number in that range.
    """
    music21 = find_spec("music21")  # importing it would cost more than reading from the cache
    assert music21 and music21.origin
    root = Path(music21.origin).parent / "corpus"
    wanted = name.strip("/").lower()
    found: dict[str, Path] = {}
    stems: set[str] = set()
    # A few works are there in two formats; the one that KINDS has first is kept.
    for path in sorted(_in_folder(root), key=lambda path: list(KINDS).index(path.suffix.lower())):
        whole = path.relative_to(root).as_posix()
        stem = whole.removesuffix(path.suffix)
        stems.update((stem, stem.partition("/")[0], path.stem))
        if wanted and _matches(wanted, f"/{stem.lower()}", path.suffix.lower()):
            found.setdefault(stem, path)
    if not found:
        raise PerformError(f"music21's corpus has no {name!r}{did_you_mean(name, stems)}")
    return sorted(found.values())


def _matches(wanted: str, stem: str, suffix: str) -> bool:
    if span := _RANGE.fullmatch(wanted):
        numbered = re.search(f"/{re.escape(span[1])}([0-9]+)[^/]*$", stem)
        return numbered is not None and int(span[2]) <= int(numbered[1]) <= int(span[3])
    return fnmatchcase(f"{stem}/", f"*/{wanted}/*") or (stem + suffix).endswith(f"/{wanted}")


def good_and_bad(
    sources: Sequence[str | Path], bad: Sequence[str | Path] = ()
) -> tuple[list[str | Path], list[str | Path]]:
    """Sort music by the folders that it is or holds, in any letter case. The rest is good."""
    found: dict[str, list[str | Path]] = {"good": [], "bad": [*bad]}
    holders = []
    for source in sources:
        path = user_path(source)
        try:
            inside = sorted(filter(_good_or_bad, path.iterdir())) if path.is_dir() else []
            for folder in inside:
                found[folder.name.casefold()].append(folder)
            if inside:
                holders.append(source)
            else:
                found[_good_or_bad(path) or "good"].append(source)
        except OSError as error:
            raise PerformError(f"{source}: cannot read it: {error.strerror}") from None
    if holders and not found["bad"]:
        raise PerformError(
            f"{holders[0]} has good/ but no bad/ folder: add one with tunes that you dislike, or "
            f"name {found['good'][-1]} itself to learn from its tunes' neighbours"
        )
    if found["bad"] and not found["good"]:
        raise PerformError(
            f"{found['bad'][-1]} has no good/ folder beside it: add one with tunes that you like"
            if holders
            else "there are only bad tunes: name some good ones too, or a good/ folder"
        )
    return found["good"], found["bad"]


def _good_or_bad(path: Path) -> str | None:
    name = path.name.casefold()
    return name if name in ("good", "bad") and path.is_dir() else None
