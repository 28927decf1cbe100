"""The commands that classify melodies, and compare classifiers."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

import perform
from perform.cli import options
from perform.cli.evaluate import FoldsOption, GroupedOption, p_value
from perform.cli.output import print_report, progress_bar, table

if TYPE_CHECKING:
    from perform.api.classify import Classification
    from perform.api.cross_classify import CrossClassification

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "perform classify tune.mid --against reels.style jigs.style",
        "perform classify takes/ --against mine.grammar blues waltz",
    )
)
def classify(
    music: options.MusicArgument,
    against: Annotated[
        list[str],
        typer.Option(metavar="MODEL...", help="Styles and grammars: files, or shipped names."),
    ],
    part: options.PartOption = None,
    preset: options.PresetOption = options.PRESET,
    key: options.KeyOption = None,
    snap: options.SnapOption = False,
    min_note: options.MinNoteOption = options.MIN_NOTE,
    cluster: options.ClusterOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Find the style or grammar under which each melody is likeliest."""
    from perform.api.classify import is_model

    # An option takes one word, so the other models come among the music.
    models = [*against, *filter(is_model, music)]
    if not (melodies := [name for name in music if name not in models]):
        raise typer.BadParameter("name some music as well as the models", param_hint="MUSIC")
    with progress_bar() as progress:
        verdicts = perform.classify(
            melodies,
            models,
            part=part,
            hearing=options.hearing_of(preset, key, snap, min_note),
            cluster=cluster,
            progress=progress,
        )
    print_report(verdicts, as_json, lambda: _print_classification(verdicts))


def _print_classification(report: "Classification") -> None:
    rows = (
        (
            " ".join(verdict.title.split())[:40],
            verdict.likeliest,
            *(f"{'*' if fit.derived else ''}{fit.bits_per_note:.2f}" for fit in verdict.fits),
        )
        for verdict in report.melodies
    )
    print("bits a note for pitch and rhythm; * where a grammar derives the melody\n")
    print(table(("melody", "likeliest", *report.models), rows, left=(0, 1)))
    if len(report.melodies) > 1:
        wins = Counter(verdict.likeliest for verdict in report.melodies)
        print("\n" + ", ".join(f"{model} {wins[model]:,}" for model in report.models))


@commands.command(
    epilog=options.examples(
        "perform cross-classify reels/ jigs/ airs/ --plot confusion.png",
        "perform cross-classify corpus:kinder0 corpus:han1 --first 50 --model viewpoints,ppm",
    )
)
def cross_classify(
    classes: Annotated[
        list[str],
        typer.Argument(metavar="CLASS...", help="A file, folder or corpus:NAME for each class."),
    ],
    model: Annotated[
        list[str],
        typer.Option(metavar="NAME,...", help="viewpoints, intervals, or any model of evaluate."),
    ] = ["viewpoints,intervals,grammar"],  # noqa: B006
    first: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="Only so many melodies of each class.")
    ] = None,
    folds: FoldsOption = 10,
    group_duplicates: GroupedOption = False,
    part: options.PartOption = None,
    preset: options.PresetOption = options.PRESET,
    key: options.KeyOption = None,
    snap: options.SnapOption = False,
    min_note: options.MinNoteOption = options.MIN_NOTE,
    plot: options.PlotOption = None,
    cluster: options.ClusterOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Compare how well models tell classes of melodies apart, by cross-validation."""
    with progress_bar() as progress:
        comparison = perform.cross_classify(
            classes,
            ",".join(model).replace(",", " ").split(),
            first=first,
            folds=folds,
            group_duplicates=group_duplicates,
            part=part,
            hearing=options.hearing_of(preset, key, snap, min_note),
            plot=plot,
            cluster=cluster,
            progress=progress,
        )
    print_report(comparison, as_json, lambda: _print_cross_classification(comparison))


def _print_cross_classification(report: "CrossClassification") -> None:
    print(f"{report.melodies:,} melodies, {len(report.classes)} classes, {report.folds} folds\n")
    scores = (
        (model, right, f"{accuracy:.1%}", "" if p is None else p_value(p).removeprefix("= "))
        for model, accuracy, right, _, p in report.models
    )
    print(table(("model", "right", "accuracy", f"p against {report.models[0].model}"), scores))
    labels = [f"{number} {name}" for number, name in enumerate(report.classes, 1)]
    for score in report.models:
        heading = f"{score.model} takes it for", *range(1, len(labels) + 1)
        rows = ((label, *row) for label, row in zip(labels, score.confusion, strict=True))
        print(f"\n{table(heading, rows)}")
