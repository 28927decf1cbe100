"""Finds a piece: a file, or the bare name of a grammar or patch that comes with Perform."""

from pathlib import Path

from perform.errors import PerformError, did_you_mean
from perform.files.paths import user_path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries them inside the package; a checkout has them beside it.
_HOME = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent


def shipped() -> dict[str, Path]:
    paths = [*sorted(_HOME.glob("grammars/*.grammar")), *sorted(_HOME.glob("patches/*.toml"))]
    return {path.stem: path for path in paths}


def is_shipped(path: Path) -> bool:
    return path.resolve() in shipped().values()


def find_piece(name: str | Path, folder: Path = Path()) -> Path:
    """The user's own file wins over a shipped piece of the same name."""
    path = folder / user_path(name)
    for candidate in (path, Path(f"{path}.grammar")):
        try:
            if candidate.exists() and not candidate.is_dir():
                return candidate
        except OSError as error:
            raise PerformError(f"{name}: cannot read it: {error.strerror}") from None
    pieces = shipped()
    if str(name).lower() in pieces:
        return pieces[str(name).lower()]
    if path.is_dir():
        raise PerformError(f"{name}: this is a folder, not a grammar")
    nearby = [str(each) for each in path.parent.glob("*.grammar")]
    hint = did_you_mean(str(name), [*nearby, *pieces]) or " (perform list shows the shipped pieces)"
    raise PerformError(f"{name}: no such file or shipped piece{hint}")
