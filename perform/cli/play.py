"""The commands that perform, and those for ports and takes."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import perform
from perform.cli import completion, options
from perform.cli.output import print_json, progress_bar, tell, warn
from perform.errors import PerformError
from perform.files.paths import check_local

if TYPE_CHECKING:
    from perform.live.messages import Plan

DEFAULT_PIECE = "canon"

commands = typer.Typer()

OutPortOption = Annotated[
    str | None,
    typer.Option(
        "--out",
        metavar="PORT",
        help="A MIDI port or part of its name, virtual, or synth (the default).",
        autocompletion=completion.outputs,
    ),
]
InPortOption = Annotated[
    str | None,
    typer.Option(
        "--in", metavar="PORT", help="The keyboard or controller.", autocompletion=completion.inputs
    ),
]
HeadlessOption = Annotated[
    bool, typer.Option("--headless", help="Play with no screen; type help for commands.")
]
RecordOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Write what was heard to a file, such as a .mid.",
        autocompletion=completion.export_names,
    ),
]
ClockOption = Annotated[
    Literal["internal", "midi", "link", "player"] | None,
    typer.Option(case_sensitive=False, help="Whose beat to follow."),
]
StyleOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A .style for the continuator to draw on.")
]
SaveStyleOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="On leaving, save what was learned as a .style.")
]
ResumeOption = Annotated[
    str | None,
    typer.Option(
        metavar="TAKE", help="Go on with the moves, phrases and marks of a take, or of last."
    ),
]
OscInOption = Annotated[
    str | None, typer.Option(metavar="[HOST:]PORT", help="Take commands by OSC.")
]
OscOutOption = Annotated[
    str | None, typer.Option(metavar="[HOST:]PORT", help="Send each note by OSC.")
]


@commands.command(
    epilog=options.examples(
        "perform play techno --set fills=0.8",
        'perform play mine.grammar --out "minilogue SOUND" --in "Arturia KeyStep 32"',
        "perform play canon --headless --bars 16 --record canon.mid",
    )
)
def play(
    pieces: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PIECE]...",
            help="A grammar, patch, take or set list; several make a set.",
            autocompletion=completion.pieces,
        ),
    ] = None,
    out: OutPortOption = None,
    in_: InPortOption = None,
    headless: HeadlessOption = False,
    bars: options.BarsOption = None,
    seed: options.SeedOption = None,
    set_: options.SetOption = None,
    clock: ClockOption = None,
    record: RecordOption = None,
    soundfont: options.SoundfontOption = None,
    mode: options.ModeOption = None,
    style: StyleOption = None,
    taste: options.TasteOption = None,
    save_style: SaveStyleOption = None,
    resume: ResumeOption = None,
    osc_in: OscInOption = None,
    osc_out: OscOutOption = None,
    allow_network: options.AllowNetworkOption = False,
) -> None:
    """Perform a piece. Its file is watched, so save in any editor and hear it from the barline."""
    take = _take(resume)
    plan = perform.Plan(
        tuple(pieces or (_pieces_in(take) if take else [DEFAULT_PIECE])),
        resume=_name(take),
        output=out,
        input=in_,
        bars=bars,
        seed=seed,
        settings={**options.settings(set_)},
        clock=clock,
        soundfont=_name(soundfont),
        osc_in=_address(osc_in, "--osc-in"),
        osc_out=_address(osc_out, "--osc-out"),
        allow_network=allow_network,
        mode=mode,
        style=_name(style),
        taste=_name(taste),
        save_style=_name(save_style),
    )
    _perform(plan, headless, record)


@commands.command(epilog=options.examples("perform edit mine.grammar"))
def edit(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A grammar; a new one starts from a template.")
    ],
    out: OutPortOption = None,
    in_: InPortOption = None,
    seed: options.SeedOption = None,
    clock: ClockOption = None,
    record: RecordOption = None,
    soundfont: options.SoundfontOption = None,
    allow_network: options.AllowNetworkOption = False,
) -> None:
    """Edit a grammar while it plays."""
    if not _has_terminal():
        raise PerformError(
            "the editor needs a terminal; perform play --headless follows saves from any other"
        )
    from perform.cli.consent import ask_consent
    from perform.tui.launch import open_editor

    plan = perform.Plan(output=out, input=in_, seed=seed, clock=clock, soundfont=_name(soundfont))
    plan = plan._replace(allow_network=allow_network)
    ask_consent(plan._replace(pieces=(file,)))
    open_editor(file, plan, record, tell)


@commands.command(
    epilog=options.examples(
        "perform jam", 'perform jam --in "Arturia KeyStep 32" --mode trade --style bach.style'
    )
)
def jam(
    in_: InPortOption = None,
    out: OutPortOption = None,
    headless: HeadlessOption = False,
    style: StyleOption = None,
    taste: options.TasteOption = None,
    mode: options.ModeOption = None,
    bars: options.BarsOption = None,
    seed: options.SeedOption = None,
    set_: options.SetOption = None,
    clock: ClockOption = None,
    record: RecordOption = None,
    soundfont: options.SoundfontOption = None,
    save_style: SaveStyleOption = None,
    resume: ResumeOption = None,
) -> None:
    """Play a phrase, and hear it answered in your own style."""
    plan = perform.Plan(
        resume=_name(_take(resume)),
        output=out,
        input=in_ or _only_input(is_needed=headless or not _has_terminal()),
        bars=bars,
        seed=seed,
        settings={**options.settings(set_)},
        clock=clock,
        soundfont=_name(soundfont),
        mode=mode,
        style=_name(style),
        taste=_name(taste),
        save_style=_name(save_style),
    )
    _perform(plan, headless, record)


def _name(path: Path | None) -> str | None:
    return str(path) if path else None


def _take(name: str | None) -> Path | None:
    if name is None:
        return None
    from perform.files.take.folder import latest_take

    return latest_take() if name == "last" else Path(name)


def _pieces_in(take: Path) -> list[str]:
    from perform.files.take.state import read_state
    from perform.live.recording.journal import Summary

    row = Summary.of_take(take).state
    pieces = state.set_list if row and (state := read_state(row)).current else []
    for piece in pieces:
        check_local(piece)  # the take may be a stranger's
    return pieces


def _only_input(is_needed: bool) -> str | None:
    """On a screen none is needed: there is a port picker, and the computer's keyboard."""
    inputs = [name for name in perform.list_ports().inputs if "through" not in name.lower()]
    if len(inputs) != 1 and is_needed:
        found = ", ".join(f'"{name}"' for name in inputs) or "none"
        raise PerformError(f"say which port you play on, with --in PORT; the inputs are: {found}")
    return inputs[0] if len(inputs) == 1 else None


