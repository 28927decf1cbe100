"""The command palette's entries: every action of the performance, and every key's."""

from collections.abc import Iterator
from functools import partial

from textual.app import App, SystemCommand
from textual.screen import Screen

from perform.api.actions import ACTIONS
from perform.tui.screens.help import described

_OWN_FLOWS = ("open", "quit", "save")  # these ask about unsaved text, so the screens do them
_TITLES = {
    "out": "Output port",
    "in": "Input port",
    "learn": "MIDI learn",
    "mode": "Continuator mode",
    "undo": "Undo the last save",
    "redo": "Redo a save",
    "next": "Next piece",
    "previous": "Previous piece",
    "play-pause": "Play or pause",
}
_OTHERS = (
    ("Save weights", "write the weights and knobs into the file", "save_values"),
    ("Save as", "save the text under another name", "save_as"),
    ("Export", "write a MIDI, WAV or JSON-lines file", "export"),
    ("Messages", "read all that has been said, in full", "messages"),
    ("Theme", "change the colours", "change_theme"),
)


def entries(app: App[None], screen: Screen[object]) -> Iterator[SystemCommand]:
    found = {title: (about, f"app.{action}") for title, about, action in _OTHERS}
    for name, (takes, about, _) in ACTIONS.items():
        if name in _OWN_FLOWS:
            continue
        title = _TITLES.get(name, name.replace("-", " ").capitalize())
        if takes:
            found[f"{title}…"] = about, f"app.choose({name!r})"
        if takes[:1] in ("", "[") and name not in ("in", "learn"):
            found[title] = about, f"app.do({name!r})"
    offered = {action for _, action in found.values()}
    for binding in described([*screen.BINDINGS, *app.BINDINGS]):
        if binding.action not in offered and binding.action not in ("back", "app.command_palette"):
            found.setdefault(binding.description, (binding.tooltip, binding.action))
    for title, (about, action) in found.items():
        yield SystemCommand(title, about, partial(app.run_action, action, screen))
