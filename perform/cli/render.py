"""The commands that work on grammars without playing them."""

from typing import Annotated, Any, Literal

import typer

import perform
from perform.cli import options
from perform.cli.output import print_json, progress_bar, tell

commands = typer.Typer()


@commands.command(
    epilog=options.examples(
        "perform render canon -o canon.musicxml --bars 32",
        "perform render plant -o plant.png --colour rule",
        "perform render blues -o blues.mid --seed 1 --count 10",
    )
)
def render(
    piece: options.PieceArgument,
    out: options.OutOption,
    bars: options.BarsOption = None,
    seed: options.SeedOption = None,
    set_: options.SetOption = None,
    count: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Write N seeds in a row, as NAME-SEED.mid."),
    ] = None,
    in_: Annotated[
        list[str] | None,
        typer.Option("--in", metavar="MUSIC", help="A recording that stands in for the performer."),
    ] = None,
    clock: Annotated[
        Literal["internal", "player"] | None,
        typer.Option(case_sensitive=False, help="With player, follow the tempo of --in."),
    ] = None,
    mode: options.ModeOption = None,
    soundfont: options.SoundfontOption = None,
    colour: Annotated[
        Literal["voice", "rule"],
        typer.Option("--colour", "--color", help="What a picture's colours tell apart."),
    ] = "voice",
    plant: Annotated[
        bool, typer.Option(help="Draw a branching L-system beside its music, in a picture.")
    ] = True,
    cluster: options.ClusterOption = None,
) -> None:
    """Write a piece to a file: exactly what the same seed would have played."""
    from perform.api.render import naming_seed
    from perform.piece.guests import with_mode

    if count and out == "-":
        raise typer.BadParameter("it writes files, so give -o a file's name", param_hint="--count")
    if cluster and not count:
        raise typer.BadParameter("it shares out seeds, so give --count too", param_hint="--cluster")
    if mode and not in_:
        raise typer.BadParameter("it needs a player, so give --in too", param_hint="--mode")
    loaded = with_mode(perform.load(piece), mode)
    first = loaded.choose_seed(seed)
    how: dict[str, Any] = {"bars": bars, "seed": first, "settings": options.settings(set_)}
    how |= {"clock": clock, "colour": colour, "plant": plant}
    with progress_bar() as progress, naming_seed(first):
        how |= {"performer": in_, "soundfont": soundfont, "progress": progress}
        if count:
            written = perform.render_seeds(loaded, out, count, cluster=cluster, **how)
            print(*(each.path for each in written), sep="\n")
            remarks = written[0].remarks
        else:
            remarks = perform.render(loaded, options.destination(out), **how).remarks
    if seed is None:
        tell(f"seed {first}")
    for remark in remarks:
        tell(remark)


@commands.command(
    epilog=options.examples("perform check canon", "perform check mine.grammar gig.toml --json")
)
def check(
    pieces: Annotated[list[str], typer.Argument(metavar="PIECE...", help="Grammars or patches.")],
    json: options.JsonOption = False,
) -> None:
    """Show errors, warnings, and all that a piece reaches outside its folder, without playing."""
    everything = []
    for piece in pieces:
        findings = perform.check(piece)
        everything += findings
        if json:
            continue
        for finding in findings:
            tell(finding.report)
        if all(finding.severity == "note" for finding in findings):
            print(f"{piece}: ok")
    if json:
        print_json(everything)
    raise typer.Exit(any(finding.severity == "error" for finding in everything))


@commands.command(
    epilog=options.examples(
        "perform expand plant --generations 3", "perform expand canon --bars 4 --seed 1"
    )
)
def expand(
    piece: options.PieceArgument,
    generations: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="How many generations, or levels, to show."),
    ] = None,
    bars: Annotated[
        int | None, typer.Option(min=1, max=1000, metavar="N", help="The bars of the tree (8).")
    ] = None,
    seed: options.SeedOption = None,
    set_: options.SetOption = None,
    tree: Annotated[
        bool, typer.Option("--tree", help="Show the tree, even of an L-system.")
    ] = False,
    json: options.JsonOption = False,
) -> None:
    """Show the derivation: an L-system's string at each generation, or the tree of rules."""
    shown = perform.expand(
        piece,
        generations=generations,
        bars=bars,
        seed=seed,
        settings=options.settings(set_),
        tree=tree,
    )
    if shown.seed != seed:
        tell(f"seed {shown.seed}")
    if json:
        print_json(shown)
        return
    for line in shown.tree:
        print(line)
    for growth in shown.growths:
        if len(shown.growths) > 1:
            print(f"grow on line {growth.line}")
        for generation, string in enumerate(growth.strings):
            print(f"{generation}: {string}")
        if len(growth.strings) <= growth.generations:
            last = len(growth.strings) - 1
            tell(f"the generations after {last} are the same, or too long to show")


@commands.command("list", epilog=options.examples("perform list", "perform list --json"))
def list_pieces(json: options.JsonOption = False) -> None:
    """List the shipped grammars and patches."""
    pieces = perform.shipped_pieces()
    if json:
        print_json(pieces)
        return
    width = max((len(piece.name) for piece in pieces), default=0)
    for piece in pieces:
        print(f"{piece.name:{width}}  {piece.kind:7}  {piece.about}")
