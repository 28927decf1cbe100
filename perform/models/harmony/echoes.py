"""A listener's memory of the piece in hand: what each voice sang when it last went this way."""

from typing import NamedTuple

import numpy as np

from perform.models.harmony.choir import REST, STEPS, VOICES
from perform.models.numeric import Ints

KINDS, LIKENESSES = 2, 10
"""A moment is recalled by the whole choir's recent past, and by the voice's own."""
_FADING = np.array([0.8, 0.88])
_DIFFERENCES = np.array([0.002, 0.01, 0.03, 0.07, 0.12, 0.2, 0.3, 0.45, 1.5])
_FURTHEST = 256  # beats


class PieceMemory(NamedTuple):
    """By sixteenth, voice and kind."""

    pitch: Ints
    difference: Ints
    """From 0, for a moment just like this one, to the last of `LIKENESSES`, for none at all."""

    @staticmethod
    def none(steps: int) -> "PieceMemory":
        shape = steps, len(VOICES), KINDS
        return PieceMemory(np.full(shape, REST), np.full(shape, LIKENESSES - 1))


def echoes_in(pitches: Ints) -> PieceMemory:
    """Moments are compared by their earlier sixteenths, and by the voices above at that one."""
    steps = np.arange(len(pitches))
    earlier = steps[:, None] - STEPS * np.arange(1, min(len(pitches) // STEPS + 1, _FURTHEST) + 1)
    then = pitches[np.maximum(earlier, 0)]
    differs = (then != pitches[:, None]) | (earlier < 0)[:, :, None]
    lately, fading = np.ones((KINDS, *differs.shape), np.float32), _FADING[:, None, None]
    for step in steps[1:]:
        lately[:, step] = fading * lately[:, step - 1] + (1 - fading) * differs[step - 1]
    above = (differs.cumsum(axis=2) - differs) / len(VOICES)
    of_choir = lately[0].mean(axis=2, keepdims=True) + 0.4 * above
    of_voice = lately[1] + 0.1 * above
    differences = np.stack([of_choir, of_voice], axis=3) + 2 * (earlier < 0)[:, :, None, None]
    likest = differences.argmin(axis=1)
    pitch = then[steps[:, None, None], likest, np.arange(len(VOICES))[:, None]]
    difference = np.searchsorted(_DIFFERENCES, differences.min(axis=1))
    return PieceMemory(np.where(steps[:, None, None] < STEPS, REST, pitch), difference)
