"""``.taste`` files: JSON with a kind, a format version, and each constraint's value by name."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path

from perform.errors import PerformError
from perform.files.learned.document import DocumentFormat, checked_number
from perform.models.taste.constraints import NAMES
from perform.models.taste.taste import NOISE, Taste

_FORMAT = DocumentFormat("taste", version=1, megabytes=1, indent=2)
_FARTHEST, _NARROWEST, _WIDEST = 1e12, 1e-6, 1e6


def write_taste(path: Path, taste: Taste, inputs: Iterable[Path] = ()) -> list[str]:
    """Write a taste with one constraint a line, the highest first, so that it can be edited."""
    return _FORMAT.write(path, taste_fields(taste), inputs)


def taste_fields(taste: Taste) -> dict[str, object]:
    """Return a taste as plain values, as files and takes store it."""
    return {
        "ranking": {NAMES[index]: taste.values[index] for index in taste.order},
        "margin": taste.margin,
        "support": {
            NAMES[each]: taste.support[each] for each in taste.order if taste.support[each]
        },
        "excused": [NAMES[index] for index in sorted(taste.excused)],
        "lifted": [NAMES[index] for index in sorted(taste.lifted)],
    }


def read_taste(path: Path) -> Taste:
    """Return the taste in a ``.taste`` file."""
    try:
        return taste_of(_FORMAT.read(path))
    except ValueError as error:
        raise PerformError(f"{path}: {error}") from None


def taste_of(document: Mapping[str, object]) -> Taste:
    """Return the taste that `taste_fields` stored, or raise `ValueError`.

    Constraints that this Perform lacks are passed over, and those the file lacks are excused.
    """
    try:
        ranking = _by_name(document.get("ranking"), "ranking", _FARTHEST)
        support = _by_name(document.get("support", {}), "support", 1)
        margin = checked_number(document.get("margin", NOISE), "the margin", _NARROWEST, _WIDEST)
        excused = _listed(document.get("excused", []), "excused")
        lifted = _listed(document.get("lifted", []), "lifted")
    except ValueError as error:
        raise ValueError(f"this taste is damaged: {error}") from None
    missing = [name for name in NAMES if name not in ranking]
    for name in ranking:
        # No new constraint will be named so like one that has gone.
        if name not in NAMES and (meant := get_close_matches(name[:80].upper(), missing, 1, 0.85)):
            raise ValueError(f"there is no constraint {name:.80}: did you mean {meant[0]}?")
    if len(missing) == len(NAMES):
        raise ValueError("it ranks no constraint that this Perform knows")
    last = min(ranking[name] for name in NAMES if name in ranking)
    return Taste(
        tuple(ranking.get(name, last) for name in NAMES),
        tuple(support.get(name, 0.0) for name in NAMES),
        float(margin),
        excused.union(map(NAMES.index, missing)),
        lifted,
    )


def _by_name(section: object, title: str, farthest: float) -> dict[str, float]:
    if not isinstance(section, dict):
        raise ValueError(f"its {title} should give a number for each constraint's name")
    return {
        name: float(checked_number(value, f"the {title} of {name!r:.40}", -farthest, farthest))
        for name, value in section.items()
    }


def _listed(section: object, title: str) -> frozenset[int]:
    if not isinstance(section, list):
        raise ValueError(f"what is {title} should be a list of names")
    return frozenset(index for index, name in enumerate(NAMES) if name in section)
