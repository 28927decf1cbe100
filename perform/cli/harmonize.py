"""The command that harmonizes."""

import sys
from typing import Annotated

import typer

import perform
from perform.cli import notes, options
from perform.cli.output import progress_bar

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "perform harmonize corpus:bach/bwv269 -o hymn.mid",
        'perform harmonize tunes.abc --work 3 --key "D dorian" --seed 7 -o tune.wav',
    )
)
def harmonize(
    music: options.Music,
    out: options.Out,
    seed: options.Seed = None,
    part: options.Part = None,
    preset: notes.Preset = notes.PRESET,
    key: notes.Key = None,
    snap: notes.Snap = False,
    min_note: notes.MinNote = notes.MIN_NOTE,
    work: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Which work, if MUSIC has several.")
    ] = None,
) -> None:
    """Add alto, tenor and bass under a melody, in the manner of Bach's chorales."""
    with progress_bar() as progress:
        harmonized = perform.harmonize(
            music,
            sys.stdout.buffer if out == "-" else out,
            seed=seed,
            part=part,
            hearing=notes.hearing_of(preset, key, snap, min_note),
            work=work,
            progress=progress,
        )
    options.warn(harmonized.warnings)
    if key is None:
        options.tell(f"key {harmonized.key}")
    if seed is None:
        options.tell(f"seed {harmonized.seed}")
