"""Shell completion: what is offered when tab is pressed."""

from glob import escape, glob
from pathlib import Path

import perform
from perform.errors import PerformError
from perform.files.paths import shipped
from perform.files.write.formats import usual_extensions


def pieces(incomplete: str) -> list[str]:
    """Return the pieces that start so. Where a file may be meant, none: the shell offers files."""
    here = [path for path in Path().iterdir() if path.name.startswith(incomplete)]
    own = [path.name for path in here if path.suffix.lower() in (".grammar", ".toml", ".take")]
    names = [name for name in shipped() if name.startswith(incomplete)]
    return [*own, *names] if names and not (incomplete and len(own) < len(here)) else []


def export_names(incomplete: str) -> list[tuple[str, str]]:
    """Finish the extension of a new file's name. Until its dot is typed, the shell offers files."""
    stem = incomplete.rpartition(".")[0]
    if stem[-1:] in "./\\" or glob(f"{escape(incomplete)}*"):  # noqa: PTH207
        return []
    names = ((stem + extension, about) for extension, about in usual_extensions().items())
    return [(name, about) for name, about in names if name.startswith(incomplete)]


def outputs(incomplete: str) -> list[str]:
    """Return the output ports whose names start so."""
    return [name for name in ("synth", "virtual", *_ports()[1]) if name.startswith(incomplete)]


def inputs(incomplete: str) -> list[str]:
    """Return the input ports whose names start so."""
    return [name for name in _ports()[0] if name.startswith(incomplete)]


def _ports() -> tuple[tuple[str, ...], tuple[str, ...]]:
    try:
        ports = perform.list_ports()
    except PerformError:
        return (), ()
    return ports.inputs, ports.outputs
