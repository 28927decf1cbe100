"""Where takes are kept, and how they are kept from filling the disk."""

import os
import re
from contextlib import suppress
from datetime import datetime
from itertools import chain
from pathlib import Path

from platformdirs import user_data_path

from perform.errors import PerformError
from perform.files.take.lines import read_header

MOST_BYTES = 500_000_000
MOST_TAKES = 1_000
_DATED = re.compile(r"\d{4}-\d\d-\d\d-\d{6}-.*\.take")


def takes_folder() -> Path:
    """Return the folder of takes: ``PERFORM_TAKES``, or else one in the user's data folder."""
    chosen = os.environ.get("PERFORM_TAKES")
    return Path(chosen) if chosen else user_data_path("perform", appauthor=False) / "takes"


def takes() -> list[Path]:
    """Return the takes in the folder whose names start with a date, oldest first."""
    return list(_sizes())


def _sizes() -> dict[Path, int]:
    found = []
    for path in takes_folder().glob("*.take"):
        with suppress(OSError):  # another performance may be pruning
            if _DATED.fullmatch(path.name) and (status := path.stat()).st_size:
                found.append((status.st_mtime_ns, path, status.st_size))
    return {path: size for _, path, size in sorted(found)}


def latest_take() -> Path:
    """Return the take that was written to last, or raise if there is none."""
    if not (found := takes()):
        raise PerformError(f"there are no takes yet in {takes_folder()}")
    return found[-1]


def find_take(path: Path) -> Path | None:
    """Return the take that was begun at `path`, under whatever name it now has in that folder."""
    for each in chain([path], path.parent.glob("*.take")):
        if read_header(each).get("name") == path.name:
            return each
    return None


def prune(most_bytes: int = MOST_BYTES, most_takes: int = MOST_TAKES) -> list[Path]:
    """Remove the oldest takes until the rest are within the limits, and return those removed.

    Only a take that still has the name in its header counts, or is ever removed.
    """
    sizes = _sizes()
    if len(sizes) <= most_takes and sum(sizes.values()) <= most_bytes:
        return []
    ours = [path for path in sizes if read_header(path).get("name") == path.name]
    total, removed = 0, []
    for kept, path in enumerate(reversed(ours)):
        total += sizes[path]
        if kept and (total > most_bytes or kept >= most_takes):
            with suppress(OSError):  # Windows keeps a file that any program has open
                path.unlink()
                removed.append(path)
    return removed


def dated(title: str) -> str:
    """Return a file's stem for something made now."""
    words = "-".join(re.findall(r"[^\W_]+", title.lower()))[:40]
    return f"{datetime.now():%Y-%m-%d-%H%M%S}-{words or 'untitled'}"
