"""A progress bar for long work, on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from perform.progress import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Give the callback that moves the bar. It shows only on a terminal, and leaves no trace."""
    from rich import progress  # slow to import
    from rich.console import Console

    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(file=sys.stderr),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, doing: bar.update(
            task, completed=done, total=total, description=doing
        )
