"""The level and pitch of sounding layers. Each is a formula in time, so no error accumulates."""

import numpy as np
from numpy.typing import NDArray

from perform.sound.audio import RATE, TICK, Floats
from perform.sound.timbre import NEVER, Layer, Timbre

# Times are in frames, and rates are per frame.
STRAND = np.dtype(
    [
        (name, np.float64)
        for name in (
            *("onset", "level", "pan", "attack", "decay_rate", "sustain", "tremolo", "flutter"),
            *("released", "release_rate", "faded", "fade_rate", "silenced"),
            *("speed", "sweep", "settle_rate", "vibrato", "waver"),
        )
    ]
)
Rows = NDArray[np.void]

_INAUDIBLE = 1.5e-4
_SILENCING = 0.007 * RATE
_VIBRATO_DELAY = 0.45 * RATE
_WHEEL_SEMITONES = 0.5
_RADIANS = 2 * np.pi / RATE


def begin(
    now: int, timbre: Timbre, layer: Layer, level: float, hertz: float, ring: float
) -> tuple[float, ...]:
    """Return the `STRAND` row for a layer of a note that starts `now`."""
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


def decays(strands: Rows, times: Floats) -> Floats:
    """Return the level by ``[layer, time]`` after decay, release and fade, without the attack."""
    strands = strands[:, None]
    # The curve runs back to the tick before the onset, so it is right on the onset itself.
    ages = np.maximum(times - strands["onset"], -TICK)
    sustain = strands["sustain"]
    held = sustain + (1 - sustain) * np.exp(np.maximum(-ages * strands["decay_rate"], -50))
    fallen = np.minimum(strands["released"] - times, 0) * strands["release_rate"]
    fallen += np.minimum(strands["faded"] - times, 0) * strands["fade_rate"]
    fallen += np.minimum(strands["silenced"] - times, 0) / _SILENCING
    # The fall steepens as it goes: faint tails cost as much as notes, and the room covers them.
    level: Floats = strands["level"] * held * np.exp(np.maximum(fallen - fallen**2 / 5, -50))
    return level


def levels(strands: Rows, times: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Return the level by ``[layer, time]``, and which layers will never be heard after that."""
    # Taking the threshold off lands each strand on zero, so that dropping it makes no step.
    level = np.maximum(decays(strands, times) - _INAUDIBLE, 0)
    over = level[:, -1] == 0
    strands = strands[:, None]
    ages = times - strands["onset"]
    # The first two ticks of an attack are shaped sample by sample elsewhere.
    risen = np.clip((ages + 2 * TICK) / strands["attack"], 0, 1)
    level *= np.where(strands["attack"] > 2 * TICK, risen * (2 - risen), 1)
    if strands["tremolo"].any():
        level *= 1 + strands["tremolo"] * _sine(ages * strands["flutter"])
    return level, over


def speeds(strands: Rows, times: Floats, bends: Floats, wheels: Floats) -> Floats:
    """Return cycles a frame by ``[strand, time]``, after bend, vibrato and sweep."""
    strands = strands[:, None]
    ages = np.maximum(times - strands["onset"], 0)
    depth = strands["vibrato"] * np.minimum(ages / _VIBRATO_DELAY, 1) + wheels * _WHEEL_SEMITONES
    semitones = bends + depth * _sine(ages * strands["waver"])
    if strands["sweep"].any():
        semitones += strands["sweep"] * np.exp(-np.minimum(ages * strands["settle_rate"], 50))
    speed: Floats = strands["speed"] * np.exp2(semitones / 12)
    return speed


def _sine(radians: Floats) -> NDArray[np.float32]:
    # NumPy's single-precision sine is many times faster, and ample for a slow wobble.
    return np.sin(radians.astype(np.float32))
