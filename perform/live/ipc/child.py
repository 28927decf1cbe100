"""Starts detached child processes, and kills those that hang.

A child that hangs is treated as one that has died. Its loop calls `keep_alive`, and its parent
kills it when it has been silent for longer than it said that it would be.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from math import inf
from time import perf_counter
from typing import IO, Any

from perform.live.ipc.pipe import BUSY_SECONDS, HEARTBEAT_SECONDS, Pipe, Received, Sent
from perform.live.ipc.streams import take_input

_HURRIED_SECONDS = 0.75


class Child(Pipe[Sent, Received]):
    """A detached ``python -m module``, which talks back through `connect_to_parent`."""

    def __init__(
        self, module: str, wake: Callable[[], object] | None = None, reads_errors: bool = False
    ) -> None:
        self.process, incoming, outgoing = start_detached(module, reads_errors=reads_errors)
        super().__init__(incoming, outgoing, wake)
        self._frames_seen, self._looked_at, self._silence = 0, perf_counter(), 0.0
        self._is_hurried = False

    @property
    def has_failed(self) -> bool:
        """Whether, once closed, it died or was killed, rather than exited cleanly."""
        return self.process.poll() != 0

    def receive(self, timeout: float | None = 0.0) -> list[Received]:
        """Receive as a `Pipe` does, but kill a child that hangs, so that its pipe closes."""
        give_up = inf if timeout is None else perf_counter() + timeout
        while True:
            if not self._ended and self._is_hung():
                self.process.kill()
                self._pickles.put(None)  # one that is stuck in a driver may not die yet
            left = give_up - perf_counter()
            messages = super().receive(min(left, HEARTBEAT_SECONDS))
            if messages or left <= HEARTBEAT_SECONDS:
                return messages

    def hurry(self) -> None:
        """Allow less silence until its next frame, unless it has said that it is busy."""
        self._is_hung()  # so that a frame which has come already is not taken for the next
        self._is_hurried = True

    def _is_hung(self) -> bool:
        now, frames = perf_counter(), self._frames_read
        if frames == self._frames_seen:
            # A long gap between two looks means that we stood still too, as when a laptop sleeps.
            self._silence += min(now - self._looked_at, 1.2 * HEARTBEAT_SECONDS)
        else:
            self._silence, self._is_hurried = 0.0, False
        self._frames_seen, self._looked_at = frames, now
        is_hurried = self._is_hurried and self._allowed < BUSY_SECONDS
        return self._silence > (_HURRIED_SECONDS if is_hurried else self._allowed)

    def close(self, timeout: float | None = BUSY_SECONDS) -> None:
        """Hang up and wait for the child to exit. It is killed if it hangs, or after `timeout`."""
        super().close(0.0)
        give_up = inf if timeout is None else perf_counter() + timeout
        while perf_counter() < give_up and not self._is_hung():
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(HEARTBEAT_SECONDS / 5)
                return
        wait_or_kill(self.process, 0.0)


def connect_to_parent(wake: Callable[[], object] | None = None) -> Pipe[Any, Any]:
    """In a `Child`, return the pipe to its parent. A stray print then goes to standard error."""
    incoming, outgoing = take_input(0), os.fdopen(os.dup(1), "wb", 0)
    os.dup2(2, 1)
    return Pipe(incoming, outgoing, wake)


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
            process.wait(HEARTBEAT_SECONDS)
