"""Keeps the four-part model's weights in the user's cache folder."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from perform.errors import PerformError
from perform.files.atomic import replacing
from perform.models.harmony.experts import WEIGHTS, HarmonyExperts

_KIND = "perform harmony"
_VERSION = 4  # raise it whenever the weights would mean something else, or be trained otherwise
_HEAVIEST = 1000
_MOST_BYTES = 4 * WEIGHTS + 10_000


def entry() -> Path:
    """Return the path of the cached weights, whether or not they exist."""
    return user_cache_path("perform") / f"harmony-{_VERSION}.npz"


def fetch() -> HarmonyExperts | None:
    """Return the cached weights, or `None` if they are missing or damaged."""
    # zipfile and numpy meet damage with a dozen kinds of error, and the remedy is the same for all.
    with suppress(Exception):
        if entry().is_file() and entry().stat().st_size <= _MOST_BYTES:
            return _read()
    return None


def _read() -> HarmonyExperts | None:
    with entry().open("rb") as file, np.load(file, allow_pickle=False) as kept:
        if sum(member.file_size for member in kept.zip.infolist()) > _MOST_BYTES:
            return None
        weights = kept["weights"]
        if (
            (kept["kind"].item(), kept["version"].item()) == (_KIND, _VERSION)
            and (weights.shape, weights.dtype) == ((WEIGHTS,), np.float32)
            and np.all(abs(weights) < _HEAVIEST)
        ):
            return HarmonyExperts(weights)
    return None


def keep(experts: HarmonyExperts) -> None:
    """Save the weights. A cache that cannot be written only means training again next time."""
    with suppress(OSError, PerformError):
        entry().parent.mkdir(parents=True, exist_ok=True)
        with replacing(entry()) as file:
            np.savez(file, kind=_KIND, version=_VERSION, weights=experts.weights)
