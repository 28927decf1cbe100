"""The command palette: every action of the performance, and every key's."""

from typing import Any

from textual.app import App
from textual.screen import Screen

from perform.piece.actions import ACTIONS
from perform.tui.screens.dialogs import Pick
from perform.tui.screens.help import described

_OWN_FLOWS = ("open", "quit", "save")  # these ask about unsaved text, so the screens do them
_LEFT_OUT = ("back", "app.command_palette", "app.quit_if_silent")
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
    ("Recover", "get back unsaved text that an editor has left", "recover"),
    ("Export", "write MIDI, a score, sound or a picture", "export"),
    ("Messages", "read all that has been said, in full", "messages"),
    ("Theme", "change the colours", "change_theme"),
)


def entries(app: App[None], screen: Screen[Any]) -> dict[str, tuple[str, str]]:
    """What each title does, in words and as an action."""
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
        if binding.action not in offered and binding.action not in _LEFT_OUT:
            found.setdefault(binding.description, (binding.tooltip, binding.action))
    return found


async def ask(app: App[None], screen: Screen[Any]) -> None:
    """Textual's own palette is not used: page up with nothing found, for one, ends the app."""
    found = entries(app, screen)
    labels = {title: f"{title:19}{about}" for title, (about, _) in sorted(found.items())}
    if title := await app.push_screen_wait(Pick("Commands", labels)):
        app.call_later(app.run_action, found[title][1], screen)


async def choose_theme(app: App[None]) -> None:
    names = (name for name, theme in app.available_themes.items() if not theme.ansi)
    if name := await app.push_screen_wait(Pick("Theme", {name: name for name in sorted(names)})):
        app.theme = name
