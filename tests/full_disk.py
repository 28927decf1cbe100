"""A disk that fills up, for any machine."""

import errno
import io
import os
from contextlib import suppress
from math import inf
from pathlib import Path

from perform.files import atomic


class Disk:
    """Files below `folder` share `room` bytes. As on a real disk, the last write is a short one."""

    def __init__(self, monkeypatch):
        self.folder, self.room = Path("/"), inf
        disk = self

        class File(io.FileIO):
            def write(self, data):
                if not Path(self.name).resolve().is_relative_to(disk.folder):
                    return super().write(data)
                if not disk.room:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                written = super().write(data[: min(len(data), disk.room)])
                disk.room -= written
                return written

        monkeypatch.setattr(atomic, "FileIO", File)

    def fill(self, folder="/", room=0):
        self.folder, self.room = Path(folder).resolve(), room

    def clear(self):
        self.room = inf


def fill_up(folder):
    """Fill a real disk, and return the file that does."""
    with suppress(OSError), (folder / "filler").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    return folder / "filler"
