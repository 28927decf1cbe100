"""Paths as users write them."""

import os.path
import re
from pathlib import Path

from perform.errors import PerformError

_UNC = re.compile(r"[\\/]([\\/]|\?\?)")  # \\host\share with either slash, or \??\UNC\host


def user_path(name: str | Path) -> Path:
    """With ``~`` for a home folder. Unlike `Path.expanduser`, it leaves ``~draft.mid`` a name."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def current_folder() -> Path:
    """Absolute, unless it has been deleted or its disk has been pulled out."""
    try:
        return Path.cwd()
    except OSError:
        return Path()


def check_local(name: str) -> None:
    """For a name in a piece. Merely looking at a share makes Windows offer the user's login."""
    if _UNC.match(name):
        raise PerformError(
            f"{name} is on another computer, which a piece may not name: "
            "copy the file here, or give its share a drive letter"
        )


def output_path(out: str | Path, *endings: str) -> Path:
    """Where to write, if the name ends in one of these ways. Ask before the work, not after."""
    if Path(out).suffix.lower() not in endings:
        *others, last = endings
        choices = f"{', '.join(others)} or {last}" if others else last
        raise PerformError(f"cannot write {out}: end its name with {choices}")
    return user_path(out)
