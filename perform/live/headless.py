"""Plays with no screen: remarks are told as they come, and commands can be typed."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from perform.errors import PerformError
from perform.live.client import Performance
from perform.live.messages import Do, Ended, Logging, Plan, Remark
from perform.live.typed import command_help, read_command

_ENDINGS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


def play(
    plan: Plan,
    record: Path | None = None,
    tell: Callable[[str], object] = print,
    typing: TextIO | None = None,
) -> list[Path]:
    """Perform until the music ends, or a signal or ``quit`` ends it, and return the takes.

    `record` is a file for what was heard, and `typing` a stream to read commands from.
    """
    if record:
        from perform.api.piece import load, pieces_of
        from perform.api.writing import check_destination

        pieces = (load(path) for name in plan.pieces for path in pieces_of(name))
        check_destination(record, [file for piece in pieces for file in piece.files])
    takes: list[Path] = []
    problem, interrupted = None, threading.Event()
    handlers = _on_endings(interrupted.set)
    try:
        with Performance(plan) as performance:
            if typing:
                threading.Thread(
                    target=_obey, args=(typing, performance, tell), daemon=True
                ).start()
            while not performance.has_ended:
                for report in (
                    performance.close() if interrupted.is_set() else performance.receive(0.1)
                ):
                    if isinstance(report, Remark):
                        with suppress(OSError):  # a terminal that has gone must not stop the music
                            tell(report.text)
                    elif isinstance(report, Logging):
                        takes.append(Path(report.path))
                    elif isinstance(report, Ended):
                        problem = report.problem
        if record and (takes or not problem):
            from perform.api.takes import join_takes

            join_takes(takes).write(record)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if problem:
        raise PerformError(problem)
    return takes


def _on_endings(end: Callable[[], object]) -> dict[int, "signal._HANDLER"]:
    if threading.current_thread() is not threading.main_thread():
        return {}
    numbers = [getattr(signal, name) for name in _ENDINGS if hasattr(signal, name)]
    # Under nohup, a closed terminal is meant to leave the music playing.
    kept = [
        n
        for n in numbers
        if n == getattr(signal, "SIGHUP", None) and signal.getsignal(n) == signal.SIG_IGN
    ]
    handlers = {n: signal.signal(n, lambda *_: end()) for n in numbers if n not in kept}
    if sys.platform != "win32":
        # Reading the terminal from the background then fails, rather than freezing us.
        handlers[signal.SIGTTIN] = signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    return handlers


def _obey(typing: TextIO, performance: Performance, tell: Callable[[str], object]) -> None:
    # Its own unbuffered reader, since one left waiting inside `sys.stdin` would block our exit.
    with suppress(OSError, ValueError), os.fdopen(os.dup(typing.fileno()), "rb", 0) as lines:
        for raw in lines:
            line = raw.decode(errors="replace").strip()
            try:
                if line.lower() in ("help", "?"):
                    tell(command_help())
                elif line:
                    performance.send(Do("quit") if line.lower() == "q" else read_command(line))
            except PerformError as error:
                tell(str(error))
