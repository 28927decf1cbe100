"""The command that learns a grammar."""

from pathlib import Path
from typing import Annotated

import typer

import perform
from perform.cli import options
from perform.cli.output import print_json, progress_bar, warn

learning = typer.Typer()


@learning.command(
    "grammar",
    epilog=options.examples(
        "perform learn grammar corpus:bach/bwv846 -o prelude.grammar --exact",
        "perform learn grammar tunes/ -o tunes.grammar",
    ),
)
def learn_grammar(
    music: options.MusicArgument,
    out: Annotated[
        str,
        typer.Option("--out", "-o", metavar="FILE", help="The .grammar to write; - prints it."),
    ],
    exact: Annotated[
        bool, typer.Option("--exact", help="Give back the music itself, note for note.")
    ] = False,
    part: options.PartOption = None,
    key: options.KeyOption = None,
    preset: options.PresetOption = options.PRESET,
    snap: options.SnapOption = False,
    min_note: options.MinNoteOption = options.MIN_NOTE,
    as_json: options.JsonOption = False,
) -> None:
    """Write a grammar that plays new music in the style of MUSIC, or gives it back exactly."""
    with progress_bar() as progress:
        learned = perform.learn_grammar(
            music,
            None if out == "-" else Path(out),
            exact=exact,
            part=part,
            progress=progress,
            hearing=options.hearing_of(preset, key, snap, min_note),
        )
    warn(learned.warnings)
    words_a_note = learned.words / learned.notes
    if as_json:
        report = learned._asdict() | {"exact": exact, "words_a_note": round(words_a_note, 4)}
        if out != "-":
            del report["text"]
        print_json(report)
    elif out == "-":
        print(learned.text, end="")
    else:
        counts = f"notes {learned.notes:,}, rules {learned.rules:,}, words {learned.words:,}"
        print(f"{out}: {counts} ({words_a_note:.2f} a note)")
