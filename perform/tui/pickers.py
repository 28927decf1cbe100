"""The dialogs that ask for an action's target: a voice, a port, a number."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import perform
from perform.files.patch.schema import Mode
from perform.live.commands_text import read_command
from perform.live.messages import Command, Do, Set
from perform.live.port.backends.systems import NO_SYSTEM
from perform.music.notes import Role
from perform.piece.actions import ACTIONS
from perform.tui.screens.dialogs import AskUser, Dialog, Pick, Prompt
from perform.tui.state.performance import PerformanceState

_scanner = ThreadPoolExecutor(1)  # a scan silences standard error, so two must not overlap


def _names(state: PerformanceState, kind: str) -> list[str] | None:
    """Return the choices for a kind of target, or None if it has to be typed."""
    snapshot, faders = state.snapshot, state.faders
    if kind == "CONTROL":
        weights = (fader.name for bank in faders.banks for fader in bank.faders)
        plain = (
            name
            for name, each in ACTIONS.items()
            if each.takes[:1] in ("", "[") and not each.is_local
        )
        aimed = (
            f"{name}:{target}"
            for name, each in ACTIONS.items()
            if each.takes in ("VOICE", "SCENE", "MODE", "[ROLE]")
            for target in _names(state, each.takes.strip("[]")) or ()
        )
        return [*faders.grammar.knobs, *faders.own, *plain, *aimed, *weights]
    return {
        "VOICE": [voice.name for voice in snapshot.voices],
        "SCENE": [*snapshot.scenes],
        "RULE": [*faders.grammar.rules],
        "MODE": [*get_args(Mode)],
        "ROLE": [*get_args(Role)],
    }.get(kind)


async def _port_picker(state: PerformanceState, action: str) -> Pick:
    """Scan the MIDI ports, and return the dialog for the action ``in`` or ``out``."""
    system, inputs, outputs = await asyncio.get_running_loop().run_in_executor(
        _scanner, perform.list_ports
    )
    own = {"synth": "synth: the built-in sound"} if action == "out" else {"": "none"}
    if system and action == "out" and sys.platform != "win32":
        own["virtual"] = "virtual: make a port named perform, for a DAW"
    ports = own | {name: name for name in (outputs if action == "out" else inputs)}
    now = state.snapshot.output if action == "out" else ", ".join(state.snapshot.inputs) or "none"
    about = f"Now: {now}" + ("" if system else f"\n{NO_SYSTEM}")
    return Pick("Output port" if action == "out" else "Input port", ports, about, is_open=True)


async def choose(ask: AskUser, state: PerformanceState, action: str) -> None:
    """Ask for the target of one of `ACTIONS`, and send the action to the conductor."""
    takes, about, *_ = ACTIONS[action]
    kind, title = takes.strip("[]"), action.replace("-", " ").capitalize()
    dialog: Dialog
    if kind == "PORT":
        dialog = await _port_picker(state, action)
    elif (names := _names(state, kind)) is None:
        dialog = Prompt(title, f"{action} {takes}: {about}")
    else:
        choices = {name: name for name in names}
        dialog = Pick(title, choices, about if names else "There are none here.", kind == "CONTROL")
    if (target := await ask(dialog)) is not None:
        state.send(Do(action, target))


async def type_value(ask: AskUser, state: PerformanceState, name: str) -> None:
    """Ask for the value of a knob or a weight, and set it."""
    value = state.faders.value(name, state.values)
    shown = "" if value is None else f"{float(value):g}"
    if typed := await ask(Prompt(name, "A number such as 3, 0.5 or 1/3.", shown)):
        state.send(Set(name, typed))


async def type_command(ask: AskUser) -> Command | None:
    """Ask for a line of headless play, and return its command."""
    about = "As in headless play: mute bass, daring 0.5, nudge -10, keep 16 …"
    typed = await ask(Prompt("Command", about))
    return read_command(typed) if typed else None
