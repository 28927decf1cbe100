"""MIDI learn: gives a control to the next thing that is moved, and writes that into the patch."""

import os
from pathlib import Path
from typing import Any

from perform.errors import PerformError
from perform.files.atomic import free_names
from perform.files.patch.consent import LINK, remember
from perform.files.patch.edits import new_patch, write_assignment
from perform.files.patch.schema import Assignment, Trigger
from perform.files.paths import is_shipped
from perform.files.text import read_text
from perform.live.conductor.playback import Playback
from perform.live.conductor.services import Services
from perform.live.conductor.set_list import SetList
from perform.piece.actions import PASS, read_control
from perform.piece.guests import continuator_of

_MODE_MESSAGES = 120  # from here on, controller numbers mean such things as "all notes off"


class MidiLearn:
    """The control that is waiting for a controller, and the patches written for earlier ones."""

    def __init__(self, services: Services, playback: Playback, set_list: SetList) -> None:
        self._services, self._playback, self._set_list = services, playback, set_list
        self.target: str | None = None
        self._patches: dict[Path, Path] = {}  # by the pieces that they were written for

    def begin(self, control: str) -> None:
        """Wait for a controller to give `control` to. An empty one cancels."""
        self.target = None
        if control and not self._playback.wiring.order.inputs:
            raise PerformError("MIDI learn needs an input port")
        self.target = control or None
        self._services.tell(
            f"move or press what is to be {control}" if control else "learn cancelled"
        )

    def accepts(self, source: Trigger, value: int) -> bool:
        """Return whether a control is waiting, and this message can be its controller."""
        if not self.target:
            return False
        action, _ = read_control(self._playback.grammar, self.target)
        if source.kind == "cc":
            return source.number < _MODE_MESSAGES
        # The player may go on playing while they reach for a knob.
        return bool(value) and action not in ("set", PASS)

    def assign(self, trigger: Trigger) -> None:
        """Give the waiting control to `trigger`, now and in the patch."""
        target, self.target, controls = self.target or "", None, self._playback.controls
        if (old := controls.get(trigger)) and old.target != target:
            self._services.tell(f"{trigger} is no longer {old.target}")
        self._playback.set_controls(controls | {trigger: Assignment(target)}, keeps_routes=False)
        self._write(trigger, target)

    def _write(self, trigger: Trigger, target: str) -> None:
        """Write the patch: beside a bare grammar, or for a shipped piece in the user's folder."""
        playback, piece = self._playback, self._playback.piece
        if piece.path is None:
            raise PerformError(
                f"{trigger} is {target} for now; only a piece from a file has a patch"
            )
        own, grammar, has_patch = self._set_list.path, piece.path, bool(piece.patch.table)

        def write() -> Path:
            path = self._patches.get(own, own)
            if path.suffix.lower() == ".toml" and not is_shipped(path):
                text = read_text(path)
            else:
                path = next(
                    free_names(Path() if is_shipped(own) else own.parent, own.stem, ".toml")
                )
                text = (
                    read_text(own) if has_patch else new_patch(_as_wired(playback, grammar, path))
                )
            write_assignment(path, text, trigger, target)
            self._patches[own] = path
            if playback.plan.clock == "link" and not has_patch:
                remember(path, [LINK], True)  # it has Link because the user asked for it
            return path

        def written(path: Path) -> None:
            self._set_list.adopt_patch(own, path)
            advice = "" if path == own else f"; next time, play {path}"
            self._services.tell(f"{trigger} is now {target}, in {path}{advice}")

        self._services.writing.run(write, written, self._services.warn)


def _as_wired(playback: Playback, grammar: Path, patch: Path) -> dict[str, Any]:
    wiring, partner = playback.wiring.order, continuator_of(playback.piece)
    name = (
        grammar.stem
        if is_shipped(grammar)
        else Path(os.path.relpath(grammar, patch.parent)).as_posix()
    )
    return {
        "grammar": name,
        "output": {"port": playback.wiring.output},
        "clock": {"source": wiring.clock_source},
        "input": {"port": list(wiring.inputs)},
        "continuator": {
            "mode": partner.mode,
            "on_beat": bool(partner.on_beat),
            "in_key": partner.in_key,
        },
    }
