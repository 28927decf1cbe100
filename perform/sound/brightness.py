"""A channel's tone control: a low-pass filter below the middle, a treble lift above it."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from perform.sound.audio import RATE, TICK, Floats, Samples

_MEMORY = 1024  # frames in which the darkest filter rings out
_STEP_TICKS = 8  # a moving setting is followed in cross-fades of at most this length
_DARKEST, _OPEN = 220.0, 16_000.0
_RESONANCE = 1.1
_LIFT_HERTZ, _LIFT = 1200.0, 2.0


class BrightnessFilter:
    """One channel's tone filter. NumPy has no recursive filter, so this works on the spectrum."""

    def __init__(self) -> None:
        self._past = np.zeros((2, _MEMORY), np.float32)

    def filter(self, sound: Samples, settings: Floats) -> Samples:
        """Filter ``[side, frame]``, given the setting, within ±1, at the edges of its ticks."""
        notches = np.rint(settings * 64).astype(int).tolist()
        ticks = len(notches) - 1
        step = _STEP_TICKS if len(set(notches)) > 1 else ticks
        parts = [
            self._glide(sound[:, start * TICK : end * TICK], notches[start], notches[end])
            for start, end in pairwise([*range(0, ticks, step), ticks])
        ]
        return np.concatenate(parts, axis=1)

    def _glide(self, sound: Samples, start: int, end: int) -> Samples:
        frames = sound.shape[1]
        known = np.concatenate((self._past, sound), axis=1)
        self._past = known[:, -_MEMORY:]
        spectrum = np.fft.rfft(known)

        def heard_at(notch: int) -> Samples:
            response = _response(notch, known.shape[1])
            return np.fft.irfft(spectrum * response)[:, _MEMORY:].astype(np.float32, copy=False)

        before = heard_at(start)
        if start != end:
            blend = np.sin(np.arange(frames, dtype=np.float32) * (np.pi / 2 / frames)) ** 2
            before += (heard_at(end) - before) * blend
        return before


@lru_cache(maxsize=256)
def _response(notch: int, frames: int) -> NDArray[np.complex64]:
    # The bilinear transform of an analogue filter, at each frequency of the spectrum.
    warped = 1j * np.tan(np.pi * np.arange(frames // 2 + 1) / frames)
    if notch >= 0:
        s = warped / np.tan(np.pi * _LIFT_HERTZ / RATE)
        response = 1 + _LIFT * notch / 64 * s / (1 + s)
    else:
        s = warped / np.tan(np.pi * _OPEN * (_OPEN / _DARKEST) ** (notch / 64) / RATE)
        response = 1 / (1 + s / _RESONANCE + s * s)
    return np.asarray(response, np.complex64)
