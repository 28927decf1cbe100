"""Messages and heartbeats between a parent and its own child process.

A message is anything that `pickle` takes, so a new type or field is registered nowhere. But:

- Unpickling can run code, so a `Pipe` must never be fed from a file or the network.
- It imports the module of each class in the message. Keep those light for the port process.
- It cannot find a class of the sender's ``__main__`` module.
"""

import contextlib
import pickle
import struct
import threading
from collections.abc import Callable, Iterable, Iterator
from math import inf
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import IO, Generic, TypeVar

from perform.live.ipc.streams import Writer, read_items

Sent = TypeVar("Sent")
Received = TypeVar("Received")

HEARTBEAT_SECONDS = 0.25
"""How often a child shows that it is alive, and how often its parent should look."""
BUSY_SECONDS = 20.0
"""The silence allowed to a child that is starting, or that is reading or writing a large file."""

# A frame is this header and a pickle. A heartbeat has no pickle, and only it uses the seconds.
_HEADER = struct.Struct("<4sdQ")  # the marker, the seconds of silence allowed, the pickle's size
_MARKER = b"\xff\x00PF"  # no text has these bytes


class PipeClosedError(Exception):
    """The error for a pipe whose other process has gone, once all that it sent is received."""


class Pipe(Generic[Sent, Received]):
    """One end of a two-way connection to another process.

    `wake` is called, on another thread, whenever there is something new to receive. To wait for
    several pipes, give them all the `set` of one `threading.Event`, and clear it before receiving.
    """

    def __init__(
        self, incoming: IO[bytes], outgoing: IO[bytes], wake: Callable[[], object] | None = None
    ) -> None:
        self.hung_up = threading.Event()
        """Set once the other end has closed, even if there are messages still to receive."""
        self._writer = Writer(outgoing)
        self._pickles: SimpleQueue[bytes | None] = SimpleQueue()
        self._wake = wake or (lambda: None)
        self._ended = False
        self._sent_at, self._promised = -inf, BUSY_SECONDS
        self._frames_read, self._allowed = 0, BUSY_SECONDS
        read_items(incoming, _split_frames, self._deliver)

    def send(self, message: Sent) -> None:
        """Send `message` as it is now, without blocking even if the other end is frozen or dead."""
        self._write_frame(pickle.dumps(message))

    def keep_alive(self, seconds: float) -> None:
        """Show that we are alive, and promise never to be silent for `seconds`. It is cheap."""
        if seconds != self._promised or perf_counter() > self._sent_at + 0.8 * HEARTBEAT_SECONDS:
            self._promised = seconds
            self._write_frame(b"")

    @contextlib.contextmanager
    def busy(self, seconds: float = BUSY_SECONDS) -> Iterator[None]:
        """Keep alive from another thread, through work that has no known length."""
        is_done = threading.Event()

        def keep_alive() -> None:
            while not is_done.wait(HEARTBEAT_SECONDS):
                self.keep_alive(seconds)

        self.keep_alive(seconds)
        (thread := threading.Thread(target=keep_alive, daemon=True)).start()
        try:
            yield
        finally:
            is_done.set()
            thread.join()

    def receive(self, timeout: float | None = 0.0) -> list[Received]:
        """Return all that has come, waiting up to `timeout` seconds (None: for ever) for any.

        Raises `PipeClosedError` once the other end has closed and nothing is left.
        """
        messages: list[Received] = []
        while not self._ended:
            try:
                data = self._pickles.get(not messages, timeout and max(timeout, 0))
            except Empty:
                return messages
            if data is None:
                self._ended = True
            else:
                messages.append(pickle.loads(data))
        if not messages:
            raise PipeClosedError
        self._wake()  # the end of the pipe is still to be received
        return messages

    def close(self, timeout: float | None = 2.0) -> None:
        """Finish writing and hang up. What the other end still sends can be received."""
        self._writer.close(timeout)

    def _write_frame(self, data: bytes) -> None:
        self._sent_at = perf_counter()
        self._writer.write(_HEADER.pack(_MARKER, self._promised, len(data)) + data)

    def _deliver(self, frame: tuple[float, bytes] | None) -> None:
        self._frames_read += 1
        match frame:
            case seconds, b"":
                self._allowed = seconds
                return
            case _, data:
                self._pickles.put(data)
            case None:
                self._pickles.put(None)
                self.hung_up.set()
        self._wake()


def _split_frames(chunks: Iterable[bytes]) -> Iterator[tuple[float, bytes]]:
    """Yield the seconds and the pickle of each whole frame.

    This drops the half frame of a process that was killed, and skips any text before a marker,
    which a child printed before it had connected.
    """
    unread = bytearray()
    for chunk in chunks:
        unread += chunk
        while 0 <= (at := unread.find(_MARKER)) <= len(unread) - _HEADER.size:
            _, seconds, size = _HEADER.unpack_from(unread, at)
            start = at + _HEADER.size
            if len(unread) < start + size:
                break
            yield seconds, bytes(unread[start : start + size])
            del unread[: start + size]
