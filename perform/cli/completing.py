"""What the shell is offered when tab is pressed."""

from pathlib import Path

import perform
from perform.errors import PerformError


def pieces(incomplete: str) -> list[str]:
    """Shipped names. Where a file may be meant, none, so that the shell offers its files."""
    from perform.files.paths import shipped

    here = [path for path in Path().iterdir() if path.name.startswith(incomplete)]
    own = [path.name for path in here if path.suffix.lower() in (".grammar", ".toml", ".take")]
    names = [name for name in shipped() if name.startswith(incomplete)]
    return [*own, *names] if names and not (incomplete and len(own) < len(here)) else []


def outputs(incomplete: str) -> list[str]:
    return _starting(incomplete, ["synth", "virtual", *_ports()[1]])


def inputs(incomplete: str) -> list[str]:
    return _starting(incomplete, _ports()[0])


def _ports() -> tuple[list[str], list[str]]:
    try:
        ports = perform.list_ports()
    except PerformError:
        return [], []
    return [*ports.inputs], [*ports.outputs]


def _starting(incomplete: str, names: list[str]) -> list[str]:
    return [name for name in names if name.startswith(incomplete)]
