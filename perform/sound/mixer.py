"""Sums layers into a stereo pair, through each channel's volume, pan and brightness."""

import numpy as np

from perform.sound.audio import ALONG_TICK, Floats, IndexArray, Mask, Samples
from perform.sound.brightness import BrightnessFilter
from perform.sound.channels import BRIGHTNESS, GAIN, PAN

_SIDES = np.array([-1, 1], np.float32)[:, None, None]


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
