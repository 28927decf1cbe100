"""The section of a ``.style`` file that holds the melody model: its melodies and its weights.

The counts are not kept. They are many times larger than the melodies, and quick to make again.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perform.errors import PerformError
from perform.files.learned.style import phrases_in, phrases_section, read_models, write_models
from perform.files.paths import user_path
from perform.models.numeric import Singles
from perform.models.style.combiner import Weights, initial_weights
from perform.models.style.echoes import INITIAL_ECHO_WEIGHTS
from perform.models.style.melody_arrays import MelodyArrays
from perform.models.style.phrases import melodies_of_phrases
from perform.models.style.style import Style, check_style_size
from perform.models.style.training import TrainedWeights
from perform.music.notes import Meter, Phrase
from perform.progress import Progress

_SECTION = "melody"
_EDITION = 1  # of the experts: weights mean nothing to another panel, or to other evidence
_LONGEST, _HEAVIEST = 2**40, 100.0
_COLUMNS = {
    "pitches": (0, 127),
    "onsets": (-_LONGEST, _LONGEST),
    "lengths": (1, _LONGEST),
    "in_bar": (-_LONGEST, _LONGEST),
    "fermatas": (0, 1),
}


def write_style(
    path: Path, style: Style, phrases: Iterable[Phrase], inputs: Iterable[Path] = ()
) -> list[str]:
    """Save a melody model, and `phrases` for the continuator."""
    echoes, weights = style.predictor.trained
    melodies = [
        {"key": key, "meter": line.meter}
        | {name: getattr(line, name).tolist() for name in _COLUMNS}
        for line, key in zip(style.lines, style.keys, strict=True)
    ]
    arrays = {"echoes": echoes, **weights._asdict()}
    rounded = {name: array.astype(float).round(6).tolist() for name, array in arrays.items()}
    section = {"edition": _EDITION, "weights": rounded, "melodies": melodies}
    return write_models(path, {_SECTION: section, **phrases_section(phrases)}, inputs)


def read_style(name: str | Path, progress: Progress | None = None) -> Style:
    """Open a ``.style``. If only the continuator wrote it, a model is learned from its phrases."""
    models = read_models(path := user_path(name))
    if _SECTION not in models:
        if not (melodies := melodies_of_phrases(phrases_in(models, path))):
            raise PerformError(f"{name}: this style has no pitched notes, so it knows no melody")
        return Style.of(melodies, progress)
    try:
        return _style(models[_SECTION], progress)
    except (ValueError, PerformError) as error:
        raise PerformError(f"{path}: its melody model cannot be used: {error}") from None


def _style(section: object, progress: Progress | None) -> Style:
    match section:
        case {"edition": edition} if edition != _EDITION:
            raise ValueError("it is from another version of Perform, so learn the style again")
        case {"edition": _, "weights": dict(weights), "melodies": [_, *_] as melodies}:
            check_style_size(list(map(_size, melodies)))
            lines, keys = zip(*map(_melody, melodies), strict=True)
            echoes = _weights(weights, "echoes", INITIAL_ECHO_WEIGHTS)
            others = (_weights(weights, *each) for each in initial_weights()._asdict().items())
            return Style(lines, keys, TrainedWeights(echoes, Weights(*others)), progress)
    raise ValueError("it needs an edition, weights and melodies")


def _size(entry: object) -> int:
    match entry:
        case {"pitches": list(pitches)}:
            return len(pitches)
    return 0


def _melody(entry: object) -> tuple[MelodyArrays, int]:
    match entry:
        case dict({"key": key, "meter": meter, "pitches": [_, *_] as pitches}) as fields:
            columns = (
                _numbers(fields.get(name), name, (len(pitches),), *bounds).astype(np.int64)
                for name, bounds in _COLUMNS.items()
            )
            line = MelodyArrays(Meter(*_numbers(meter, "meter", (2,), 1, 2**16).tolist()), *columns)
            if (np.diff(line.onsets) < 0).any():
                raise ValueError("a melody's onsets are out of order")
            return line, int(_numbers(key, "key", (), 0, 23))
    raise ValueError("a melody needs a key, a meter and notes")


def _weights(weights: dict[str, object], name: str, like: Singles) -> Singles:
    numbers = _numbers(weights.get(name), name, like.shape, -_HEAVIEST, _HEAVIEST)
    return numbers.astype(np.float32)


def _numbers(
    value: object, name: str, shape: tuple[int, ...], least: float, most: float
) -> NDArray[Any]:
    """Whole numbers only, if the bounds are whole."""
    # As objects first: numpy would make every cell as wide as the longest string.
    cells = np.array(value, object)
    types = {int, type(most)}
    if cells.shape != shape or not set(map(type, cells.flat)) <= types:
        raise ValueError(f'"{name}" has the wrong shape, or holds something other than its numbers')
    if not all(least <= each <= most for each in cells.flat):
        raise ValueError(f'"{name}" must be from {least} to {most}')
    return cells
