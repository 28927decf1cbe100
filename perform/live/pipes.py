"""Detached child processes, and typed messages over their pipes.

A message is a NamedTuple of None, bool, int, float, str, bytes, Fraction, tuples, lists,
frozensets, dicts and other NamedTuples. It travels as one line of JSON. Threads do the reading
and writing, because Windows cannot wait on a pipe and a sender must never block.

A child that hangs is treated as one that has died. Its loop calls `keep_alive`, and its parent
kills it when it has been silent for longer than it said that it would be.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from math import inf
from pathlib import Path
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import IO, Any, Generic, TypeVar

Sent = TypeVar("Sent")
Received = TypeVar("Received")

LOOK_SECONDS = 0.25
"""How often a child shows that it is alive, and how often its parent should look."""
BUSY_SECONDS = 20.0
"""The silence allowed to a child that is starting, or that is reading or writing a large file."""
_HURRIED_SECONDS = 0.75

_PLAIN = frozenset({type(None), bool, int, float, str})
_BUILDERS: dict[str, Callable[..., object]] = {
    "tuple": lambda *items: items,
    "list": lambda *items: list(items),
    "frozenset": lambda *items: frozenset(items),
    "dict": lambda *pairs: dict(pairs),
    "bytes": lambda *items: bytes(items),
    "Fraction": Fraction,
}


class PipeClosedError(Exception):
    """The other process has gone, and everything it sent has been received."""


class Codec:
    """Messages to lines and back. `kinds` are all the NamedTuples, nested ones too."""

    def __init__(self, kinds: Iterable[type]) -> None:
        self._builders = dict(_BUILDERS)
        for kind in kinds:
            if self._builders.setdefault(kind.__name__, kind) is not kind:
                raise TypeError(f"two kinds of message are called {kind.__name__}")

    def encode(self, message: object) -> bytes:
        return json.dumps(self._flatten(message)).encode() + b"\n"

    def decode(self, line: bytes) -> Any:
        return self._build(json.loads(line))

    def _flatten(self, value: Any) -> list[object]:
        name = type(value).__name__
        if name not in self._builders:
            raise TypeError(f"a {name} cannot be sent through this pipe")
        if name == "dict":
            value = value.items()
        elif name == "Fraction":
            value = value.as_integer_ratio()
        return [name, *[item if type(item) in _PLAIN else self._flatten(item) for item in value]]

    def _build(self, flat: list[Any]) -> object:
        items = [self._build(item) if type(item) is list else item for item in flat[1:]]
        return self._builders[flat[0]](*items)


class Writer:
    """Writes to a pipe without ever blocking. What a dead reader misses is dropped."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._waiting: SimpleQueue[bytes | None] = SimpleQueue()
        self._broken = False
        self._thread = threading.Thread(target=self._drain, args=(pipe,), daemon=True)
        self._thread.start()

    def write(self, data: bytes) -> None:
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


def read_lines(pipe: IO[bytes], deliver: Callable[[bytes | None], object]) -> None:
    """On a new thread, hand each whole line of `pipe` to `deliver`, and then None."""

    def read() -> None:
        begun: list[bytes] = []
        with contextlib.suppress(OSError), pipe:
            while chunk := pipe.read(65536):
                *ends, rest = chunk.split(b"\n")
                for end in ends:
                    deliver(b"".join((*begun, end)))
                    begun.clear()
                begun.append(rest)
        deliver(None)

    threading.Thread(target=read, daemon=True).start()


class Pipe(Generic[Sent, Received]):
    """One end of a two-way line. Channels that share a `bell` can be waited for together.

    `bell` is called, on another thread, whenever there is something new to receive:
    give them all the `set` of one `threading.Event`, and clear it before receiving.
    """

    def __init__(
        self,
        incoming: IO[bytes],
        outgoing: IO[bytes],
        kinds: Iterable[type],
        bell: Callable[[], object] | None = None,
    ) -> None:
        self._codec = Codec(kinds)
        self._writer = Writer(outgoing)
        self._lines: SimpleQueue[bytes | None] = SimpleQueue()
        self._bell = bell
        self._ended = False
        self._sent_at, self._promised = -inf, BUSY_SECONDS
        self._lines_read, self._allowed = 0, BUSY_SECONDS
        read_lines(incoming, self._deliver)

    def send(self, message: Sent) -> None:
        """Send without blocking, even if the other process is frozen or dead."""
        self._sent_at = perf_counter()
        self._writer.write(self._codec.encode(message))

    def keep_alive(self, seconds: float) -> None:
        """Show that we are alive, and promise never to be silent for `seconds`. It is cheap."""
        if seconds != self._promised or perf_counter() > self._sent_at + 0.8 * LOOK_SECONDS:
            self._sent_at, self._promised = perf_counter(), seconds
            self._writer.write(b"%f\n" % seconds)

    @contextlib.contextmanager
    def busy(self) -> Iterator[None]:
        """Keep alive from another thread, through work that has no known length."""
        is_done = threading.Event()

        def keep_alive() -> None:
            while not is_done.wait(LOOK_SECONDS):
                self.keep_alive(BUSY_SECONDS)

        self.keep_alive(BUSY_SECONDS)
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
                line = self._lines.get(not messages, None if timeout is None else max(timeout, 0))
            except Empty:
                return messages
            if line is None:
                self._ended = True
            else:
                messages.append(self._codec.decode(line))
        if not messages:
            raise PipeClosedError
        if self._bell:
            self._bell()  # the end of the pipe is still to be received
        return messages

    def close(self, timeout: float | None = 2.0) -> None:
        """Finish writing and hang up. What the other end still sends can be received."""
        self._writer.close(timeout)

    def _deliver(self, line: bytes | None) -> None:
        self._lines_read += 1
        if line and line[:1].isdigit():
            self._allowed = float(line)
            return
        self._lines.put(line)
        if self._bell:
            self._bell()


