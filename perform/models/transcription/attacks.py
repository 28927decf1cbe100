"""Measures how loud each frame is, and how surely a note starts in it (onset detection)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from perform.models.transcription.spectra import (
    WINDOWS,
    FloatArray,
    Phasors,
    ear_weights,
    greatest,
    shifted,
)

WINDOW = WINDOWS[0]

_SURE_BURST, _SURE_SWELL = 3, 20  # decibels
_SURE_DEVIATION = 12  # times the usual
_STEADY_PHASE = 0.05  # radians
_FLOOR = 10 ** (-50 / 20)  # what is this far below the strongest partial counts as silence
_USUAL_FRAMES, _RISE_FRAMES, _APART = 51, 8, 5
_LOUDNESS = 0.6  # Stevens's power, by which weak partials count too
_TINY = 1e-9


def levels(spectrum: FloatArray) -> FloatArray:
    """Return each frame's level, in decibels relative to full scale."""
    decibels: FloatArray = 10 * np.log10((spectrum**2).sum(axis=1) + _TINY**2)
    return decibels


def attacks(phasors: Phasors) -> FloatArray:
    """Return each frame's onset strength: 0 between attacks, and 1 or more at a sure one.

    Three signs add up. A plucked or struck note is a burst: new partials, and with them more
    power, which a change of vowel lacks. A sung one swells out of a dip. A note that is bowed or
    tongued again with no gap may show only a jump in its phase.
    """
    spectrum: FloatArray = np.abs(phasors) + _TINY
    burst = np.sqrt(_unusual(_flux(spectrum)) * greatest(_rise(levels(spectrum)), (-2, 0, 2)))
    swell = _rise(20 / _LOUDNESS * np.log10(spectrum**_LOUDNESS @ ear_weights(WINDOW)))
    strength = (
        burst / _SURE_BURST
        + swell / _SURE_SWELL
        + _phase_deviation(phasors, spectrum) / _SURE_DEVIATION
    )
    peaks: FloatArray = strength * (strength >= greatest(strength, range(-_APART, _APART + 1)))
    return peaks


def _flux(spectrum: FloatArray) -> FloatArray:
    """Return the mean gain of the bins. One that gains only what its neighbour had is vibrato."""
    floor = _FLOOR * greatest(spectrum.max(axis=1), range(-10, 11))[:, None]
    before = greatest(greatest(spectrum, (-3, -2, -1)).T, (-1, 0, 1)).T
    gains = 20 * np.log10((shifted(spectrum, 2) + floor) / (before + floor))
    flux: FloatArray = np.maximum(gains, 0) @ ear_weights(WINDOW)
    return flux


def _rise(decibels: FloatArray) -> FloatArray:
    return _unusual(greatest(decibels, range(_RISE_FRAMES + 1)) - decibels)


def _phase_deviation(phasors: Phasors, spectrum: FloatArray) -> FloatArray:
    """Return how far the strong partials' phases stray from a steady rate, against the usual."""
    turned = phasors / spectrum
    strayed = np.abs(np.angle(shifted(turned, 2) * shifted(turned, -2) * turned.conj() ** 2))
    mean = np.average(strayed, axis=1, weights=spectrum**2)
    deviation: FloatArray = np.maximum(0, mean / (_usual(mean) + _STEADY_PHASE) - 1)
    return deviation


def _unusual(values: FloatArray) -> FloatArray:
    excess: FloatArray = np.maximum(0, values - _usual(values))
    return excess


def _usual(values: FloatArray) -> FloatArray:
    """Return the local median, which noise and tremolo raise."""
    around = sliding_window_view(np.pad(values, _USUAL_FRAMES // 2, "reflect"), _USUAL_FRAMES)
    medians: FloatArray = np.median(around, axis=1)
    return medians
