"""Arguments and options that several commands share, and how commands report."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from perform.cli import completion
from perform.files.paths import any_of
from perform.files.write.formats import usual_extensions

_EXTENSIONS = [each for each in usual_extensions() if each != ".mxl"]

PieceArgument = Annotated[
    str,
    typer.Argument(
        metavar="PIECE",
        help="A grammar, a patch, a take, or a shipped name.",
        autocompletion=completion.pieces,
    ),
]
Music = Annotated[
    list[str],
    typer.Argument(
        metavar="MUSIC...",
        help="MIDI, MusicXML, ABC, kern or audio files, folders, or corpus:NAME.",
    ),
]
Part = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Read one part: its name, or its number from the top."),
]
Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw it too, as a .png or an .svg.")
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Do the work on the Dask cluster at this address."),
]
Out = Annotated[
    str,
    typer.Option(
        "--out",
        "-o",
        metavar="FILE",
        help=f"A {any_of(_EXTENSIONS)} file; - prints JSON lines.",
        autocompletion=completion.export_names,
    ),
]
Bars = Annotated[
    int | None, typer.Option(min=1, max=1_000_000, metavar="N", help="Stop after so many bars.")
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same music.")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=V", help="Set a knob or a weight, as in Vary.2=5."),
]
Soundfont = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Sound through FluidSynth with this SoundFont.")
]
Taste = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A .taste that picks among the answers.")
]
AllowNetwork = Annotated[
    bool,
    typer.Option(
        "--allow-network", help="Let a patch use Link, and OSC beyond this computer, unasked."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Report as JSON.")]


def examples(*commands: str) -> str:
    """The end of a command's help. A blank line keeps each on a line of its own."""
    return "\n\n".join(["Examples:", *commands])


def settings(assignments: list[str] | None) -> dict[str, str]:
    pairs = [assignment.partition("=") for assignment in assignments or ()]
    for name, equals, _ in pairs:
        if not equals:
            raise typer.BadParameter(f"write {name}=VALUE", param_hint="--set")
    return {name.strip(): value.strip() for name, _, value in pairs}


def tell(message: str) -> None:
    """Say something that is not a result."""
    print(message, file=sys.stderr, flush=True)


def warn(warnings: list[str]) -> None:
    for warning in warnings:
        tell(f"warning: {warning}")


def print_json(report: object) -> None:
    print(json.dumps(_plain(report), indent=2, default=str))


def _plain(value: object) -> object:
    if hasattr(value, "_asdict"):
        return {name: _plain(each) for name, each in value._asdict().items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value
