"""The command that learns a taste."""

import csv
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import perform
from perform.cli import options
from perform.cli.output import print_json, progress_bar, table, tell, warn

if TYPE_CHECKING:
    from perform.models.taste.learner import LearnedTaste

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
    part: options.PartOption = None,
    preset: options.PresetOption = options.PRESET,
    key: options.KeyOption = None,
    snap: options.SnapOption = False,
    min_note: options.MinNoteOption = options.MIN_NOTE,
    plot: options.PlotOption = None,
    as_json: options.JsonOption = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the table as CSV.")] = False,
) -> None:
    """Rank melodic constraints by what you sing, or by tunes sorted into good and bad."""
    if as_json and as_csv:
        raise typer.BadParameter("give it or --json, not both", param_hint="--csv")
    with progress_bar() as progress:
        learned = perform.learn_taste(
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
            hearing=options.hearing_of(preset, key, snap, min_note),
            progress=progress,
        )
    warn(learned.warnings)
    if seed is None and learned.seed is not None:
        tell(f"seed {learned.seed}")
    if as_json:
        print_json(_report(learned))
    elif as_csv:
        tell("\n".join(learned.summary()))
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([learned.ranking[0]._fields, *learned.ranking])
    else:
        _print_table(learned)


def _report(learned: "LearnedTaste") -> dict[str, object]:
    from perform.models.taste.constraints import NAMES

    examples = learned.examples
    return {
        "algorithm": "gla" if learned.gradual else "rcd",
        "settings": asdict(learned.gradual) if learned.gradual else {},
        "seed": learned.seed,
        "ranking": [rank._asdict() for rank in learned.ranking],
        "pairs": learned.pairs,
        "informative": learned.informative,
        "won": learned.won,
        "consistent": learned.consistent,
        "strata": learned.strata,
        "certain_strata": learned.certain_strata,
        "unresolved": learned.unresolved,
        "unresolved_pairs": [pair._asdict() for pair in learned.unresolved_pairs],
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
        "curve": [{"step": step, "errors": errors} for step, errors, _ in learned.curve],
        "summary": learned.summary(),
        "warnings": learned.warnings,
    }


def _print_table(learned: "LearnedTaste") -> None:
    from perform.models.taste.constraints import CONSTRAINTS

    forbids = {constraint.name: constraint.forbids for constraint in CONSTRAINTS}
    height = "value" if learned.gradual else "stratum"
    heading = "rank", "constraint", height, "tier", "for winner", "for loser", "violated by"
    rows = []
    for rank, name, value, stratum, tier, wins, losses in learned.ranking:
        votes = f"{wins:,}", f"{losses:,}"
        rows.append((rank, name, stratum or f"{value:.2f}", tier or "-", *votes, forbids[name]))
    print(table(heading, rows, left=(1, 6)), "", *learned.summary(), sep="\n")
    if learned.gradual or learned.consistent:
        return
    print(f"From stratum {learned.certain_strata + 1} down it is a best guess. Unresolved:")
    for winner, loser, *sides in learned.unresolved_pairs[:_PAIRS_SHOWN]:
        ours, theirs = (", ".join(names) or "nothing" for names in sides)
        print(f"  {winner} (favoured by {ours}) against {loser} ({theirs})")
    if learned.unresolved > _PAIRS_SHOWN:
        print(f"  and {learned.unresolved - _PAIRS_SHOWN:,} more: see --json")
