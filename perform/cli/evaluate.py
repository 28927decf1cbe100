"""The command that measures and compares models of melody."""

from typing import TYPE_CHECKING, Annotated

import typer

import perform
from perform.cli import options
from perform.cli.ngrams import SMOOTHINGS
from perform.cli.output import print_report, progress_bar

if TYPE_CHECKING:
    from perform.api.evaluate import Evaluation

commands = typer.Typer()

_SIGNIFICANT = 0.05
FoldsOption = Annotated[int, typer.Option(min=2, metavar="K", help="Melody i is in fold i % K.")]
GroupedOption = Annotated[
    bool, typer.Option("--group-duplicates", help="Keep near-duplicates in one fold.")
]


@commands.command(
    epilog=options.examples(
        "perform evaluate corpus:bach/bwv253..438",
        "perform evaluate tunes/ --model ppm --against ngram --group-duplicates",
    )
)
def evaluate(
    music: options.MusicArgument,
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="experts, experts-past, grammar, ngram, ppm, rbm, rbm-duration or rbm-mixture.",
        ),
    ] = "experts",
    folds: FoldsOption = 10,
    against: Annotated[
        str | None, typer.Option(metavar="NAME", help="Compare with this model, by a paired test.")
    ] = None,
    group_duplicates: GroupedOption = False,
    past_only: Annotated[
        bool, typer.Option("--past-only", help="Hide rhythm and phrase marks from the model.")
    ] = False,
    context: Annotated[
        int | None, typer.Option(metavar="N", help="For rbm: earlier notes that it sees (4).")
    ] = None,
    order: Annotated[
        int | None, typer.Option(metavar="N", help="For ngram: notes in each (3).")
    ] = None,
    prior: Annotated[
        float | None, typer.Option(metavar="K", help="For ngram: the prior count (1).")
    ] = None,
    smoothing: Annotated[
        str | None, typer.Option(metavar="HOW", help=f"For ngram: {SMOOTHINGS}")
    ] = None,
    part: options.PartOption = None,
    preset: options.PresetOption = options.PRESET,
    key: options.KeyOption = None,
    snap: options.SnapOption = False,
    min_note: options.MinNoteOption = options.MIN_NOTE,
    cluster: options.ClusterOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Measure how well a model predicts the pitches of held-out melodies, in bits a note."""
    with progress_bar() as progress:
        evaluation = perform.evaluate(
            music,
            model,
            folds=folds,
            against=against,
            group_duplicates=group_duplicates,
            past_only=past_only,
            context=context,
            order=order,
            prior=prior,
            smoothing=smoothing,
            part=part,
            hearing=options.hearing_of(preset, key, snap, min_note),
            cluster=cluster,
            progress=progress,
        )
    print_report(evaluation, as_json, lambda: _print_evaluation(evaluation))


def _print_evaluation(report: "Evaluation") -> None:
    print(f"{report.model}: {report.bits_per_note:.3f} bits a note")
    if other := report.against:
        print(f"{other.model}: {other.bits_per_note:.3f} bits a note")
    print(f"{report.melodies:,} melodies, {report.notes:,} notes, {report.folds} folds")
    if report.near_duplicates:
        how = "share their folds" if report.grouped else "--group-duplicates keeps in one fold"
        print(f"{report.near_duplicates:,} melodies have near-duplicates, which {how}")
    if other:
        low, high = other.interval
        better = report.model if other.difference < 0 else other.model
        verdict = f"{better} is better" if other.p_value < _SIGNIFICANT else "that could be luck"
        print(f"{report.model} needs fewer bits for {other.first_is_better_on:,} of the melodies")
        print(
            f"the difference is {other.difference:+.3f} (95% interval {low:+.3f} to {high:+.3f}), "
            f"p {p_value(other.p_value)}: {verdict}"
        )


def p_value(chance: float) -> str:
    """Return a p-value as it is written after "p": ``< 0.001`` or ``= 0.042``."""
    return "< 0.001" if chance < 0.001 else f"= {chance:.3f}"
