"""Files are written whole or not at all, and never over an input."""

import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from perform.errors import PerformError

_TRIES, _PAUSE_SECONDS = 50, 0.02


@contextmanager
def replacing(path: Path, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """Give a file to write, which takes the place of `path` only if the block succeeds."""
    target = Path(os.path.realpath(path))  # so that a link stays a link
    draft = target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
    try:
        if target.exists():
            if any(each.exists() and target.samefile(each) for each in inputs):
                raise PerformError(f"{path} is an input: choose another name for the output")
            if not target.is_file():
                raise PerformError(f"cannot write {path}: it is not an ordinary file")
            if sys.platform == "win32" and not os.access(target, os.W_OK):
                raise PerformError(f"cannot write {path}: it is read-only")
        with draft.open("wb") as file:
            try:
                yield file
                file.flush()
                os.fsync(file.fileno())
                file.close()
                if target.exists():
                    shutil.copymode(target, draft)
                _put_in_place(draft, target)
            finally:
                file.close()
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise PerformError(f"cannot write {path}: {error.strerror or error}") from None


def _put_in_place(draft: Path, target: Path) -> None:
    """Windows cannot replace a file that is open, as it is for a moment to a virus scanner."""
    if sys.platform != "win32":
        draft.replace(target)
        return
    for _ in range(_TRIES):
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(_PAUSE_SECONDS)
    raise OSError("another program has it open")


class _TrialOverError(Exception):
    pass


def try_writing(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse now a file that could not be written later, when there would be something to lose."""
    with suppress(_TrialOverError), replacing(path, inputs):
        raise _TrialOverError
