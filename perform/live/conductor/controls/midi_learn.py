"""MIDI learn: gives a control to the next thing that is moved, and writes that into the patch."""

import os
from pathlib import Path
from typing import Any

from perform.errors import PerformError
from perform.files.atomic import free_names
from perform.files.patch.consent import LINK, remember
from perform.files.patch.edits import new_patch, write_assignment
from perform.files.patch.schema import Trigger
from perform.files.paths import is_shipped
from perform.files.text import read_text
from perform.live.conductor.playback import Playback
from perform.live.conductor.services import Services
from perform.live.conductor.set_list import SetList
from perform.piece.guests import continuator_of


def write_learned(
    music: Playback, programme: SetList, around: Services, trigger: Trigger, target: str
) -> None:
    """A bare grammar gets a patch beside it, and a shipped piece one in the user's folder."""
    piece = music.piece
    if piece.path is None:
        raise PerformError(f"{trigger} is {target} for now; only a piece from a file has a patch")
    own, grammar = programme.set_list[programme.place], piece.path

    def write() -> Path:
        path = programme.learned_patches.get(own, own)
        if path.suffix.lower() == ".toml" and not is_shipped(path):
            text = read_text(path)
        else:
            path = next(free_names(Path() if is_shipped(own) else own.parent, own.stem, ".toml"))
            text = (
                read_text(own) if piece.patch.table else new_patch(_as_wired(music, grammar, path))
            )
        write_assignment(path, text, trigger, target)
        programme.learned_patches[own] = path
        if music.plan.clock == "link" and not piece.patch.table:
            remember(path, [LINK], True)  # it has Link because the user asked for it
        return path

    def written(path: Path) -> None:
        programme.adopt(own, path)
        advice = "" if path == own else f"; next time, play {path}"
        around.tell(f"{trigger} is now {target}, in {path}{advice}")

    around.writing.run(write, written, around.warn)


def _as_wired(music: Playback, grammar: Path, patch: Path) -> dict[str, Any]:
    wiring, partner = music.rig.wiring, continuator_of(music.piece)
    name = (
        grammar.stem
        if is_shipped(grammar)
        else Path(os.path.relpath(grammar, patch.parent)).as_posix()
    )
    return {
        "grammar": name,
        "output": {"port": music.rig.output},
        "clock": {"source": wiring.clock_source},
        "input": {"port": list(wiring.inputs)},
        "continuator": {
            "mode": partner.mode,
            "on_beat": bool(partner.on_beat),
            "in_key": partner.in_key,
        },
    }
