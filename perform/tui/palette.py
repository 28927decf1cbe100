"""The command palette: every action of the performance, and every key's."""

from collections.abc import Iterable

from textual.binding import BindingType

from perform.piece.actions import ACTIONS, OWN_SETTINGS
from perform.tui.screens.dialogs import AskUser, Pick
from perform.tui.screens.help import described

_APP_ACTIONS = ("open", "quit", "save")  # these ask about unsaved text, so the screens do them
_LEFT_OUT = ("back", "app.command_palette", "app.quit_if_silent")
_TITLES = {
    "out": "Output port",
    "in": "Input port",
    "learn": "MIDI learn",
    "mode": "Continuator mode",
    "key": "Change key",
    "undo": "Undo the last save",
    "redo": "Redo a save",
    "next": "Next piece",
    "previous": "Previous piece",
    "play-pause": "Play or pause",
}
_OTHERS = (
    ("Save weights", "write the weights and knobs into the file", "save_values"),
    ("Save as", "save the text under another name", "save_as"),
    ("Recover", "get back unsaved text that an editor has left", "recover"),
    ("Export", "write MIDI, a score, sound or a picture", "export"),
    ("Messages", "read all that has been said, in full", "messages"),
    ("Theme", "change the colours", "change_theme"),
)


def entries(bindings: Iterable[BindingType]) -> dict[str, tuple[str, str]]:
    """Return the palette's commands by title: each one's description and Textual action."""
    found = {title: (about, f"app.{action}") for title, about, action in _OTHERS}
    for name, (takes, about, *_) in ACTIONS.items():
        if name in _APP_ACTIONS:
            continue
        title = _TITLES.get(name, name.replace("-", " ").capitalize())
        if takes == "[all]":
            found[f"{title} all"] = about, f"app.do({name!r}, 'all')"
        elif takes:
            found[f"{title}…"] = about, f"app.choose({name!r})"
        if takes[:1] in ("", "[") and name not in ("in", "learn", "key"):
            found[title] = about, f"app.do({name!r})"
    for name, (lowest, highest, _) in OWN_SETTINGS.items():
        found[f"{name}…"] = f"set it, from {lowest} to {highest}", f"app.type_value({name!r})"
    offered = {action for _, action in found.values()}
    for binding in described(bindings):
        if binding.action not in offered and binding.action not in _LEFT_OUT:
            found.setdefault(binding.description, (binding.tooltip, binding.action))
    return found


async def choose_action(ask: AskUser, bindings: Iterable[BindingType]) -> str | None:
    """Show the palette, and return the Textual action that the user picks.

    Textual's own palette is not used: page up with nothing found, for one, ends the app.
    """
    found = entries(bindings)
    labels = {title: f"{title:19}{about}" for title, (about, _) in sorted(found.items())}
    title = await ask(Pick("Commands", labels))
    return found[title][1] if title else None
