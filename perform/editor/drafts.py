"""Unsaved text on disk. Each editor has a draft of its own, locked for as long as it runs."""

import json
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO, NamedTuple
from uuid import uuid4

from perform.files.atomic import make_private_folder, replacing
from perform.files.take.folder import takes_folder


class Unsaved(NamedTuple):
    """A draft's content: its `text`, and what its file held when last read or `written`."""

    file: str
    text: str
    written: str
    path: str | None = None


def _key(path: Path | None) -> str:
    """Return the prefix of the names of a file's drafts."""
    return sha256(bytes(path.resolve()) if path else b"").hexdigest()[:16]


def _folder() -> Path:
    """Return the folder of all drafts."""
    return takes_folder() / "drafts"


class Draft:
    """A file of unsaved text, locked by the editor that owns it.

    The system drops a lock when its process ends, however that happens.
    """

    def __init__(self, file: Path) -> None:
        self.file = file
        self._lock: BinaryIO | None = None

    @classmethod
    def new(cls, path: Path | None) -> "Draft":
        """Name a new draft of the file at `path`. Nothing is written yet."""
        return cls(_folder() / f"{_key(path)}-{uuid4().hex}.json")

    def is_of(self, path: Path | None) -> bool:
        return self.file.name.startswith(_key(path))

    def claim(self) -> bool:
        """Lock it, or return False if a running editor has. Where locks fail, none has."""
        with suppress(OSError):
            self._lock = self._lock or self.file.with_suffix(".lock").open("ab", 0)
            try:
                if sys.platform == "win32":
                    import msvcrt

                    msvcrt.locking(self._lock.fileno(), msvcrt.LK_NBLCK, 1)
                else:
                    import fcntl

                    fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                self.release()
                return False
        return True

    def release(self) -> None:
        """Unlock it."""
        if self._lock:
            self._lock.close()
            self._lock = None

    def read(self) -> Unsaved | None:
        """Return its content, or None if it is missing or damaged."""
        with suppress(OSError, ValueError, TypeError):
            unsaved = Unsaved(**json.loads(self.file.read_bytes()))
            if all(isinstance(each, str) for each in (*unsaved[:3], unsaved.path or "")):
                return unsaved
        return None

    def write(self, unsaved: Unsaved) -> None:
        make_private_folder(self.file.parent)
        if not self._lock:
            self.claim()
        with replacing(self.file) as file:
            file.write(json.dumps(unsaved._asdict()).encode())

    def remove(self) -> None:
        with suppress(OSError):
            self.file.unlink()
        self.release()
        with suppress(OSError):
            self.file.with_suffix(".lock").unlink()


class AbandonedDraft(NamedTuple):
    """A draft that no running editor holds, with its modification time and content."""

    time: float
    draft: Draft
    unsaved: Unsaved


def abandoned_drafts() -> list[AbandonedDraft]:
    """Return the drafts that no running editor holds, the latest first."""
    left = []
    with suppress(OSError):
        for draft in map(Draft, _folder().glob("*.json")):
            with suppress(OSError):  # its editor has just saved
                time = draft.file.stat().st_mtime
                if draft.claim() and (unsaved := draft.read()):
                    left.append(AbandonedDraft(time, draft, unsaved))
            draft.release()
    return sorted(left, key=lambda each: -each.time)
