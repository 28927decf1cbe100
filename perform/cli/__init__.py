"""The command line: each command is a thin call of a public function."""

import gc
import sys
from typing import Any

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
    parse,
    play,
    render,
    styles,
    tastes,
)
from perform.cli.process import exiting_on_signals, print_only_text
from perform.errors import PerformError
from perform.wording import printable


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """A usage error quotes arguments, and Rich draws it past `print_only_text`."""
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
for module in (
    play,
    render,
    notes,
    continuation,
    harmonize,
    styles,
    ngrams,
    evaluate,
    classify,
    parse,
):
    app.add_typer(module.commands)

learn = typer.Typer(help="Learn a style, a grammar, its weights or a taste.", no_args_is_help=True)
for module in (styles, grammars, parse, tastes):
    learn.add_typer(module.learning)
app.add_typer(learn, name="learn")


@app.callback(invoke_without_command=True)
def _play_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        play.play()


def main() -> None:
    gc.set_threshold(200_000)  # notes are many, and hold no cycles
    print_only_text()
    try:
        with exiting_on_signals():
            app(prog_name="perform")
    except PerformError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
