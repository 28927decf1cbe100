"""The commands that read music, and continue it."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import perform
from perform.cli import options
from perform.cli.options import tell
from perform.cli.progress import reading_bar

MusicArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="MUSIC...", help="MIDI, MusicXML, ABC or kern files, folders, or corpus:NAME."
    ),
]
Part = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Read one part: its name, or its number from the top."),
]


def notes(music: MusicArgument, part: Part = None) -> None:
    """Print what was read, as JSON lines."""
    with reading_bar() as progress:
        reading = perform.read(music, part=part, progress=progress)
    _warn(reading.warnings)
    for number, work in enumerate(reading.works, 1):
        for note, played in zip(work.notes, work.played, strict=True):
            line = note._asdict()
            if work.recording is not None:
                line["seconds"] = round(played.start, 6)
            if work.fermatas and note in work.fermatas:
                line["fermata"] = True
            if len(reading.works) > 1:
                line |= {"work": number, "title": work.title}
            print(json.dumps(line, default=str))


def continue_music(
    music: MusicArgument,
    out: options.Out,
    notes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="So many notes, in the player's timing.")
    ] = None,
    bars: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="So many bars, on the beat.")
    ] = None,
    style: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .style to draw on as well.")
    ] = None,
    seed: options.Seed = None,
    part: Part = None,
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
    with reading_bar() as progress:
        continuation = perform.continue_music(
            music,
            sys.stdout.buffer if out == "-" else out,
            notes=notes,
            bars=bars,
            style=style,
            seed=seed,
            part=part,
            manner=perform.Manner(daring),
            style_out=save_style,
            progress=progress,
        )
    _warn(continuation.warnings)
    if seed is None:
        tell(f"seed {continuation.seed}")
    if continuation.relaxed:
        tell(f"not every constraint could hold; given up: {', '.join(continuation.relaxed)}")


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        tell(f"warning: {warning}")
