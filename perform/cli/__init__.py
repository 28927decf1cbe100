"""The command line: each command is a thin call of a public function."""

import gc
import io
import sys

import typer

from perform.cli import (
    classifying,
    composing,
    evaluating,
    harmonizing,
    inducing,
    listening,
    ngrams,
    parsing,
    performing,
    reading,
    styles,
    tasting,
)
from perform.errors import PerformError

app = typer.Typer(
    name="perform",
    help="Compose and perform with grammars. With no command, it opens and plays a piece.",
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (
    performing,
    composing,
    reading,
    listening,
    harmonizing,
    styles,
    ngrams,
    evaluating,
    classifying,
    parsing,
):
    app.add_typer(module.commands)

learn = typer.Typer(help="Learn a style, a grammar, its weights or a taste.", no_args_is_help=True)
for module in (styles, inducing, parsing, tasting):
    learn.add_typer(module.learning)
app.add_typer(learn, name="learn")


@app.callback(invoke_without_command=True)
def _play_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        performing.play()


def main() -> None:
    gc.set_threshold(200_000)  # notes are many, and hold no cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="perform")
    except PerformError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
