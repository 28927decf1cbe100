"""Reads commands as they are typed in a terminal or spelled in an OSC address."""

import re

from perform.errors import PerformError, did_you_mean
from perform.live.messages import Command, Do, Set
from perform.piece.actions import ACTIONS, OWN_SETTINGS

_ASSIGNMENT = re.compile(r"(?:set\s+)?([\w.]+)\s*(?:=|\s)\s*([-+.\d]\S*)", re.IGNORECASE)
_SWITCHES = {"on": True, "off": False}
TOGGLES = ("mute", "solo", "hold")


def read_command(line: str) -> Command:
    """Parse one typed command, or raise `PerformError`.

    Examples: ``mute bass``, ``mute bass off``, ``scene:quiet``, ``daring 0.5``, ``set Vary.2=5``.
    """
    action, target = (*re.split(r"\s*:\s*|\s+", line.strip(), maxsplit=1), "")[:2]
    if action.lower() not in ACTIONS or "=" in target[:1]:
        if assignment := _ASSIGNMENT.fullmatch(line.strip()):
            return Set(assignment[1], assignment[2])
        if action in OWN_SETTINGS and not target:
            raise PerformError(f"write a value after {action}")
        hint = did_you_mean(action, ACTIONS) if len(action) > 2 else ""
        if target and not hint:
            return Set(action, target)
        hint = hint or ": help lists them, and a knob takes a value after its name"
        raise PerformError(f"unknown command {action}{hint}")
    name, _, switch = target.rpartition(" ")
    if action.lower() in TOGGLES and switch.lower() in _SWITCHES:
        return Do(action.lower(), name.strip(), _SWITCHES[switch.lower()])
    return Do(action.lower(), target.strip("\"'"))


def command_help() -> str:
    """Return the list of commands that ``help`` prints."""
    rows = {"NAME VALUE": "set a knob, a weight such as Vary.2, or one of these:"}
    rows[""] = ", ".join(OWN_SETTINGS)
    rows |= {f"{name} {action.takes}": action.help for name, action in ACTIONS.items()}
    return "\n".join(f"{usage:19} {about}" for usage, about in rows.items())
