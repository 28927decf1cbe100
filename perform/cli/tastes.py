"""The command that learns a taste."""

import csv
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import perform
from perform.cli import notes, options
from perform.cli.output import progress_bar, table

if TYPE_CHECKING:
    from perform.models.taste.lesson import LearnedTaste

learning = typer.Typer()

_PAIRS_SHOWN = 5


def _gla(metavar: str, help_text: str) -> Any:
    return typer.Option(metavar=metavar, help=help_text, rich_help_panel="Gradual learning")


@learning.command(
    "taste",
    epilog=options.examples(
        "perform learn taste hum.wav -o mine.taste --preset voice --plot mine.png",
        "perform learn taste folder-with-good-and-bad -o mine.taste --algorithm rcd",
        "perform learn taste corpus:bach/bwv253..262 -o chorale.taste",
    ),
)
def learn_taste(
    music: Annotated[
        list[str],
        typer.Argument(
            metavar="MUSIC...", help="Audio or music that you like, or a folder of good/ and bad/."
        ),
    ],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="The .taste to write.")
    ] = None,
    bad: Annotated[
        list[str] | None, typer.Option(metavar="MUSIC", help="Music that you dislike.")
    ] = None,
    algorithm: Annotated[
        str, typer.Option(metavar="gla|rcd", help="Gradual learning, or constraint demotion.")
    ] = "gla",
    reach: Annotated[
        int, typer.Option(metavar="N", help="A neighbour's note moves up to N semitones: 1 to 6.")
    ] = 2,
    per_note: Annotated[
        bool, typer.Option("--per-note", help="Allow for the lengths of good and bad tunes.")
    ] = False,
    steps: Annotated[int, _gla("N", "How many pairs to draw.")] = 2000,
    plasticity: Annotated[float, _gla("X", "How far an error moves a value.")] = 0.5,
    noise: Annotated[float, _gla("X", "The spread of the noise on each value.")] = 2.0,
    start: Annotated[float, _gla("X", "Where every value starts.")] = 100.0,
    seed: Annotated[int | None, _gla("N", "The same seed gives the same ranking.")] = None,
    part: options.Part = None,
    preset: notes.Preset = notes.PRESET,
    key: notes.Key = None,
    snap: notes.Snap = False,
    min_note: notes.MinNote = notes.MIN_NOTE,
    plot: options.Plot = None,
    as_json: options.Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the table as CSV.")] = False,
) -> None:
    """Rank melodic constraints by what you sing, or by tunes sorted into good and bad."""
    if as_json and as_csv:
        raise typer.BadParameter("give it or --json, not both", param_hint="--csv")
    with progress_bar() as progress:
        lesson = perform.learn_taste(
            music,
            out,
            bad=bad or (),
            algorithm=algorithm,
            reach=reach,
            per_note=per_note,
            steps=steps,
            plasticity=plasticity,
            noise=noise,
            start=start,
            seed=seed,
            plot=plot,
            part=part,
            hearing=notes.hearing_of(preset, key, snap, min_note),
            progress=progress,
        )
    options.warn(lesson.warnings)
    if seed is None and lesson.seed is not None:
        options.tell(f"seed {lesson.seed}")
    if as_json:
        options.print_json(_report(lesson))
    elif as_csv:
        options.tell("\n".join(lesson.summary()))
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([lesson.ranking[0]._fields, *lesson.ranking])
    else:
        _print_table(lesson)


def _report(lesson: "LearnedTaste") -> dict[str, object]:
    from perform.models.taste.constraints import NAMES

    examples = lesson.examples
    return {
        "algorithm": "gla" if lesson.gradual else "rcd",
        "settings": asdict(lesson.gradual) if lesson.gradual else {},
        "seed": lesson.seed,
        "ranking": [rank._asdict() for rank in lesson.ranking],
        "pairs": lesson.pairs,
        "informative": lesson.informative,
        "won": lesson.won,
        "consistent": lesson.consistent,
        "strata": lesson.strata,
        "certain_strata": lesson.certain_strata,
        "unresolved": lesson.unresolved,
        "unresolved_pairs": [pair._asdict() for pair in lesson.unresolved_pairs],
        "reach": None if examples.bad else examples.reach,
        "tunes": [
            {
                "title": tune.title,
                "good": tunes is examples.good,
                "key": str(tune.key),
                "notes": len(tune.notes),
                "violations": dict(zip(NAMES, tune.violations, strict=True)),
            }
            for tunes in (examples.good, examples.bad)
            for tune in tunes
        ],
        "curve": [{"step": step, "errors": errors} for step, errors, _ in lesson.curve],
        "summary": lesson.summary(),
        "warnings": lesson.warnings,
    }


def _print_table(lesson: "LearnedTaste") -> None:
    from perform.models.taste.constraints import CONSTRAINTS

    forbids = {constraint.name: constraint.forbids for constraint in CONSTRAINTS}
    height = "value" if lesson.gradual else "stratum"
    heading = "rank", "constraint", height, "tier", "for winner", "for loser", "violated by"
    rows = (
        (
            rank,
            name,
            stratum or f"{value:.2f}",
            tier or "-",
            f"{wins:,}",
            f"{losses:,}",
            forbids[name],
        )
        for rank, name, value, stratum, tier, wins, losses in lesson.ranking
    )
    print(table(heading, rows, words=(1, 6)), "", *lesson.summary(), sep="\n")
    if lesson.gradual or lesson.consistent:
        return
    print(f"From stratum {lesson.certain_strata + 1} down it is a best guess. Unresolved:")
    for winner, loser, *sides in lesson.unresolved_pairs[:_PAIRS_SHOWN]:
        ours, theirs = (", ".join(names) or "nothing" for names in sides)
        print(f"  {winner} (favoured by {ours}) against {loser} ({theirs})")
    if lesson.unresolved > _PAIRS_SHOWN:
        print(f"  and {lesson.unresolved - _PAIRS_SHOWN:,} more: see --json")
