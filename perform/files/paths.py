"""Paths as users write them, and the names of the pieces that come with Perform."""

import os.path
import re
from collections.abc import Iterable
from pathlib import Path

from perform.errors import PerformError, did_you_mean

_UNC = re.compile(r"[\\/]([\\/]|\?\?)")  # \\host\share with either slash, or \??\UNC\host
_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries them inside the package; a checkout has them beside it.
_HOME = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent


def user_path(name: str | Path) -> Path:
    """Return a path with ``~`` expanded.

    Unlike `Path.expanduser`, it leaves ``~draft.mid`` alone.
    """
    return Path(os.path.expanduser(name))  # noqa: PTH111


def current_folder() -> Path:
    """Return the working folder: absolute, unless it has been deleted or its disk pulled out."""
    try:
        return Path.cwd()
    except OSError:
        return Path()


def check_local(name: str) -> None:
    """Refuse a name in a piece that is on a network share.

    Merely looking at a share makes Windows offer the user's login.
    """
    if _UNC.match(name):
        raise PerformError(
            f"{name} is on another computer, which a piece may not name: "
            "copy the file here, or give its share a drive letter"
        )


def output_path(out: str | Path, *endings: str) -> Path:
    """Return where to write, if the name has one of the `endings`.

    Ask before the work, not after.
    """
    if Path(out).suffix.lower() not in endings:
        raise wrong_extension(out, endings)
    return user_path(out)


def wrong_extension(out: str | Path, endings: Iterable[str]) -> PerformError:
    """Return the error for an output whose name has none of these `endings`."""
    return PerformError(f"cannot write {out}: end its name with {any_of(endings)}")


def any_of(choices: Iterable[str]) -> str:
    """Return the choices in words, as in ``.png, .svg or .wav``."""
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last


def shipped() -> dict[str, Path]:
    """Return the paths of the grammars and patches that come with Perform, by name."""
    paths = [*sorted(_HOME.glob("grammars/*.grammar")), *sorted(_HOME.glob("patches/*.toml"))]
    return {path.stem: path for path in paths}


def is_shipped(path: Path) -> bool:
    """Return whether a file is one of the pieces that come with Perform."""
    return path.resolve() in shipped().values()


def find_piece(name: str | Path, folder: Path = Path()) -> Path:
    """Return the file that a piece's name stands for. The user's own wins over a shipped one."""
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


def one_or_several(names: str | Path | Iterable[str | Path]) -> list[str | Path]:
    """Return a list, whether one name was given or many."""
    return [names] if isinstance(names, str | Path) else list(names)
