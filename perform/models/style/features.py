"""Computes the input of the network that combines the experts, scaled to lie near zero."""

from typing import NamedTuple

import numpy as np

from perform.models.numeric import Ints, Singles
from perform.models.style.echoes import ECHOES
from perform.models.style.experts_table import EXPERTS, SHORT_TERM
from perform.models.style.melody_arrays import PULSES, MelodyArrays, bar_of
from perform.models.style.viewpoints import UNDEFINED, Viewpoints

PREDICTIONS = len(EXPERTS) + len(SHORT_TERM) + ECHOES
_FLOOR = np.float32(1e-3)
_LANDMARKS = (
    *("first", "last but one", "last cadence", "phrase's first"),
    *("a bar ago", "two bars ago", "four bars ago"),
)
_INTERVALS = np.arange(-127, 128)
_SHAPES = np.column_stack(
    [
        np.log1p(np.abs(_INTERVALS)) - 1.5,
        _INTERVALS.clip(-12, 12) / 5,
        np.abs(_INTERVALS) <= 2,
        2 * np.eye(17)[_INTERVALS.clip(-8, 8) + 8],
    ]
).astype(np.float32)
_AROUND, _ABOVE = np.arange(-2, 3), np.arange(12)
_KINDS = 5, 5, 8, 12  # of stress, contour, half bar and degree
_MEASURES = 11
LEAP = 2 * PREDICTIONS
"""The column that says how far a pitch is from the last."""
PER_PITCH = LEAP + _SHAPES.shape[1] + len(_AROUND) + len(_ABOVE) + len(_LANDMARKS) + 2
PER_NOTE = PREDICTIONS + sum(_KINDS) + _MEASURES


class Features(NamedTuple):
    """The features of each candidate pitch at each note, and those of each note itself."""

    pitches: Singles
    """By note, pitch and column. The first columns are the logs of the experts' chances."""
    notes: Singles
    """By note and column: how sure each expert is, and what sort of moment this is."""


def features_of(
    line: MelodyArrays, views: Viewpoints, pitches: Ints, chances: Singles, guessing: Singles
) -> Features:
    """Return the features of the line's last notes: as many as `chances` covers."""
    asked = slice(line.size - chances.shape[1], None)
    now = {name: values[asked] for name, values in views.items()}
    predictions = chances.transpose(1, 2, 0)
    beyond = np.array([pitches - now["highest"][:, None], now["lowest"][:, None] - pitches])
    landmarks = np.array([now[name] for name in _LANDMARKS]).T
    columns = [
        np.log(predictions + _FLOOR) / 2 + 2,
        3 * predictions,
        _SHAPES.take(pitches - now["pitch"][:, None] + 127, axis=0),
        *_familiarity(line, asked, pitches),
        landmarks[:, None] == pitches[:, None],
        beyond.clip(-6, 6).transpose(1, 2, 0) / 3,
    ]
    half_bar = 2 * now["four-bar position"] // bar_of(line.meter)
    kinds = [now["stress"], now["contour"] + 2, half_bar, now["degree"] % 12]
    flags = [kind == np.arange(size)[:, None] for kind, size in zip(kinds, _KINDS, strict=True)]
    moment = [
        now["phrase mark"] & 1,
        line.fermatas[asked],
        np.log2(now["duration"] / PULSES).clip(-3, 3),
        np.log2(now["gap"] / PULSES + 1 / 8).clip(-3, 3),
        np.log1p(now["count"]) - 3,
        now["count"] == 0,
        (now["interval"] * (now["interval"] != UNDEFINED)).clip(-7, 7) / 3,
        now["mode"],
        now["lengthening"],
        np.minimum(now["repeats"], 6) / 3,
        np.minimum(now["phrase position"], 32) / 16,
    ]
    notes = np.concatenate([np.log(guessing + 1e-4) / 3 + 1, *flags, moment], dtype=np.float32).T
    return Features(np.concatenate(columns, axis=2, dtype=np.float32), notes)


def _familiarity(line: MelodyArrays, asked: slice, pitches: Ints) -> tuple[Singles, Singles]:
    """Return how much the melody has used the pitches around each pitch, and the tones above it."""
    earlier = (np.arange(line.size)[asked, None] > np.arange(line.size)).astype(np.float32)
    uses = earlier @ np.eye(128, dtype=np.float32).take(line.pitches, axis=0)
    around = np.minimum(np.log1p(uses), 3) * 0.7 - 0.5
    stress = np.sqrt(np.minimum(line.lengths / PULSES, 2)) + line.fermatas
    stress[0] += 1
    tones = earlier @ (np.eye(12)[line.pitches % 12] * stress[:, None]).astype(np.float32)
    shares = 3 * np.sqrt(tones / (tones.sum(axis=1, keepdims=True) + 1)) - 0.6
    return (
        around.take(pitches[:, None] + _AROUND, axis=1, mode="clip"),
        shares.take((pitches[:, None] + _ABOVE) % 12, axis=1),
    )
