"""Opens the screens on a performance, and tidies up after them however they end."""

import gc
import io
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path
from typing import Any

from perform.errors import PerformError
from perform.live.messages import Do, Plan
from perform.live.signals import ending_on_signals
from perform.tui.state.performance import PerformanceState


def open_editor(
    name: str, plan: Plan, record: Path | None = None, report: Callable[[str], object] = print
) -> None:
    """Start in the editor. A grammar with a mistake opens too, and is silent until it is fixed."""
    from perform.editor.templates import find_or_create
    from perform.language.source import GrammarError
    from perform.piece.piece import load, pieces_of

    path = find_or_create(name)
    try:
        load(pieces_of(path)[0])
    except GrammarError as error:
        if Path(error.file).suffix.lower() == ".toml":
            raise
        open_screens(plan, record, report, edits=True, broken=Path(error.file))
    else:
        open_screens(plan._replace(pieces=(str(path),)), record, report, edits=True)


def open_screens(
    plan: Plan,
    record: Path | None = None,
    report: Callable[[str], object] = print,
    edits: bool = False,
    broken: Path | None = None,
) -> None:
    """Perform with the screens open. `broken` is a file to edit that cannot be played yet."""
    exit_messages: list[str] = []
    with _captured_stderr() as captured:
        state = PerformanceState(plan._replace(record=str(record)) if record else plan)
        try:
            has_failed = _show(state, edits, broken, exit_messages.append)
        finally:
            problem = state.close()
            exit_messages += state.exit_remarks
    with suppress(OSError):  # the terminal may have gone
        for said in (*captured, *exit_messages):
            report(said)
    if problem:
        raise PerformError(problem)
    if has_failed:
        raise PerformError("a fault in Perform has closed the screen; every note was released")


def _show(
    state: PerformanceState, edits: bool, broken: Path | None, report: Callable[[str], object]
) -> bool:
    """Run the app until it exits, and return whether it has failed."""
    os.environ.setdefault("TEXTUAL_FPS", "120")  # a key may wait for up to two of its frames
    from perform.tui.app import PerformApp  # slow, so the conductor is on its way already

    state.wait_until_ready()
    state.broken_file = broken
    app = PerformApp(state, edits)
    sys.setswitchinterval(0.001)  # texts are parsed on another thread, which must give way to keys
    gc.freeze()
    gc.set_threshold(20_000)

    def end() -> None:
        state.send(Do("panic"))
        app.leave_soon()

    try:
        with ending_on_signals(end):
            app.run()
    finally:
        if app.fault:
            report(app.fault)
        buffer = app.file.buffer
        try:
            buffer.keep_draft()
            if buffer.is_unsaved:
                report(f"the unsaved text of {buffer.name} is kept for when it is next opened")
        except PerformError as error:
            report(f"{error}\nso here is the unsaved text of {buffer.name}:\n{buffer.text}")
    return bool(app.return_code)


class _Terminal(io.FileIO):
    """Standard output that ignores write errors.

    Textual waits for ever on its writer if that dies, as it would when a window is closed.
    """

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


@contextmanager
def _captured_stderr() -> Iterator[list[str]]:
    """Hold back what libraries and child processes write to standard error, until the end."""
    captured: list[str] = []
    error_stream, descriptor = sys.__stderr__, os.dup(2)
    with (
        tempfile.TemporaryFile("a+b") as held,
        # On Windows, `sys.stderr` can write only to a console.
        open(held.fileno(), "w", 1, "utf-8", "replace", closefd=False) as to_held,
        redirect_stderr(to_held),
    ):
        os.dup2(held.fileno(), 2)
        if sys.platform != "win32":  # where Textual draws on standard error
            terminal = io.BufferedWriter(_Terminal(1, "w", closefd=False))
            sys.__stderr__ = io.TextIOWrapper(terminal, "utf-8", "replace")  # type: ignore[misc]
        try:
            yield captured
        finally:
            to_held.flush()
            sys.__stderr__ = error_stream  # type: ignore[misc]
            os.dup2(descriptor, 2)
            os.close(descriptor)
            held.seek(0)
            captured += filter(None, [held.read().decode(errors="replace").rstrip()])