def _address(text: str | None, option: str) -> tuple[str, int] | None:
    from perform.files.patch.schema import read_address

    address = read_address(text or "")
    if text and not address:
        raise typer.BadParameter("write a port such as 9000, or HOST:PORT", param_hint=option)
    return address


def _has_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def _perform(plan: "Plan", headless: bool, record: Path | None) -> None:
    from perform.cli.consent import ask_consent

    ask_consent(plan)
    if not headless and _has_terminal():
        from perform.tui.launch import open_screens

        open_screens(plan, record, tell)
        return
    if not headless:
        tell("there is no terminal here, so this plays headless")
    with progress_bar() as progress:
        perform.play(plan, record, tell, sys.stdin, progress)


@commands.command(epilog=options.examples("perform soundcheck rig.toml"))
def soundcheck(
    piece: options.PieceArgument, out: OutPortOption = None, in_: InPortOption = None
) -> None:
    """Play each voice of a patch in turn, and report the ports that are missing."""
    perform.play(perform.Plan((piece,), output=out, input=in_, soundcheck=True), tell=print)
    print("every port is there")


@commands.command(epilog=options.examples("perform ports --json"))
def ports(json: options.JsonOption = False) -> None:
    """List the MIDI ports."""
    system, inputs, outputs = perform.list_ports()
    if json:
        print_json({"system": system, "inputs": inputs, "outputs": outputs})
        return
    print("outputs:", "  synth (the built-in sound)", *(f"  {name}" for name in outputs), sep="\n")
    if system is None:
        from perform.live.port.backends.systems import NO_SYSTEM

        tell(NO_SYSTEM)
        return
    if sys.platform != "win32":
        print("  virtual (makes a port named perform)")
    print("inputs:", *(f"  {name}" for name in inputs or ["(none)"]), sep="\n")


@commands.command(epilog=options.examples("perform takes"))
def takes(json: options.JsonOption = False) -> None:
    """List the takes that have been logged, oldest first."""
    paths = [str(path) for path in perform.takes()]
    if json:
        print_json(paths)
    elif paths:
        print(*paths, sep="\n")
    else:
        tell("there are no takes yet: every performance logs one")


@commands.command(epilog=options.examples("perform keep -o idea.mid --bars 16"))
def keep(
    out: options.OutOption,
    take: Annotated[Path | None, typer.Argument(help="A take; by default the latest.")] = None,
    bars: Annotated[int, typer.Option(min=1, metavar="N", help="How many bars to keep.")] = 8,
) -> None:
    """Write the last eight bars that were played, after the fact, with your own notes."""
    chosen = take or _take("last")
    kept = perform.keep(chosen, bars)
    kept.write(options.destination(out))
    if not take:
        tell(f"from the latest take, {chosen}")
    warn(kept.remarks)
