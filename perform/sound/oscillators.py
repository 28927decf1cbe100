"""Reads many wavetables at once: the synth's inner loop."""

import numpy as np

from perform.sound.audio import TICK, Floats, IndexArray, Samples
from perform.sound.sources import CYCLE, CYCLE_BITS, TURN

_FRACTION_BITS = 32 - CYCLE_BITS
_FRAMES = np.arange(TICK, dtype=np.uint32)
_BATCH = 1 << 16  # samples worked on at a time: few enough to stay in the processor's cache


class Oscillators:
    """A bank of oscillators, each with a wavetable and a phase of its own."""

    def __init__(self, count: int) -> None:
        self._cycles = np.zeros((2, count, CYCLE), np.float32)
        self._phases = np.zeros(count, np.uint32)

    def load(self, slot: int, cycle: Samples) -> None:
        """Give the oscillator in `slot` its wave."""
        self._cycles[:, slot] = cycle

    def run(self, slots: IndexArray, speeds: Floats, onsets: IndexArray, out: Samples) -> None:
        """Fill ``out[oscillator, tick, frame]``, given cycles a frame by ``[oscillator, tick]``.

        An oscillator whose onset is a frame of this block begins its cycle on that frame.
        """
        ticks = speeds.shape[1]
        steps = (np.minimum(speeds, 0.5) * TURN).astype(np.uint32)
        strides = steps * np.uint32(TICK)
        starts = np.cumsum(strides, axis=1, dtype=np.uint32) - strides
        carried = self._phases[slots]
        fresh = np.flatnonzero((onsets >= 0) & (onsets < ticks * TICK))
        if len(fresh):
            tick, frame = np.divmod(onsets[fresh], TICK)
            carried[fresh] = -(starts[fresh, tick] + steps[fresh, tick] * frame.astype(np.uint32))
        starts += carried[:, None]
        self._phases[slots] = starts[:, -1] + strides[:, -1]

        intercepts, slopes = self._cycles.reshape(2, -1)
        middles = (slots * CYCLE + CYCLE // 2).astype(np.int32)
        rows = max(1, _BATCH // (ticks * TICK))
        for first in range(0, len(slots), rows):
            batch = slice(first, first + rows)
            unsigned = steps[batch, :, None] * _FRAMES
            unsigned += starts[batch, :, None]
            phases, samples = unsigned.view(np.int32), out[batch]
            samples[...] = phases
            phases >>= _FRACTION_BITS
            phases += middles[batch, None, None]
            points = phases.astype(np.intp)
            samples *= slopes.take(points)
            samples += intercepts.take(points)
