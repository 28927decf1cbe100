"""Writes what MIDI learn has learned into a patch, and leaves the rest of it as it was."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from perform.files.atomic import replacing
from perform.files.patch.schema import Trigger, read_patch
from perform.language.source import Source


def new_patch(entries: Mapping[str, Any]) -> str:
    """Return the TOML text of a patch with these entries."""
    return tomlkit.dumps(entries)


def write_assignment(path: Path, text: str, trigger: Trigger, target: str) -> None:
    """Save `text` at `path`, with the trigger set to the target."""
    read_patch(Source(text, str(path)))  # a patch that is being edited is not ours to rewrite
    body = text.removeprefix("\ufeff")
    document = tomlkit.parse(body.replace("\r\n", "\n"))
    heading = next((key for key in document if key.lower() == "controls"), "controls")
    controls = document.setdefault(heading, tomlkit.table())
    key = next((key for key in controls if key.lower() == str(trigger)), str(trigger))
    controls[key] = target
    written = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in body else "\n")
    with replacing(path) as file:
        file.write((text.removesuffix(body) + written).encode())
