"""Where takes are kept, and how they are kept from filling the disk."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from perform.errors import PerformError

MOST_BYTES = 500_000_000
MOST_TAKES = 1_000
_OURS = re.compile(r"\d{4}-\d\d-\d\d-\d{6}-.*\.take")


def takes_folder() -> Path:
    chosen = os.environ.get("PERFORM_TAKES")
    return Path(chosen) if chosen else user_data_path("perform", appauthor=False) / "takes"


def takes() -> list[Path]:
    """The takes that Perform has logged and that have not been renamed, oldest first."""
    paths = [path for path in takes_folder().glob("*.take") if _OURS.fullmatch(path.name)]
    return sorted(paths, key=lambda path: (path.stat().st_mtime_ns, path.name))


def latest_take() -> Path:
    if not (found := takes()):
        raise PerformError(f"there are no takes yet in {takes_folder()}")
    return found[-1]


def prune(most_bytes: int = MOST_BYTES, most_takes: int = MOST_TAKES) -> None:
    """Remove the oldest takes until the rest are within the limits."""
    total = 0
    for kept, path in enumerate(reversed(takes())):
        total += path.stat().st_size
        if kept and (total > most_bytes or kept >= most_takes):
            with suppress(OSError):  # Windows keeps a file that any program has open
                path.unlink()


def free_names(folder: Path, stem: str, suffix: str) -> Iterator[Path]:
    """``stem.suffix``, ``stem-2.suffix`` and so on, less those that exist."""
    names = (folder / f"{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return (path for path in names if not path.exists())


def dated(title: str) -> str:
    """A file's stem for something made now."""
    words = "-".join(re.findall(r"[^\W_]+", title.lower()))[:40]
    return f"{datetime.now():%Y-%m-%d-%H%M%S}-{words or 'untitled'}"
