"""Notices saves, from any editor."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

LOOK_SECONDS = 0.1

Stamp: TypeAlias = tuple[int, int, int] | None


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None  # an editor that saves by renaming leaves a gap
    return status.st_mtime_ns, status.st_size, status.st_ino


class Watcher:
    """Looks by name, so it follows renames and links. Asking is cheaper than a thread's upkeep."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._seen = {path: _stamp(path) for path in paths}
        self.is_stirred = False

    def follow(self, paths: Iterable[Path]) -> None:
        self._seen = {path: self._seen.get(path) or _stamp(path) for path in paths}

    def has_news(self) -> bool:
        """True once, when something has changed and has then been still for one look."""
        before, self._seen = self._seen, {path: _stamp(path) for path in self._seen}
        was_stirred, self.is_stirred = self.is_stirred, before != self._seen
        return was_stirred and not self.is_stirred
