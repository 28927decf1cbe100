"""The sample rate, the array types and the `Instrument` protocol that all sound code shares."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

RATE = 48_000
# Envelopes and controllers are worked out once a tick, and joined by straight lines.
TICK = 128
# The limiter looks one tick ahead, so everything is heard this many frames after its message.
LATENCY = TICK
ALONG_TICK = np.arange(TICK, dtype=np.float32) / TICK

Samples = NDArray[np.float32]
Floats = NDArray[np.float64]
IndexArray = NDArray[np.intp]
Mask = NDArray[np.bool_]
Cue = tuple[int, bytes]  # a MIDI message, and the frame of the block at which it acts


class Instrument(Protocol):
    """A synthesizer that turns MIDI messages into sound, a block at a time."""

    def play(self, frames: int, cues: Sequence[Cue] = ()) -> Samples:
        """Return the next `frames`, a whole number of ticks, as ``[frame, side]`` within ±1."""

    def prepare(self, message: bytes) -> None:
        """Do ahead of time, on any one thread, what would make `message` slow to play."""

    def close(self) -> None:
        """Give back whatever the instrument holds."""
