"""Keeps any mix under full scale by turning it down just before a peak."""

import math

import numpy as np

from perform.sound.audio import ALONG_TICK, LATENCY, RATE, TICK, Samples

CEILING = 0.89  # -1 dB, which leaves room for peaks between samples
# Holding for longer than a bass note's cycle keeps the gain from following the wave.
_HOLD_TICKS = round(0.06 * RATE / TICK)
_RECOVERY = math.exp(TICK / (1.2 * RATE))


class Limiter:
    """A look-ahead limiter, the last stage of every instrument. It delays sound by `LATENCY`."""

    def __init__(self) -> None:
        self._waiting = np.zeros((2, LATENCY), np.float32)
        self._gain = 1.0
        self._hold = 0

    def limit(self, sound: Samples) -> Samples:
        """Take ``[side, frame]`` and return ``[frame, side]``, as files and devices want it."""
        peaks = np.abs(sound).reshape(2, -1, TICK).max(axis=(0, 2))
        delayed = np.concatenate((self._waiting, sound[:, :-LATENCY]), axis=1)
        self._waiting = sound[:, -LATENCY:]
        if self._gain < 1 or peaks.max() > CEILING:
            edges = np.array([self._gain, *map(self._gain_before, peaks.tolist())], np.float32)
            delayed *= (edges[:-1, None] + np.diff(edges)[:, None] * ALONG_TICK).reshape(-1)
        return np.stack((delayed[0], delayed[1]), axis=1)

    def _gain_before(self, peak: float) -> float:
        """Return the gain to have reached when a tick with this peak begins."""
        if peak * self._gain * _RECOVERY > CEILING:
            self._gain, self._hold = min(self._gain, CEILING / peak), _HOLD_TICKS
        elif self._hold:
            self._hold -= 1
        elif peak * self._gain * _RECOVERY**2 <= CEILING:
            self._gain = min(1.0, self._gain * _RECOVERY)
        return self._gain
