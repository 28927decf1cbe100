"""The command that shows what was read, and the options for hearing audio."""

import json
from typing import Annotated

import typer

import perform
from perform.cli import options
from perform.cli.output import progress_bar
from perform.models.transcription.hearing import LONGEST_SHORTEST_NOTE, PRESETS, Hearing

commands = typer.Typer()

_PANEL = "Audio and key"
Preset = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help=f"What plays in the audio: {', '.join(PRESETS)}.",
        rich_help_panel=_PANEL,
    ),
]
Key = Annotated[
    str | None,
    typer.Option(
        "--key",
        metavar="KEY",
        help='The key, such as "C major"; else it is estimated.',
        rich_help_panel=_PANEL,
    ),
]
Snap = Annotated[
    bool,
    typer.Option(
        "--snap", help="Move the notes of audio into the key's scale.", rich_help_panel=_PANEL
    ),
]
MinNote = Annotated[
    int,
    typer.Option(
        min=0,
        max=1000 * LONGEST_SHORTEST_NOTE,
        metavar="MS",
        help="The shortest note to hear in audio.",
        rich_help_panel=_PANEL,
    ),
]
PRESET, MIN_NOTE = Hearing.preset, round(1000 * Hearing.shortest_note)


def hearing_of(preset: str, key: str | None, snap: bool, min_note: int) -> Hearing:
    return Hearing(preset.lower(), min_note / 1000, snap, key)


@commands.command(
    epilog=options.examples(
        "perform notes corpus:bach/bwv66.6 --part alto",
        'perform notes hum.wav --preset voice --key "D minor" --snap',
    )
)
def notes(
    music: options.Music,
    part: options.Part = None,
    preset: Preset = PRESET,
    key: Key = None,
    snap: Snap = False,
    min_note: MinNote = MIN_NOTE,
) -> None:
    """Print what was read, or heard in audio, as JSON lines."""
    hearing = hearing_of(preset, key, snap, min_note)
    with progress_bar() as progress:
        reading = perform.read(music, part=part, progress=progress, hearing=hearing)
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
