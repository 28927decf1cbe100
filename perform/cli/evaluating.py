"""The commands that count n-grams, compare models and classify music."""

from typing import Annotated

import typer

import perform
from perform.cli import evaluating_text as text
from perform.cli import options
from perform.cli.progress import progress_bar

commands = typer.Typer()

_SMOOTHING = "none, backoff or interpolation."
Folds = Annotated[int, typer.Option(min=2, metavar="K", help="Melody i is in fold i % K.")]
Grouped = Annotated[
    bool, typer.Option("--group-duplicates", help="Keep near-duplicates in one fold.")
]


@commands.command(
    epilog=options.examples(
        "perform ngrams corpus:bach/bwv846 --pitch-classes --plot prelude.png",
        "perform ngrams tune.mid --melody --order 3 --from 16 --to 32",
        'perform ngrams tunes/ --smoothing backoff --after "g4 a4"',
    )
)
def ngrams(
    music: options.Music,
    order: Annotated[int, typer.Option(metavar="N", help="Notes in each: 2 is bigrams.")] = 2,
    prior: Annotated[float, typer.Option(metavar="K", help="Add this to every count.")] = 0,
    smoothing: Annotated[str, typer.Option(metavar="HOW", help=_SMOOTHING)] = "none",
    pitch_classes: Annotated[bool, typer.Option("--pitch-classes", help="Ignore octaves.")] = False,
    start: Annotated[
        str | None, typer.Option("--from", metavar="BEAT", help="Count from this beat; 0 is first.")
    ] = None,
    stop: Annotated[
        str | None, typer.Option("--to", metavar="BEAT", help="Stop just before this beat.")
    ] = None,
    part: options.Part = None,
    melody: Annotated[bool, typer.Option("--melody", help="Count only the top line.")] = False,
    chords: Annotated[bool, typer.Option("--chords", help="Count chords' notes too.")] = False,
    after: Annotated[
        str,
        typer.Option(metavar="NOTES", help="Show what follows these notes.", show_default=False),
    ] = "",
    top: Annotated[int, typer.Option(min=0, metavar="N", help="List so many; 0 is all.")] = 20,
    plot: options.Plot = None,
    json: options.Json = False,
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
            melody=melody,
            chords=chords,
            after=after.replace(",", " ").split(),
            plot=plot,
            progress=progress,
        )
    options.warn(counts.warnings)
    if json:
        options.print_json(counts)
    else:
        print(*text.of_ngrams(counts, after, top), sep="\n")


@commands.command(
    epilog=options.examples(
        "perform evaluate corpus:bach/bwv253..438",
        "perform evaluate tunes/ --model ppm --against ngram --group-duplicates",
    )
)
def evaluate(
    music: options.Music,
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="experts, experts-past, grammar, ngram, ppm, rbm, rbm-duration or rbm-mixture.",
        ),
    ] = "experts",
    folds: Folds = 10,
    against: Annotated[
        str | None, typer.Option(metavar="NAME", help="Compare with this model, by a paired test.")
    ] = None,
    group_duplicates: Grouped = False,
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
        str | None, typer.Option(metavar="HOW", help=f"For ngram: {_SMOOTHING}")
    ] = None,
    part: options.Part = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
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
            cluster=cluster,
            progress=progress,
        )
    options.warn(evaluation.warnings)
    if json:
        options.print_json(evaluation)
    else:
        print(*text.of_evaluation(evaluation), sep="\n")


@commands.command(
    epilog=options.examples(
        "perform classify tune.mid --against reels.style jigs.style",
        "perform classify takes/ --against mine.grammar blues waltz",
    )
)
def classify(
    music: options.Music,
    against: Annotated[
        list[str],
        typer.Option(metavar="MODEL...", help="Styles and grammars: files, or shipped names."),
    ],
    part: options.Part = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Find the style or grammar under which each melody is likeliest."""
    from perform.api.classifying import is_model

    # An option takes one word, so the other models come among the music.
    models = [*against, *filter(is_model, music)]
    if not (melodies := [name for name in music if name not in models]):
        raise typer.BadParameter("name some music as well as the models", param_hint="MUSIC")
    with progress_bar() as progress:
        verdicts = perform.classify(melodies, models, part=part, cluster=cluster, progress=progress)
    options.warn(verdicts.warnings)
    if json:
        options.print_json(verdicts)
    else:
        print(*text.of_classification(verdicts), sep="\n")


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
    folds: Folds = 10,
    group_duplicates: Grouped = False,
    part: options.Part = None,
    plot: options.Plot = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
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
            plot=plot,
            cluster=cluster,
            progress=progress,
        )
    options.warn(comparison.warnings)
    if json:
        options.print_json(comparison)
    else:
        print(*text.of_cross_classification(comparison), sep="\n")
