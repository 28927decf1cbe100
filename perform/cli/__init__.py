"""The command line: each command is a thin call of a public function.

`main` also sets up the process: what it prints is plain text, and a signal unwinds it.
"""

import gc
import io
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import typer
from typer.core import TyperGroup

from perform.cli import (
    classify,
    continuation,
    evaluate,
    grammars,
    harmonize,
    ngrams,
    notes,
    play,
    render,
    styles,
    tastes,
)
from perform.errors import PerformError
from perform.wording import printable

_ENDING_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Run a command, and escape the control characters in any usage error.

        A usage error quotes arguments, and Rich draws it past `_print_only_text`.
        """
        try:
            return super().invoke(ctx)
        except Exception as error:
            if isinstance(message := vars(error).get("message"), str):
                vars(error)["message"] = printable(message)
            raise


app = typer.Typer(
    name="perform",
    cls=_Commands,
    help="Compose and perform with grammars. With no command, it opens and plays a piece.",
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_MAKING = play, render, notes, continuation, harmonize
_STUDYING = styles, ngrams, evaluate, classify, grammars
for module in (*_MAKING, *_STUDYING):
    app.add_typer(module.commands)

learn = typer.Typer(help="Learn a style, a grammar, its weights or a taste.", no_args_is_help=True)
for module in (styles, grammars, tastes):
    learn.add_typer(module.learning)
app.add_typer(learn, name="learn")


@app.callback(invoke_without_command=True)
def _play_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        play.play()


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


def _print_only_text() -> None:
    """Escape all output from now on, so that no name or title can steer the terminal."""
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
            setattr(sys, name, _PrintableStream(stream))


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Turn signals into `SystemExit`, so that unfinished files are removed.

    What `nohup` ignores stays ignored.
    """

    def leave(number: int, _: object) -> None:
        if not isinstance(sys.exception(), SystemExit):  # a second one must not stop the tidying
            sys.exit(128 + number)

    numbers = [getattr(signal, name) for name in _ENDING_SIGNALS if hasattr(signal, name)]
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def main() -> None:
    """Run the command in `sys.argv`. A `PerformError` is printed alone, and exits with 1."""
    gc.set_threshold(200_000)  # notes are many, and hold no cycles
    _print_only_text()
    try:
        with _exiting_on_signals():
            app(prog_name="perform")
    except PerformError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
