"""Tables as plain text, which a pipe or a narrow terminal leaves as they are."""

import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from perform.progress import Progress
from perform.wording import printable

if TYPE_CHECKING:
    from rich.progress import Progress as Bar


def table(
    heading: Sequence[object], rows: Iterable[Sequence[object]], words: Collection[int] = (0,)
) -> str:
    """The columns numbered in `words` are set to the left, and the others to the right."""
    cells = [[printable(str(cell)) for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[at]) if at in words else cell.rjust(widths[at])
            for at, cell in enumerate(row)
        ).rstrip()
        for row in cells
    )


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Give the callback that moves the bar. It shows only on a terminal, and only during work."""
    shown: list[Bar] = []

    def put_away() -> None:
        while shown:
            shown.pop().stop()

    def move(done: float, total: int, doing: str) -> None:
        if done >= total:
            put_away()
        elif sys.stderr.isatty():
            shown[:] = shown or [_new_bar()]
            bar = shown[0]
            bar.update(bar.task_ids[0], completed=done, total=total, description=printable(doing))

    try:
        yield move
    finally:
        put_away()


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
