"""Asks, before a performance, whether a patch may reach beyond this computer."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from perform.cli.output import tell
from perform.errors import PerformError
from perform.files.paths import find_piece

if TYPE_CHECKING:
    from perform.files.patch.consent import Connection
    from perform.files.patch.schema import Patch
    from perform.live.messages import Plan

_ANSWERS = {"y": True, "yes": True, "n": False, "no": False}
_LONGEST_PATCH = 1_000_000


def ask_consent(plan: "Plan") -> None:
    """Ask what has not been answered yet. The conductor reads the answers, and enforces them."""
    if not _can_ask():
        return
    for patch in (patch for name in plan.pieces for patch in _patches(name, Path())):
        from perform.files.patch.consent import answer_for
        from perform.live.network import needing_consent

        path, wanted = patch.path, needing_consent(plan, patch)
        if path and (unanswered := [each for each in wanted if answer_for(path, each) is None]):
            _ask(path, unanswered)


def _can_ask() -> bool:
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
        return False
    with suppress(OSError):  # a job in the background would be stopped by reading
        return sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return True


def _patches(name: str, folder: Path, may_be_a_set: bool = True) -> Iterator["Patch"]:
    """Read without the engine, which is slow to import. The conductor tells of any mistake."""
    from perform.files.patch.schema import read_patch, read_set_list
    from perform.language.source import Source

    with suppress(PerformError, OSError, ValueError):
        path = find_piece(name, folder)
        if path.suffix.lower() != ".toml":
            return
        with path.open(encoding="utf-8") as file:
            source = Source(file.read(_LONGEST_PATCH), str(path))
        if may_be_a_set and (names := read_set_list(source)):
            for each in names:
                yield from _patches(each, path.parent, may_be_a_set=False)
        else:
            yield read_patch(source)


def _ask(patch: Path, wanted: list["Connection"]) -> None:
    from perform.files.patch.consent import remember
    from perform.piece.outside_files import outside_files
    from perform.piece.piece import load

    try:
        files = outside_files(load(patch))
    except PerformError:
        return  # it will not play, and the conductor says why
    tell(f"{patch} wants to reach beyond this computer. It would:")
    for line in (*wanted, *(f"read {file}, outside its folder" for file in files)):
        tell(f"  {line}")
    question = "Allow it? y or n is remembered; enter plays without the network this time: "
    print(question, end="", file=sys.stderr, flush=True)
    if (answer := _ANSWERS.get(sys.stdin.readline().strip().lower())) is not None:
        try:
            remember(patch, wanted, answer)
        except PerformError as error:
            tell(f"{error}, so your answer cannot be used")
