"""Controllers and bends that move, such as a filter's sweep, in lanes under the notes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from perform.files.pictures.canvas import Floats
from perform.music.beat import float_beats
from perform.music.score import Change, Voice

_MOST_CURVES = 3


class Curve(NamedTuple):
    """Levels are from 0 to 1, and each holds until the next."""

    voice: str
    name: str
    beats: Floats
    levels: Floats
    rest: float  # the level that it is filled from


def curves_of(changes: Iterable[Change], voices: Sequence[Voice]) -> list[Curve]:
    """The busiest few. A controller that is only set once is no curve."""
    moves = defaultdict(list)
    for start, voice, kind, value, controller in changes:
        if kind in ("cc", "bend"):
            name, level = (
                (f"cc {controller}", value / 127) if kind == "cc" else (kind, (value + 1) / 2)
            )
            moves[voices[voice].name, name].append((float_beats(start), float(level)))
    curves = [
        Curve(voice, name, table[:, 0], table[:, 1], 0.5 if name == "bend" else 0)
        for (voice, name), points in moves.items()
        if np.ptp((table := np.array(points))[:, 1])
    ]
    return sorted(curves, key=lambda curve: -len(curve.beats))[:_MOST_CURVES]
