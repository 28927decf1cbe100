"""The level and pitch of sounding layers. Each is a formula in time, so no error accumulates."""

import numpy as np
from numpy.typing import NDArray

from perform.sound.audio import RATE, TICK, Floats, Mask, Samples
from perform.sound.timbre import NEVER, Layer, Timbre

# Times are in frames, and rates are per frame.
LAYER_ROW = np.dtype(
    [
        (name, np.float64)
        for name in (
            *("onset", "level", "pan", "attack", "decay_rate", "sustain", "tremolo"),
            *("tremolo_rate", "released", "release_rate", "faded", "fade_rate", "silenced"),
            *("speed", "sweep", "settle_rate", "vibrato", "vibrato_rate"),
        )
    ]
)
LayerRows = NDArray[np.void]

_INAUDIBLE = 1.5e-4
_SILENCING = 0.007 * RATE
_VIBRATO_DELAY = 0.45 * RATE
_WHEEL_SEMITONES = 0.5
_RADIANS = 2 * np.pi / RATE


def layer_row(
    now: int, timbre: Timbre, layer: Layer, level: float, hertz: float, ring: float
) -> tuple[float, ...]:
    """Return the `LAYER_ROW` for a layer of a note that starts `now`."""
    # Players in a section do not shake in step, so each pitch has its own rate of vibrato.
    vibrato_hertz = 5.0 + hertz * 0.618 % 0.8
    return (
        *(now + round(layer.delay * RATE), level * layer.level, layer.pan, layer.attack * RATE),
        *(1 / (layer.decay * ring * RATE), layer.sustain),
        *(layer.tremolo, layer.tremolo_hertz * _RADIANS),
        *(NEVER, 1 / (timbre.release * RATE), NEVER, 0, NEVER),
        *(hertz * layer.ratio / RATE, layer.sweep, 1 / (layer.settle * RATE)),
        *(timbre.vibrato, vibrato_hertz * _RADIANS),
    )


def decays(layers: LayerRows, times: Floats) -> Floats:
    """Return the level by ``[layer, time]`` after decay, release and fade, without the attack."""
    layers = layers[:, None]
    # The curve runs back to the tick before the onset, so it is right on the onset itself.
    ages = np.maximum(times - layers["onset"], -TICK)
    sustain = layers["sustain"]
    held = sustain + (1 - sustain) * np.exp(np.maximum(-ages * layers["decay_rate"], -50))
    fallen = np.minimum(layers["released"] - times, 0) * layers["release_rate"]
    fallen += np.minimum(layers["faded"] - times, 0) * layers["fade_rate"]
    fallen += np.minimum(layers["silenced"] - times, 0) / _SILENCING
    # The fall steepens as it goes: faint tails cost as much as notes, and the reverb covers them.
    level: Floats = layers["level"] * held * np.exp(np.maximum(fallen - fallen**2 / 5, -50))
    return level


def levels(layers: LayerRows, times: Floats) -> tuple[Floats, Mask]:
    """Return the level by ``[layer, time]``, and which layers will never be heard after that."""
    # Taking the threshold off lands each layer on zero, so that dropping it makes no step.
    level = np.maximum(decays(layers, times) - _INAUDIBLE, 0)
    over = level[:, -1] == 0
    layers = layers[:, None]
    ages = times - layers["onset"]
    # The first two ticks of an attack are shaped sample by sample elsewhere.
    risen = np.clip((ages + 2 * TICK) / layers["attack"], 0, 1)
    level *= np.where(layers["attack"] > 2 * TICK, risen * (2 - risen), 1)
    if layers["tremolo"].any():
        level *= 1 + layers["tremolo"] * _sine(ages * layers["tremolo_rate"])
    return level, over


def speeds(layers: LayerRows, times: Floats, bends: Floats, wheels: Floats) -> Floats:
    """Return cycles a frame by ``[layer, time]``, after bend, vibrato and sweep."""
    layers = layers[:, None]
    ages = np.maximum(times - layers["onset"], 0)
    depth = layers["vibrato"] * np.minimum(ages / _VIBRATO_DELAY, 1) + wheels * _WHEEL_SEMITONES
    semitones = bends + depth * _sine(ages * layers["vibrato_rate"])
    if layers["sweep"].any():
        semitones += layers["sweep"] * np.exp(-np.minimum(ages * layers["settle_rate"], 50))
    speed: Floats = layers["speed"] * np.exp2(semitones / 12)
    return speed


def _sine(radians: Floats) -> Samples:
    # NumPy's single-precision sine is many times faster, and ample for a slow wobble.
    return np.sin(radians.astype(np.float32))
