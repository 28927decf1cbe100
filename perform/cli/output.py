"""What commands print: messages, reports, tables and a progress bar."""

import json
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from perform.progress import Progress
from perform.wording import printable

if TYPE_CHECKING:
    from rich.progress import Progress as Bar


def tell(message: str) -> None:
    """Print something that is not a result, on standard error."""
    print(message, file=sys.stderr, flush=True)


def warn(warnings: list[str]) -> None:
    """Print each warning on standard error."""
    for warning in warnings:
        tell(f"warning: {warning}")


def print_report(report: Any, as_json: bool, print_text: Callable[[], None]) -> None:
    """Print a result's warnings, and then the result: as JSON, or else through `print_text`."""
    warn(report.warnings)
    if as_json:
        print_json(report)
    else:
        print_text()


def print_json(report: object) -> None:
    """Print a result as JSON, in which named tuples become objects."""
    print(json.dumps(_plain(report), indent=2, default=str))


def _plain(value: object) -> object:
    if hasattr(value, "_asdict"):
        return {name: _plain(each) for name, each in value._asdict().items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


def table(
    heading: Sequence[object], rows: Iterable[Sequence[object]], left: Collection[int] = (0,)
) -> str:
    """Return rows as plain text, which a pipe or a narrow terminal leaves as it is.

    The columns numbered in `left` are set to the left, and the others to the right.
    """
    cells = [[printable(str(cell)) for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[at]) if at in left else cell.rjust(widths[at])
            for at, cell in enumerate(row)
        ).rstrip()
        for row in cells
    )


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Give the callback that moves the bar. It shows only on a terminal, and only during work."""
    shown: list[Bar] = []

    def stop() -> None:
        while shown:
            shown.pop().stop()

    def update(done: float, total: int, doing: str) -> None:
        if done >= total:
            stop()
        elif sys.stderr.isatty():
            shown[:] = shown or [_new_bar()]
            bar = shown[0]
            bar.update(bar.task_ids[0], completed=done, total=total, description=printable(doing))

    try:
        yield update
    finally:
        stop()


def _new_bar() -> "Bar":
    from rich import progress  # slow to import
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(file=sys.stderr),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("")
    bar.start()
    return bar