class Child(Pipe[Sent, Received]):
    """A detached ``python -m module``, which talks back through `parent_channel`."""

    def __init__(
        self,
        module: str,
        kinds: Iterable[type],
        arguments: Iterable[str] = (),
        bell: Callable[[], object] | None = None,
        reads_errors: bool = False,
    ) -> None:
        self.process, incoming, outgoing = start_detached(module, arguments, reads_errors)
        super().__init__(incoming, outgoing, kinds, bell)
        self._lines_seen, self._looked_at, self._silence = 0, perf_counter(), 0.0
        self._is_hurried = False

    @property
    def has_failed(self) -> bool:
        """Once it is closed, whether it died or was killed, rather than left in good order."""
        return self.process.poll() != 0

    def receive(self, timeout: float | None = 0.0) -> list[Received]:
        """As for a `Pipe`, but a child that hangs is killed, and so its pipe closes."""
        give_up = inf if timeout is None else perf_counter() + timeout
        while True:
            if not self._ended and self._is_hung():
                self.process.kill()
                self._lines.put(None)  # one that is stuck in a driver may not die yet
            left = give_up - perf_counter()
            if (messages := super().receive(min(left, LOOK_SECONDS))) or left <= LOOK_SECONDS:
                return messages

    def hurry(self) -> None:
        """Allow less silence until its next word, unless it has said that it is busy."""
        self._is_hung()  # so that a word which has come already is not taken for the next
        self._is_hurried = True

    def _is_hung(self) -> bool:
        now, lines = perf_counter(), self._lines_read
        if lines == self._lines_seen:
            # A long gap between two looks means that we stood still too, as when a laptop sleeps.
            self._silence += min(now - self._looked_at, 1.2 * LOOK_SECONDS)
        else:
            self._silence, self._is_hurried = 0.0, False
        self._lines_seen, self._looked_at = lines, now
        is_hurried = self._is_hurried and self._allowed < BUSY_SECONDS
        allowed = _HURRIED_SECONDS if is_hurried else self._allowed
        return self._silence > allowed

    def close(self, timeout: float | None = BUSY_SECONDS) -> None:
        """Hang up and wait for the child to exit. It is killed if it hangs, or after `timeout`."""
        super().close(0.0)
        give_up = inf if timeout is None else perf_counter() + timeout
        while perf_counter() < give_up and not self._is_hung():
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(LOOK_SECONDS / 5)
                return
        wait_or_kill(self.process, 0.0)


def start_detached(
    module: str, arguments: Iterable[str] = (), reads_errors: bool = False
) -> tuple["subprocess.Popen[bytes]", IO[bytes], IO[bytes]]:
    """Start ``python -m module``, and return it with its standard output and input.

    It has its own process group, so it outlives a signal to ours and can tidy up.
    """
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    process = subprocess.Popen(
        # The child imports from where we do, and never from the folder the user is in.
        [sys.executable, "-P", "-m", module, *arguments],
        env={
            **os.environ,
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            "LOKY_MAX_CPU_COUNT": "1",  # workers would take the music's cores, and outlive it
        },
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if reads_errors else None,
        bufsize=0,
        start_new_session=True,
        creationflags=flags,
    )
    assert process.stdout and process.stdin
    return process, process.stdout, process.stdin


def wait_or_kill(process: "subprocess.Popen[bytes]", timeout: float) -> None:
    """Give a child `timeout` seconds to exit, then kill it."""
    try:
        process.wait(timeout)
    except subprocess.TimeoutExpired:
        process.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):  # it may be stuck in a driver
            process.wait(LOOK_SECONDS)


def take_input(descriptor: int) -> IO[bytes]:
    """Move a pipe to a descriptor of its own, for a thread to read, and leave an empty input.

    On Windows, whatever touches standard input waits for a read that is under way there. Loading
    NumPy does, and so would hang until the next message (numpy issue 24290).
    """
    taken = os.fdopen(os.dup(descriptor), "rb", 0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), descriptor)
    return taken


def parent_channel(
    kinds: Iterable[type], bell: Callable[[], object] | None = None
) -> Pipe[Any, Any]:
    """In a `Child`, return the line to its parent. A stray print then goes to standard error."""
    incoming, outgoing = take_input(0), os.fdopen(os.dup(1), "wb", 0)
    os.dup2(2, 1)
    return Pipe(incoming, outgoing, kinds, bell)
