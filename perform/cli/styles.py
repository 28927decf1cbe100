"""The commands that learn a style, and measure music by it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import perform
from perform.cli import options
from perform.cli.output import print_json, print_report, progress_bar, table, warn
from perform.music.pitch import note_name
from perform.wording import counted

if TYPE_CHECKING:
    from perform.models.style.surprise import MelodySurprise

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
    music: options.MusicArgument,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The .style to write.")],
    part: options.PartOption = None,
    preset: options.PresetOption = options.PRESET,
    key: options.KeyOption = None,
    snap: options.SnapOption = False,
    min_note: options.MinNoteOption = options.MIN_NOTE,
    as_json: options.JsonOption = False,
) -> None:
    """Learn a style: for improvise(…) in grammars, surprise, classify, jam and continue."""
    with progress_bar() as progress:
        learned = perform.learn_style(
            music,
            out,
            part=part,
            hearing=options.hearing_of(preset, key, snap, min_note),
            progress=progress,
        )
    melodies = counted(learned.melodies, "melody", "melodies")
    summary = f"{out}: {melodies}, {counted(learned.notes, 'note')}"
    print_report(learned, as_json, lambda: print(summary))


@commands.command(
    epilog=options.examples(
        "perform surprise corpus:bach/bwv66.6 --style chorales.style --plot surprise.png",
        "perform surprise tunes/ --style mine.style --json",
    )
)
def surprise(
    music: options.MusicArgument,
    style: Annotated[Path, typer.Option(metavar="FILE", help="The .style that is expected.")],
    part: options.PartOption = None,
    preset: options.PresetOption = options.PRESET,
    key: options.KeyOption = None,
    snap: options.SnapOption = False,
    min_note: options.MinNoteOption = options.MIN_NOTE,
    plot: options.PlotOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Show how unexpected each note of a melody is in a style, in bits."""
    with progress_bar() as progress:
        report = perform.surprise(
            music,
            style,
            part=part,
            hearing=options.hearing_of(preset, key, snap, min_note),
            plot=plot,
            progress=progress,
        )
    warn(report.warnings)
    if as_json:
        print_json(report)
        return
    for melody in report.melodies:
        print(f"{melody.title}: {melody.bits_per_note:.3f} bits a note\n{_note_by_note(melody)}\n")
    print(f"{report.bits_per_note:.3f} bits a note, over {report.notes:,} in all")


def _note_by_note(melody: "MelodySurprise") -> str:
    rows = (
        (
            note.beat,
            note_name(note.pitch),
            note_name(note.expected),
            *(f"{each:.2f}" for each in (note.entropy, note.rhythm_bits, note.bits)),
            "#" * min(round(2 * note.bits), _LONGEST_BAR),
        )
        for note in melody.notes
    )
    return table(("beat", "note", "expected", "entropy", "rhythm", "bits", ""), rows, (1, 2, 6))
