"""Plays with no screen: remarks are told as they come, and commands can be typed."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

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
    with Performance(plan) as performance, _ending_on_signals(performance) as interrupted:
        if typing:
            threading.Thread(target=_obey, args=(typing, performance, tell), daemon=True).start()
        takes, problem = _see_out(performance, interrupted, tell)
        if record and (takes or not problem):
            from perform.api.takes import join_takes

            try:
                join_takes(takes).write(record)
            except PerformError as error:
                saved = f"; perform render {takes[-1]} -o FILE still can" if takes else ""
                raise PerformError(f"{error}{saved}") from None
    if problem:
        raise PerformError(problem)
    return takes


def _see_out(
    performance: Performance, interrupted: threading.Event, tell: Callable[[str], object]
) -> tuple[list[Path], str | None]:
    takes, problem = [], None
    while not performance.has_ended:
        for report in performance.close() if interrupted.is_set() else performance.receive(0.25):
            if isinstance(report, Remark):
                with suppress(OSError):  # a terminal that has gone must not stop the music
                    tell(report.text)
            elif isinstance(report, Logging):
                takes.append(Path(report.path))
            elif isinstance(report, Ended):
                problem = report.problem
    return takes, problem


@contextmanager
def _ending_on_signals(performance: Performance) -> Iterator[threading.Event]:
    interrupted = threading.Event()

    def end(*_: object) -> None:
        interrupted.set()
        performance.send(Do("quit"))

    handlers: dict[int, Any] = {
        getattr(signal, name): end for name in _ENDINGS if hasattr(signal, name)
    }
    if sys.platform != "win32":
        handlers[signal.SIGTTIN] = signal.SIG_IGN  # or reading from the background freezes us
        if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
            del handlers[signal.SIGHUP]  # under nohup, the music is meant to outlive the terminal
    if threading.current_thread() is not threading.main_thread():
        handlers.clear()
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield interrupted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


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
