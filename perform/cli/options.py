"""Arguments and options that several commands share."""

import sys
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

import typer

from perform.cli import completion
from perform.files.paths import any_of
from perform.files.write.formats import usual_extensions
from perform.models.transcription.hearing import LONGEST_SHORTEST_NOTE, PRESETS, Hearing

ModeOption = Annotated[
    Literal["answer", "trade", "accompany", "off"] | None,
    typer.Option(case_sensitive=False, help="What the continuator does."),
]
PieceArgument = Annotated[
    str,
    typer.Argument(
        metavar="PIECE",
        help="A grammar, a patch, a take, or a shipped name.",
        autocompletion=completion.pieces,
    ),
]
MusicArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="MUSIC...",
        help="MIDI, MusicXML, ABC, kern or audio files, folders, or corpus:NAME.",
    ),
]
PartOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Read one part: its name, or its number from the top."),
]
PlotOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw it too, as a .png or an .svg.")
]
ClusterOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Do the work on the Dask cluster at this address."),
]
OutOption = Annotated[
    str,
    typer.Option(
        "--out",
        "-o",
        metavar="FILE",
        help=f"A {any_of(usual_extensions())} file; - prints JSON lines.",
        autocompletion=completion.export_names,
    ),
]
BarsOption = Annotated[
    int | None, typer.Option(min=1, max=1_000_000, metavar="N", help="Stop after so many bars.")
]
SeedOption = Annotated[
    int | None, typer.Option(metavar="N", help="The same seed gives the same music.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=V", help="Set a knob or a weight, as in Vary.2=5."),
]
SoundfontOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Sound through FluidSynth with this SoundFont.")
]
TasteOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A .taste that picks among the answers.")
]
AllowNetworkOption = Annotated[
    bool,
    typer.Option(
        "--allow-network", help="Let a patch use Link, and OSC beyond this computer, unasked."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Report as JSON.")]


_PANEL = "Audio and key"
PresetOption = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help=f"What plays in the audio: {', '.join(PRESETS)}.",
        rich_help_panel=_PANEL,
    ),
]
KeyOption = Annotated[
    str | None,
    typer.Option(
        "--key",
        metavar="KEY",
        help='The key, such as "C major"; else it is estimated.',
        rich_help_panel=_PANEL,
    ),
]
SnapOption = Annotated[
    bool,
    typer.Option(
        "--snap", help="Move the notes of audio into the key's scale.", rich_help_panel=_PANEL
    ),
]
MinNoteOption = Annotated[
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
    """Return the `Hearing` that the four audio options stand for. `min_note` is in milliseconds."""
    return Hearing(preset.lower(), min_note / 1000, snap, key)


def destination(out: str) -> str | BinaryIO:
    """Return where an `OutOption` writes to: a file's name, or standard output for ``-``."""
    return sys.stdout.buffer if out == "-" else out


def examples(*commands: str) -> str:
    """Return the end of a command's help. A blank line keeps each on a line of its own."""
    return "\n\n".join(["Examples:", *commands])


def settings(assignments: list[str] | None) -> dict[str, str]:
    """Return the values of ``--set NAME=VALUE`` options by name."""
    pairs = [assignment.partition("=") for assignment in assignments or ()]
    for name, equals, _ in pairs:
        if not equals:
            raise typer.BadParameter(f"write {name}=VALUE", param_hint="--set")
    return {name.strip(): value.strip() for name, _, value in pairs}
