"""Scores how well each pitch explains each frame, by matching the spectrum to a harmonic comb.

The comb follows Camacho's SWIPE'. Its tall peaks are at the first and the prime harmonics, so a
pitch an octave too low meets little, and it has notches between the peaks, where a pitch an octave
too high finds the odd partials.
"""

from collections.abc import Mapping
from functools import cache

import numpy as np

from perform.models.transcription.spectra import (
    RATE,
    STRIDES,
    WINDOWS,
    FloatArray,
    ear_weights,
    frequencies,
    greatest,
)

STEPS = 3
"""Pitches to a semitone."""
PITCHES = np.arange(20 * STEPS, 114 * STEPS + 1) / STEPS

_HERTZ = 440 * 2 ** ((PITCHES - 69) / 12)
_PRIMES = (1, 2, 3, 5, 7, 11, 13, 17, 19, 23)
_HARMONIC_WEIGHTS = {
    harmonic: harmonic**-0.4 * (1 if harmonic in _PRIMES else 0.3) for harmonic in range(1, 24)
}
_HIGHEST_PARTIAL = 0.475 * RATE
_PERIODS = 8  # in the window that suits a pitch
_MISTUNING = 0.015  # of a partial, as a share of its frequency
_WIDEST_PEAK = 0.17  # as a share of the gap between partials
_ECHO_FRAMES, _ECHO, _KEPT = (-6, -12), 0.8, 0.15


def salience(spectra: Mapping[int, FloatArray]) -> FloatArray:
    """Return a row for each frame and a column for each of `PITCHES`, whatever the loudness.

    A clear tone gives about 0.7, and noise about 0.1.
    """
    frames = np.arange(len(spectra[WINDOWS[0]]))
    fit = np.zeros((len(frames), len(PITCHES)), np.float32)
    for window, stride in STRIDES.items():
        rows = _shape(spectra[window], window) @ _combs(window)
        fit += rows.take((frames + (stride - 1) // 2) // stride, axis=0, mode="clip")
    return fit


def _shape(spectrum: FloatArray, window: int) -> FloatArray:
    # What sounded a moment ago is turned down, so a new note is heard over the last one's ring.
    echo = greatest(spectrum, [frames // STRIDES[window] for frames in _ECHO_FRAMES])
    fresh = np.maximum(spectrum - _ECHO * echo, _KEPT * spectrum)
    shape = np.sqrt(fresh * ear_weights(window))
    unit: FloatArray = shape / (np.linalg.norm(shape, axis=1, keepdims=True) + 1e-12)
    return unit


@cache
def _combs(window: int) -> FloatArray:
    """Return a column for each pitch, scaled by how far this is the window for it."""
    octaves = np.log2(np.clip(_PERIODS * RATE / _HERTZ, WINDOWS[0], WINDOWS[-1]) / window)
    shares = np.maximum(0, 1 - np.abs(octaves))
    hertz = _HERTZ[shares > 0].astype(np.float32)
    harmonics = frequencies(window)[:, None] / hertz
    comb = np.zeros_like(harmonics)
    for number, weight in _HARMONIC_WEIGHTS.items():
        width = np.minimum(_WIDEST_PEAK, np.hypot(0.9 * RATE / window / hertz, _MISTUNING * number))
        below, peak, above = (
            np.exp(-0.5 * np.minimum(np.abs(harmonics - number - side) / width, 8) ** 2)
            for side in (-0.5, 0, 0.5)
        )
        comb += weight * (peak - (below + above) / 2) * (number * hertz < _HIGHEST_PARTIAL)
    comb *= np.sqrt(ear_weights(window))[:, None]
    combs = np.zeros((len(comb), len(PITCHES)), np.float32)
    combs[:, shares > 0] = comb / np.linalg.norm(np.maximum(comb, 0), axis=0) * shares[shares > 0]
    return combs
