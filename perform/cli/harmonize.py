"""The command that harmonizes."""

from typing import Annotated

import typer

import perform
from perform.cli import options
from perform.cli.output import progress_bar, tell, warn

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "perform harmonize corpus:bach/bwv269 -o hymn.mid",
        'perform harmonize tunes.abc --work 3 --key "D dorian" --seed 7 -o tune.wav',
    )
)
def harmonize(
    music: options.MusicArgument,
    out: options.OutOption,
    seed: options.SeedOption = None,
    part: options.PartOption = None,
    preset: options.PresetOption = options.PRESET,
    key: options.KeyOption = None,
    snap: options.SnapOption = False,
    min_note: options.MinNoteOption = options.MIN_NOTE,
    work: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Which work, if MUSIC has several.")
    ] = None,
) -> None:
    """Add alto, tenor and bass under a melody, in the manner of Bach's chorales."""
    with progress_bar() as progress:
        harmonized = perform.harmonize(
            music,
            options.destination(out),
            seed=seed,
            part=part,
            hearing=options.hearing_of(preset, key, snap, min_note),
            work=work,
            progress=progress,
        )
    warn(harmonized.warnings)
    if key is None:
        tell(f"key {harmonized.key}")
    if seed is None:
        tell(f"seed {harmonized.seed}")
