"""How loud each frame is, and how surely a note is struck in it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from perform.models.transcription.spectra import WINDOWS, Singles, ear_weights, greatest, shifted

_FLOOR = 10 ** (-50 / 20)  # what is this far below the strongest partial counts as silence
_SURE_FLUX, _SURE_RISE = 2.0, 14.0  # decibels
_USUAL_FRAMES = 51
_RESTLESS = 1.0
_APART = 5  # frames between two attacks
_RISE_FRAMES = 8


def levels(spectrum: Singles) -> Singles:
    """In decibels below full scale."""
    decibels: Singles = 10 * np.log10((spectrum**2).sum(axis=1) + 1e-20)
    return decibels


def attacks(spectrum: Singles, level: Singles) -> Singles:
    """0 between attacks, and 1 or more at one that is sure. It takes the shortest window.

    A plucked or struck note brings new partials, and a sung or blown one swells out of a dip.
    """
    rise = greatest(level, range(_RISE_FRAMES + 1)) - level
    strength = _unusual(_flux(spectrum)) / _SURE_FLUX + _unusual(rise) / _SURE_RISE
    return strength * (strength >= greatest(strength, range(-_APART, _APART + 1)))


def _flux(spectrum: Singles) -> Singles:
    """The mean gain of the bins. One that gains only what its neighbour had is vibrato."""
    floor = _FLOOR * greatest(spectrum.max(axis=1), range(-10, 11))[:, None] + 1e-12
    before = greatest(greatest(spectrum, (-3, -2, -1)).T, (-1, 0, 1)).T
    gains = 20 * np.log10((shifted(spectrum, 2) + floor) / (before + floor))
    flux: Singles = np.maximum(gains, 0) @ ear_weights(WINDOWS[0])
    return flux


def _unusual(values: Singles) -> Singles:
    """The excess over the local median, which noise and tremolo raise."""
    around = sliding_window_view(np.pad(values, _USUAL_FRAMES // 2, "reflect"), _USUAL_FRAMES)
    excess: Singles = np.maximum(0, values - _RESTLESS * np.median(around, axis=1))
    return excess
