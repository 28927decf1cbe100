"""A channel's tone control: a low-pass filter below the middle, a treble lift above it."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from perform.sound.audio import RATE, Samples

_MEMORY = 1024  # frames in which the darkest filter rings out
_DARKEST, _OPEN = 220.0, 12_000.0
_RESONANCE = 1.1
_LIFT_HERTZ, _LIFT = 1200.0, 2.0


class Brightness:
    """Filters one channel. NumPy has no recursive filter, so this works on the spectrum."""

    def __init__(self) -> None:
        self._past = np.zeros((2, _MEMORY), np.float32)

    def filter(self, sound: Samples, start: float, end: float) -> Samples:
        """Filter ``[side, frame]``, as the setting moves from `start` to `end` within ±1."""
        frames = sound.shape[1]
        known = np.concatenate((self._past, sound), axis=1)
        self._past = known[:, -_MEMORY:]
        spectrum = np.fft.rfft(known)

        def heard_at(setting: float) -> Samples:
            response = _response(round(setting * 64), known.shape[1])
            return np.fft.irfft(spectrum * response)[:, _MEMORY:].astype(np.float32, copy=False)

        before = heard_at(start)
        if start != end:
            blend = np.sin(np.arange(frames, dtype=np.float32) * (np.pi / 2 / frames)) ** 2
            before += (heard_at(end) - before) * blend
        return before


@lru_cache(maxsize=256)
def _response(steps: int, frames: int) -> NDArray[np.complex64]:
    # The bilinear transform of an analogue filter, at each frequency of the spectrum.
    warped = 1j * np.tan(np.pi * np.arange(frames // 2 + 1) / frames)
    if steps >= 0:
        s = warped / np.tan(np.pi * _LIFT_HERTZ / RATE)
        response = 1 + _LIFT * steps / 64 * s / (1 + s)
    else:
        s = warped / np.tan(np.pi * _OPEN * (_OPEN / _DARKEST) ** (steps / 64) / RATE)
        response = 1 / (1 + s / _RESONANCE + s * s)
    return np.asarray(response, np.complex64)
