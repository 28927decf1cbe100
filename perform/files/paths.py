"""Paths as users write them."""

import os.path
from pathlib import Path


def user_path(name: str | Path) -> Path:
    """With ``~`` for a home folder. Unlike `Path.expanduser`, it leaves ``~draft.mid`` a name."""
    return Path(os.path.expanduser(name))  # noqa: PTH111
