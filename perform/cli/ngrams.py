"""The command that counts n-grams."""

from typing import TYPE_CHECKING, Annotated

import typer

import perform
from perform.cli import options
from perform.cli.output import print_report, progress_bar, table
from perform.wording import counted

if TYPE_CHECKING:
    from perform.api.ngrams import Distribution, NgramCounts

commands = typer.Typer()

SMOOTHINGS = "none, backoff or interpolation."


@commands.command(
    epilog=options.examples(
        "perform ngrams corpus:bach/bwv846 --pitch-classes --plot prelude.png",
        "perform ngrams tune.mid --melody --order 3 --from 16 --to 32",
        'perform ngrams tunes/ --smoothing backoff --after "g4 a4"',
    )
)
def ngrams(
    music: options.MusicArgument,
    order: Annotated[int, typer.Option(metavar="N", help="Notes in each: 2 is bigrams.")] = 2,
    prior: Annotated[float, typer.Option(metavar="K", help="Add this to every count.")] = 0,
    smoothing: Annotated[str, typer.Option(metavar="HOW", help=SMOOTHINGS)] = "none",
    pitch_classes: Annotated[bool, typer.Option("--pitch-classes", help="Ignore octaves.")] = False,
    start: Annotated[
        str | None, typer.Option("--from", metavar="BEAT", help="Count from this beat; 0 is first.")
    ] = None,
    stop: Annotated[
        str | None, typer.Option("--to", metavar="BEAT", help="Stop just before this beat.")
    ] = None,
    part: options.PartOption = None,
    preset: options.PresetOption = options.PRESET,
    key: options.KeyOption = None,
    snap: options.SnapOption = False,
    min_note: options.MinNoteOption = options.MIN_NOTE,
    melody: Annotated[bool, typer.Option("--melody", help="Count only the top line.")] = False,
    chords: Annotated[bool, typer.Option("--chords", help="Count chords' notes too.")] = False,
    after: Annotated[
        str,
        typer.Option(metavar="NOTES", help="Show what follows these notes.", show_default=False),
    ] = "",
    top: Annotated[int, typer.Option(min=0, metavar="N", help="List so many; 0 is all.")] = 20,
    plot: options.PlotOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Count runs of pitches: of all parts in time order, less chords, unless told otherwise."""
    with progress_bar() as progress:
        counts = perform.ngrams(
            music,
            order,
            prior=prior,
            smoothing=smoothing,
            pitch_classes=pitch_classes,
            start=start,
            stop=stop,
            part=part,
            hearing=options.hearing_of(preset, key, snap, min_note),
            melody=melody,
            chords=chords,
            after=after.replace(",", " ").split(),
            plot=plot,
            progress=progress,
        )
    print_report(counts, as_json, lambda: _print_ngrams(counts, after, top))


def _print_ngrams(report: "NgramCounts", after: str, top: int) -> None:
    print(counted(report.notes, "note"))
    _print_distribution("note", report.names, report.unigrams)
    if report.after:
        _print_distribution(f"after {after}", report.names, report.after)
    elif not report.ngrams:
        print(f"\nno work has {report.order} notes in a row")
    elif report.order > 1:
        listed = report.ngrams[: top or None]
        heading = f"{report.order}-gram", "count", "probability of its last note"
        rows = ((" ".join(each.names), each.count, f"{each.probability:.4f}") for each in listed)
        print(f"\n{table(heading, rows)}")
        if others := len(report.ngrams) - len(listed):
            print(f"and {others:,} more: --top 0 lists them all")


def _print_distribution(title: str, names: list[str], figures: "Distribution") -> None:
    chances = (f"{each:.4f}" for each in figures.probabilities)
    rows = zip(names, figures.counts, chances, strict=True)
    print(f"\n{table((title, 'count', 'probability'), rows)}")
