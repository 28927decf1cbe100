"""Finds the ``good`` and ``bad`` folders among what a user named."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from perform.errors import PerformError
from perform.files.paths import user_path

Source: TypeAlias = str | Path

_VERDICTS = ("good", "bad")


def good_and_bad(
    sources: Sequence[Source], bad: Sequence[Source] = ()
) -> tuple[list[Source], list[Source]]:
    """Sort music by the folders that it is or holds, in any letter case. The rest is good."""
    found: dict[str, list[Source]] = {"good": [], "bad": [*bad]}
    holders = []
    for source in sources:
        path = user_path(source)
        try:
            inside = sorted(filter(_verdict, path.iterdir())) if path.is_dir() else []
            for folder in inside:
                found[folder.name.casefold()].append(folder)
            if inside:
                holders.append(source)
            else:
                found[_verdict(path) or "good"].append(source)
        except OSError as error:
            raise PerformError(f"{source}: cannot read it: {error.strerror}") from None
    if holders and not found["bad"]:
        raise PerformError(
            f"{holders[0]} has good/ but no bad/ folder: add one with tunes that you dislike, or "
            f"name {found['good'][-1]} itself to learn from its tunes' neighbours"
        )
    if found["bad"] and not found["good"]:
        raise PerformError(
            f"{found['bad'][-1]} has no good/ folder beside it: add one with tunes that you like"
            if holders
            else "there are only bad tunes: name some good ones too, or a good/ folder"
        )
    return found["good"], found["bad"]


def _verdict(path: Path) -> str | None:
    name = path.name.casefold()
    return name if name in _VERDICTS and path.is_dir() else None
