"""Reads and writes the bytes of a pipe on threads.

Threads do it because Windows cannot wait on a pipe, and because a sender must never block.
"""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from queue import SimpleQueue
from typing import IO, TypeVar

Item = TypeVar("Item")


class Writer:
    """A writer to a pipe that never blocks. What a dead reader misses is dropped."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._waiting: SimpleQueue[bytes | None] = SimpleQueue()
        self._broken = False
        self._thread = threading.Thread(target=self._drain, args=(pipe,), daemon=True)
        self._thread.start()

    def write(self, data: bytes) -> None:
        """Queue `data` to be written, and return at once."""
        if not self._broken:
            self._waiting.put(data)

    def close(self, timeout: float | None = 0.0) -> None:
        """Close the pipe once all is written, and wait up to `timeout` seconds for that."""
        self._waiting.put(None)
        self._thread.join(timeout)

    def _drain(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while (data := self._waiting.get()) is not None:
                while data:
                    data = data[pipe.write(data) :]
        self._broken = True


def read_items(
    pipe: IO[bytes],
    split: Callable[[Iterable[bytes]], Iterable[Item]],
    deliver: Callable[[Item | None], object],
) -> None:
    """On a new thread, `split` what `pipe` gives into items, `deliver` each, and then None."""

    def read() -> None:
        with contextlib.suppress(OSError), pipe:
            for item in split(iter(lambda: pipe.read(65536), b"")):
                deliver(item)
        deliver(None)

    threading.Thread(target=read, daemon=True).start()


def split_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield each whole line, without its newline."""
    begun: list[bytes] = []
    for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield b"".join((*begun, end))
            begun.clear()
        begun.append(rest)


def take_input(descriptor: int) -> IO[bytes]:
    """Move a pipe to a descriptor of its own, for a thread to read, and leave an empty input.

    On Windows, whatever touches standard input waits for a read that is under way there. Loading
    NumPy does, and so would hang until the next message (numpy issue 24290).
    """
    taken = os.fdopen(os.dup(descriptor), "rb", 0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), descriptor)
    return taken
