"""Sums layers into a stereo pair, through each channel's volume, pan and brightness."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from perform.sound.audio import ALONG_TICK, RATE, TICK, Floats, IndexArray, Mask, Samples
from perform.sound.channels import BRIGHTNESS, GAIN, PAN

_SIDES = np.array([-1, 1], np.float32)[:, None, None]
_MEMORY = 1024  # frames in which the darkest filter rings out
_STEP_TICKS = 8  # a moving setting is followed in cross-fades of at most this length
_DARKEST, _OPEN = 220.0, 16_000.0
_RESONANCE = 1.1
_LIFT_HERTZ, _LIFT = 1200.0, 2.0


class Mixer:
    """A stereo mixer, with a filter for each channel whose brightness is away from the middle."""

    def __init__(self) -> None:
        self._filters: dict[int, BrightnessFilter] = {}

    def mix(
        self, curves: Floats, channels: IndexArray, pans: Floats, levels: Floats, samples: Samples
    ) -> Samples:
        """Return ``[side, frame]``, from `ControllerCurves.curves` and `SoundingLayers.render`."""
        pan = curves[PAN, channels]
        # A timbre's own width narrows as its channel nears one side.
        pan += pans[:, None] * (1 - np.abs(pan))
        gains = np.sin((1 + _SIDES * pan.astype(np.float32)) * (np.pi / 4))
        gains *= levels * curves[GAIN, channels]

        tones = curves[BRIGHTNESS]
        is_filtered = tones.any(axis=1)
        self._filters = {
            channel: self._filters.get(channel) or BrightnessFilter()
            for channel in np.flatnonzero(is_filtered).tolist()
        }
        sound = _sum(gains, samples, ~is_filtered[channels])
        for channel, brightness in self._filters.items():
            sound += brightness.filter(_sum(gains, samples, channels == channel), tones[channel])
        return sound


def _sum(gains: Samples, samples: Samples, chosen: Mask) -> Samples:
    """Mix the `chosen` of ``[layer, tick, frame]`` by gains of ``[side, layer, edge]``.

    Gains run straight from one tick's edge to the next. The sums at the starting gains and at the
    slopes are one matrix product a tick, which costs far less than an envelope for every sample.
    """
    if not chosen.all():
        gains, samples = gains[:, chosen], samples[chosen]
    edges = gains.transpose(2, 0, 1)
    weights = np.concatenate((edges[:-1], edges[1:] - edges[:-1]), axis=1)
    sums = np.ascontiguousarray(weights) @ samples.transpose(1, 0, 2)
    sound = sums[:, :2] + sums[:, 2:] * ALONG_TICK
    return np.asarray(sound.transpose(1, 0, 2).reshape(2, -1), np.float32)


class BrightnessFilter:
    """A channel's tone control: a low-pass filter below the middle, a treble lift above it.

    NumPy has no recursive filter, so this works on the spectrum.
    """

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
