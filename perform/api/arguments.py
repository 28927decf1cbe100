"""What many of the public functions do with their arguments, before any long work."""

from collections.abc import Iterable
from pathlib import Path
from secrets import randbelow

from perform.files.atomic import try_writing
from perform.files.paths import output_path


def one_or_several(names: str | Path | Iterable[str | Path]) -> list[str | Path]:
    return [names] if isinstance(names, str | Path) else list(names)


def given_or_new(seed: int | None) -> int:
    """A new seed is short enough to note down."""
    return randbelow(1_000_000) if seed is None else seed


def writable(out: str | Path, *endings: str) -> Path:
    """Where to write, if its name has one of the `endings` and a file can be made there."""
    path = output_path(out, *endings)
    try_writing(path)
    return path


def writable_plot(plot: str | Path | None) -> Path | None:
    return None if plot is None else writable(plot, ".png", ".svg")
