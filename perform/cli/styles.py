"""The commands that learn a style, and measure music by it."""

from pathlib import Path
from typing import Annotated

import typer

import perform
from perform.cli import options
from perform.cli.progress import progress_bar
from perform.music.pitch import note_name

commands = typer.Typer()
learning = typer.Typer()

_LONGEST_BAR = 20


@learning.command(
    "style",
    epilog=options.examples(
        "perform learn style corpus:essenFolksong/kinder0 -o nursery.style",
        "perform learn style solos/ --part sax -o mine.style",
    ),
)
def learn_style(
    music: options.Music,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The .style to write.")],
    part: options.Part = None,
    as_json: options.Json = False,
) -> None:
    """Learn a style: for improvise(…) in grammars, surprise, classify, jam and continue."""
    with progress_bar() as progress:
        learned = perform.learn_style(music, out, part=part, progress=progress)
    options.warn(learned.warnings)
    if as_json:
        options.print_json(learned)
    else:
        melodies = "1 melody" if learned.melodies == 1 else f"{learned.melodies:,} melodies"
        print(f"{out}: {melodies}, {learned.notes:,} note{'s' * (learned.notes != 1)}")


@commands.command(
    epilog=options.examples(
        "perform surprise corpus:bach/bwv66.6 --style chorales.style --plot surprise.png",
        "perform surprise tunes/ --style mine.style --json",
    )
)
def surprise(
    music: options.Music,
    style: Annotated[Path, typer.Option(metavar="FILE", help="The .style that is expected.")],
    part: options.Part = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Show how unexpected each note of a melody is in a style, in bits."""
    with progress_bar() as progress:
        report = perform.surprise(music, style, part=part, plot=plot, progress=progress)
    options.warn(report.warnings)
    if as_json:
        options.print_json(report)
        return
    for melody in report.melodies:
        print(f"{melody.title}: {melody.bits_per_note:.3f} bits a note")
        print(f"{'beat':>8}  note  expected  entropy  rhythm    bits")
        for beat, _, pitch, bits, entropy, expected, rhythm_bits in melody.notes:
            names = f"{note_name(pitch):<4}  {note_name(expected):<8}"
            bar = "#" * min(round(2 * bits), _LONGEST_BAR)
            figures = f"{entropy:7.2f}  {rhythm_bits:6.2f}  {bits:6.2f}"
            print(f"{beat!s:>8}  {names}  {figures}  {bar}".rstrip())
        print()
    print(f"{report.bits_per_note:.3f} bits a note, over {report.notes:,} in all")
