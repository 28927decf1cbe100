"""Sets up the process for any command: what it prints is text, and a signal unwinds it."""

import io
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from perform.wording import printable

_ENDINGS = ("SIGTERM", "SIGHUP", "SIGBREAK")


class _PrintableStream:
    """A stream that writes control characters out as text."""

    def __init__(self, stream: TextIO) -> None:
        # Rich looks under this name for the stream to draw on, so help and bars keep their colours.
        self.rich_proxied_file = stream

    def write(self, text: str) -> int:
        self.rich_proxied_file.write(printable(text) if isinstance(text, str) else text)
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.rich_proxied_file, name)


def print_only_text() -> None:
    """From now on no name or title can steer the terminal, in a warning or a traceback either."""
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
            setattr(sys, name, _PrintableStream(stream))


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """Raise `SystemExit`, so that unfinished files are removed. What `nohup` ignores stays so."""

    def leave(number: int, _: object) -> None:
        if not isinstance(sys.exception(), SystemExit):  # a second one must not stop the tidying
            sys.exit(128 + number)

    numbers = [getattr(signal, name) for name in _ENDINGS if hasattr(signal, name)]
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
