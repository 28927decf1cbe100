"""Plays with no screen: prints remarks as they come, and reads typed commands."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, TextIO

from perform.errors import PerformError
from perform.live.client import Performance
from perform.live.commands_text import command_help, read_command
from perform.live.ipc.streams import take_input
from perform.live.messages import Do, Ended, Logging, Plan, Remark, Working
from perform.live.signals import ending_on_signals
from perform.progress import Progress
from perform.wording import printable


def play(
    plan: Plan,
    record: Path | None = None,
    tell: Callable[[str], object] = print,
    typing: TextIO | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Perform until the music ends, or a signal or ``quit`` ends it, and return the takes.

    `record` is a file for what was heard, and `typing` a stream to read commands from.
    """
    plan = plan._replace(record=str(record)) if record else plan
    takes, problem = [], None
    with Performance(plan) as performance, ending_on_signals(lambda: performance.send(Do("quit"))):
        if typing and (lines := _unbuffered_reader(typing)):
            send_typed = partial(_send_typed, lines, performance, tell)
            threading.Thread(target=send_typed, daemon=True).start()
        while not performance.has_ended:
            for report in performance.receive(None):
                if isinstance(report, Remark):
                    with suppress(OSError):  # a terminal that has gone must not stop the music
                        tell(printable(report.text))
                elif isinstance(report, Working) and progress:
                    progress(*report)
                elif isinstance(report, Logging):
                    takes.append(Path(report.path))
                elif isinstance(report, Ended):
                    problem = report.problem
    if problem:
        raise PerformError(problem)
    return takes


def _unbuffered_reader(typing: TextIO) -> IO[bytes] | None:
    """Return a raw reader, since one left waiting inside `sys.stdin` would block our exit."""
    try:
        descriptor = typing.fileno()
        return os.fdopen(os.dup(descriptor), "rb", 0) if typing.isatty() else take_input(descriptor)
    except (OSError, ValueError):
        return None


def _send_typed(lines: IO[bytes], performance: Performance, tell: Callable[[str], object]) -> None:
    with suppress(OSError, ValueError), lines:
        for raw in lines:
            line = raw.decode(errors="replace").strip()
            try:
                if line.lower() in ("help", "?"):
                    tell(command_help())
                elif line:
                    performance.send(Do("quit") if line.lower() == "q" else read_command(line))
            except PerformError as error:
                tell(printable(str(error)))
