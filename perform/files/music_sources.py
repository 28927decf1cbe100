"""Finds the files that MUSIC stands for: files, folders and ``corpus:NAME``."""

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
}
_CORPUS = "corpus:"


def files_of(source: str | Path) -> list[Path]:
    if isinstance(source, str) and source.startswith(_CORPUS):
        return _in_corpus(source.removeprefix(_CORPUS))
    path = user_path(source)
    try:
        if path.is_dir():
            if found := _in_folder(path):
                return found
            raise PerformError(f"{source}: there is no MIDI, MusicXML, ABC or kern file in it")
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
    """A folder or work by its path or the end of it, with or without its extension."""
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
        if wanted and (
            fnmatchcase(f"/{stem.lower()}/", f"*/{wanted}/*")
            or f"/{whole.lower()}".endswith(f"/{wanted}")
        ):
            found.setdefault(stem, path)
    if not found:
        raise PerformError(f"music21's corpus has no {name!r}{did_you_mean(name, stems)}")
    return sorted(found.values())
