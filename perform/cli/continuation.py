"""The command that continues music."""

from pathlib import Path
from typing import Annotated

import typer

import perform
from perform.cli import options
from perform.cli.output import progress_bar, tell, warn

commands = typer.Typer()


@commands.command(
    "continue",
    epilog=options.examples(
        "perform continue solo.mid -o more.mid --bars 8",
        "perform continue hum.wav -o more.mid --taste mine.taste",
    ),
)
def continue_music(
    music: options.MusicArgument,
    out: options.OutOption,
    notes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="So many notes, in the player's timing.")
    ] = None,
    bars: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="So many bars, on the beat.")
    ] = None,
    style: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .style to draw on as well.")
    ] = None,
    taste: options.TasteOption = None,
    seed: options.SeedOption = None,
    part: options.PartOption = None,
    preset: options.PresetOption = options.PRESET,
    key: options.KeyOption = None,
    snap: options.SnapOption = False,
    min_note: options.MinNoteOption = options.MIN_NOTE,
    daring: Annotated[
        float, typer.Option(min=0, max=1, metavar="X", help="How freely it recombines.")
    ] = 0.3,
    save_style: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save what was learned as a .style.")
    ] = None,
) -> None:
    """Continue a recording or a score in its own style. OUT holds only the new notes."""
    if notes and bars:
        raise typer.BadParameter("give it or --bars, not both", param_hint="--notes")
    with progress_bar() as progress:
        continuation = perform.continue_music(
            music,
            options.destination(out),
            notes=notes,
            bars=bars,
            style=style,
            taste=taste,
            seed=seed,
            part=part,
            hearing=options.hearing_of(preset, key, snap, min_note),
            manner=perform.Manner(daring),
            style_out=save_style,
            progress=progress,
        )
    warn(continuation.warnings)
    if seed is None:
        tell(f"seed {continuation.seed}")
    if continuation.relaxed:
        tell(f"not every constraint could hold; given up: {', '.join(continuation.relaxed)}")
