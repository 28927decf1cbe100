"""The one policy for writing files.

A file is written whole or not at all, and never over an input or a write-protected file. A failure
leaves nothing behind and removes nothing. What cannot be made again (a recording, a grammar, a
style, a taste) is not replaced: the old file stays, under a numbered name.
"""

import filecmp
import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedWriter, FileIO
from itertools import count
from pathlib import Path
from typing import BinaryIO

from perform.errors import PerformError
from perform.files.paths import output_path

_TRIES, _PAUSE_SECONDS = 50, 0.02


@contextmanager
def replacing(
    path: Path, inputs: Iterable[Path] = (), keep_old: Callable[[str], object] | None = None
) -> Iterator[BinaryIO]:
    """Give a file to write, which takes the place of `path` only if the block succeeds.

    With `keep_old`, a different file that was there is renamed, and `keep_old` gets a line to tell.
    """
    target = Path(os.path.realpath(path))  # so that a link stays a link
    draft = target.with_name(f"{target.name[:100]}.{os.getpid()}.part")  # in view, if killed
    try:
        _check_target(path, target, inputs)
        try:
            with BufferedWriter(FileIO(draft, "w")) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                with suppress(OSError):  # a memory stick has no modes
                    shutil.copymode(target, draft)
            if keep_old and target.exists() and not filecmp.cmp(target, draft, shallow=False):
                kept = _swap(draft, target)
                shown = kept if path.is_symlink() else path.with_name(kept.name)
                keep_old(f"the earlier {path} is kept as {shown}")
            else:
                _rename(draft, target)
        finally:
            with suppress(OSError):
                draft.unlink()
    except OSError as error:
        raise PerformError(f"cannot write {path}: {error.strerror or error}") from None


def write_keeping_old(path: Path, data: bytes, inputs: Iterable[Path] = ()) -> list[str]:
    """Write what cannot be made again. Return the line to tell, if an old file had to move."""
    said: list[str] = []
    with replacing(path, inputs, said.append) as file:
        file.write(data)
    return said


def free_names(folder: Path, stem: str, suffix: str) -> Iterator[Path]:
    """Yield ``stem.suffix``, ``stem-2.suffix`` and so on, less those that exist."""
    names = (folder / f"{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return (path for path in names if not os.path.lexists(path))


def make_private_folder(folder: Path) -> None:
    """Make a folder for the user's own music. If that fails, so will the write, and say why."""
    with suppress(OSError):
        for each in reversed([folder, *folder.parents]):
            if not each.exists():
                each.mkdir(0o700, exist_ok=True)


def _check_target(path: Path, target: Path, inputs: Iterable[Path]) -> None:
    if not target.exists():
        return
    if any(each.exists() and target.samefile(each) for each in inputs):
        raise PerformError(f"{path} is an input: choose another name for the output")
    if not target.is_file():
        raise PerformError(f"cannot write {path}: it is not an ordinary file")
    # A rename would succeed whatever the mode, and root may write anything.
    if not (os.access(target, os.W_OK) and target.stat().st_mode & stat.S_IWUSR):
        raise PerformError(f"cannot write {path}: it is read-only")


def _swap(draft: Path, target: Path) -> Path:
    """Move `target` to a numbered name, which is returned, and `draft` into its place."""
    kept = next(free_names(target.parent, target.stem, target.suffix))
    _rename(target, kept)
    try:
        _rename(draft, target)
    except BaseException:
        _rename(kept, target)
        raise
    return kept


def _rename(source: Path, target: Path) -> None:
    """Windows cannot replace a file that is open, as it is for a moment to a virus scanner."""
    if sys.platform != "win32":
        source.replace(target)
        return
    for _ in range(_TRIES):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(_PAUSE_SECONDS)
    raise OSError("another program has it open")


class _TrialOverError(Exception):
    pass


def try_writing(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Raise now if a file could not be written later, when there would be something to lose."""
    with suppress(_TrialOverError), replacing(path, inputs) as file:
        file.write(b"?")  # a full disk still has room for an empty file
        file.flush()
        raise _TrialOverError


def writable(out: str | Path, *endings: str, inputs: Iterable[Path] = ()) -> Path:
    """Return where to write, if its name has one of the `endings` and a file can be made there."""
    path = output_path(out, *endings)
    try_writing(path, inputs)
    return path


def writable_plot(plot: str | Path | None, inputs: Iterable[Path] = ()) -> Path | None:
    """Return where to write the picture of a ``--plot``, if one was asked for."""
    return None if plot is None else writable(plot, ".png", ".svg", inputs=inputs)


class LineLog:
    """A file that only grows, by whole lines. `size` is where the last whole line ends."""

    def __init__(self, path: Path, size: int, mode: str = "r+") -> None:
        self.path, self.size = path, size
        self._file = FileIO(path, mode)
        self._counts_links = bool(os.fstat(self._file.fileno()).st_nlink)  # not every system does

    @classmethod
    def create(cls, path: Path, lines: bytes) -> "LineLog":
        """Make a new file with all of `lines` in it, or raise `OSError` and leave none."""
        log = cls(path, 0, "x")
        try:
            log.append(lines, sync=True)
        except OSError:
            log.close()
            path.unlink()
            raise
        return log

    def goes_on_with(self, lines: bytes) -> bool:
        """Return whether to write these at `size` would leave no gap, and destroy nothing."""
        if self._file.seek(0, os.SEEK_END) < self.size:
            return False
        self._file.seek(self.size)
        there = self._file.readall()
        return lines.startswith(there) or there.startswith(lines)

    @property
    def is_deleted(self) -> bool:
        """Whether the file has been removed from its folder while open."""
        return self._counts_links and not os.fstat(self._file.fileno()).st_nlink

    def append(self, lines: bytes, sync: bool) -> None:
        """Add lines. If this raises `OSError`, those that fitted stay, and `size` counts them."""
        start, written = self.size, 0
        try:
            self._file.seek(start)
            while written < len(lines):  # a disk that is nearly full takes only a part
                written += self._file.write(lines[written:])
        finally:
            self.size += lines.rfind(b"\n", 0, written) + 1
            if self.size < start + written:
                self._file.truncate(self.size)
        if sync:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        with suppress(OSError):  # `append` has said so
            self._file.close()
