"""The command that shows what was read."""

import json

import typer

import perform
from perform.cli import options
from perform.cli.output import progress_bar, warn

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "perform notes corpus:bach/bwv66.6 --part alto",
        'perform notes hum.wav --preset voice --key "D minor" --snap',
    )
)
def notes(
    music: options.MusicArgument,
    part: options.PartOption = None,
    preset: options.PresetOption = options.PRESET,
    key: options.KeyOption = None,
    snap: options.SnapOption = False,
    min_note: options.MinNoteOption = options.MIN_NOTE,
) -> None:
    """Print what was read, or heard in audio, as JSON lines."""
    hearing = options.hearing_of(preset, key, snap, min_note)
    with progress_bar() as progress:
        reading = perform.read(music, part=part, progress=progress, hearing=hearing)
    warn(reading.warnings)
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
