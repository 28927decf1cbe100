"""``.taste`` files: JSON with a kind, a format version, and each constraint's value by name."""

import json
from collections.abc import Iterable
from pathlib import Path

from perform.errors import PerformError, did_you_mean
from perform.files.atomic import replacing
from perform.models.taste.constraints import NAMES
from perform.models.taste.taste import TIED, Taste

KIND, VERSION = "perform-taste", 1
_LARGEST = 1_000_000
_FARTHEST = 10**12


def write_taste(path: Path, taste: Taste, inputs: Iterable[Path] = ()) -> None:
    """One constraint a line, the highest first, so that it can be read and changed by hand."""
    ranking = {NAMES[index]: taste.values[index] for index in taste.order}
    document = {"kind": KIND, "version": VERSION, "ranking": ranking}
    with replacing(path, inputs) as file:
        file.write(f"{json.dumps(document, indent=2, allow_nan=False)}\n".encode())


def read_taste(path: Path) -> Taste:
    """Constraints that this Perform lacks are passed over, and those that the file lacks go last.

    So neither changes what the others decide.
    """
    ranking = _ranking_in(path)
    for name, value in ranking.items():
        if type(value) not in (int, float) or not -_FARTHEST <= value <= _FARTHEST:
            raise PerformError(f"{path}: {name!r:.40} needs a ranking value, not {value!r:.40}")
    known = {name: float(ranking[name]) for name in NAMES if name in ranking}
    if not known:
        hint = did_you_mean(next(iter(ranking), ""), NAMES)
        raise PerformError(f"{path}: it ranks no constraint that this Perform knows{hint}")
    last = min(known.values()) - 2 * TIED
    return Taste(tuple(known.get(name, last) for name in NAMES))


def _ranking_in(path: Path) -> dict[str, float]:
    try:
        if path.stat().st_size > _LARGEST or not path.is_file():
            raise PerformError(f"{path}: a taste is a file of at most {_LARGEST // 10**6} MB")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise PerformError(f"{path}: cannot read it: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise PerformError(f"{path}: this is not a taste file, or it is damaged") from None
    match document:
        case {"kind": kind, "version": version} if kind == KIND and version != VERSION:
            raise PerformError(
                f"{path}: its format is version {version!r:.20}, and this Perform reads "
                f"version {VERSION}: update Perform"
            )
        case {"kind": kind, "version": _, "ranking": dict(ranking)} if kind == KIND:
            return ranking
    raise PerformError(f"{path}: this is not a taste file")
