"""The commands that learn a grammar, parse a melody under one, and fit its weights."""

from pathlib import Path
from typing import Annotated

import typer

import perform
from perform.cli import options
from perform.cli.output import print_json, print_report, progress_bar, warn

commands = typer.Typer()
learning = typer.Typer()

GrammarArgument = Annotated[
    str, typer.Argument(metavar="GRAMMAR", help="A grammar, a patch, or a shipped name.")
]
OpeningOption = Annotated[
    bool, typer.Option("--opening", help="A melody need only be how the piece begins.")
]


@learning.command(
    "grammar",
    epilog=options.examples(
        "perform learn grammar corpus:bach/bwv846 -o prelude.grammar --exact",
        "perform learn grammar tunes/ -o tunes.grammar",
    ),
)
def learn_grammar(
    music: options.MusicArgument,
    out: Annotated[
        str, typer.Option("--out", "-o", metavar="FILE", help="The .grammar to write; - prints it.")
    ],
    exact: Annotated[
        bool, typer.Option("--exact", help="Give back the music itself, note for note.")
    ] = False,
    part: options.PartOption = None,
    key: options.KeyOption = None,
    preset: options.PresetOption = options.PRESET,
    snap: options.SnapOption = False,
    min_note: options.MinNoteOption = options.MIN_NOTE,
    as_json: options.JsonOption = False,
) -> None:
    """Write a grammar that plays new music in the style of MUSIC, or gives it back exactly."""
    with progress_bar() as progress:
        learned = perform.learn_grammar(
            music,
            None if out == "-" else Path(out),
            exact=exact,
            part=part,
            progress=progress,
            hearing=options.hearing_of(preset, key, snap, min_note),
        )
    warn(learned.warnings)
    words_a_note = learned.words / learned.notes
    if as_json:
        report = learned._asdict() | {"exact": exact, "words_a_note": round(words_a_note, 4)}
        if out != "-":
            del report["text"]
        print_json(report)
    elif out == "-":
        print(learned.text, end="")
    else:
        counts = f"notes {learned.notes:,}, rules {learned.rules:,}, words {learned.words:,}"
        print(f"{out}: {counts} ({words_a_note:.2f} a note)")


@commands.command(
    epilog=options.examples(
        "perform parse tune.grammar take.mid",
        "perform parse tune.grammar take.mid --plot tree.png",
        "perform parse tune.grammar tunes/ --json",
    )
)
def parse(
    grammar: GrammarArgument,
    music: options.MusicArgument,
    part: options.PartOption = None,
    settings: options.SetOption = None,
    opening: OpeningOption = False,
    plot: options.PlotOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Give a melody's probability under a grammar, and its likeliest derivation."""
    with progress_bar() as progress:
        parsing = perform.parse_melody(
            grammar,
            music,
            part=part,
            settings=options.settings(settings),
            opening=opening,
            plot=plot,
            progress=progress,
        )
    print_report(parsing, as_json, lambda: print("\n\n".join(map(str, parsing.melodies))))


@learning.command(
    "weights",
    epilog=options.examples(
        "perform learn weights tune.grammar takes/ -o fitted.grammar",
        "perform learn weights tune.grammar takes/ -o fitted.grammar --prior 0",
    ),
)
def weights(
    grammar: GrammarArgument,
    music: options.MusicArgument,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The new .grammar.")],
    part: options.PartOption = None,
    opening: OpeningOption = False,
    prior: Annotated[
        float, typer.Option(metavar="USES", help="The uses that each alternative starts with.")
    ] = 0.1,
    as_json: options.JsonOption = False,
) -> None:
    """Fit a grammar's weights to melodies. Nothing else in the file changes."""
    with progress_bar() as progress:
        fit = perform.learn_weights(
            grammar, music, out, part=part, opening=opening, prior=prior, progress=progress
        )
    warn(fit.warnings)
    if as_json:
        print_json(fit)
        return
    print(
        f"melodies parsed: {fit.parsed:,} of {fit.melodies:,}; "
        f"bits a note: {fit.bits_before:.3f} before, {fit.bits_after:.3f} after"
    )
    width = max((len(each.name) for each in fit.weights), default=0)
    for each in fit.weights:
        change = f"kept: {each.kept}" if each.kept else f"-> @{each.after}"
        place = f"{each.line}:{each.column}"
        print(f"{place:7} {each.name:{width}} {each.uses:9.1f} uses  @{each.before} {change}")
