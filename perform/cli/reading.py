"""The command that shows what was read."""

import json

import typer

import perform
from perform.cli import options
from perform.cli.progress import progress_bar

commands = typer.Typer()


@commands.command()
def notes(music: options.Music, part: options.Part = None) -> None:
    """Print what was read, as JSON lines."""
    with progress_bar() as progress:
        reading = perform.read(music, part=part, progress=progress)
    options.warn(reading.warnings)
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
