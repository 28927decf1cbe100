"""The inner loop: many wavetables read at once."""

import numpy as np
from numpy.typing import NDArray

from perform.sound.audio import TICK, Floats, Samples
from perform.sound.sources import CYCLE, CYCLE_BITS, Cycle

# A phase is an unsigned 32-bit number, so it wraps at the end of a cycle for nothing.
_TURN = 2.0**32
_FRACTION_BITS = 32 - CYCLE_BITS
_FRAMES = np.arange(TICK, dtype=np.uint32)
_BATCH = 1 << 15  # samples worked on at a time: few enough to stay in the processor's cache


class Oscillators:
    """A bank of oscillators, each with a wavetable and a phase of its own."""

    def __init__(self, count: int) -> None:
        self._cycles = np.zeros((count, CYCLE), np.complex64)
        self._phases = np.zeros(count, np.uint32)

    def load(self, slot: int, cycle: Cycle) -> None:
        """Give the oscillator in `slot` its wave."""
        self._cycles[slot] = cycle
        self._cycles[slot].imag *= 2.0**-_FRACTION_BITS  # slopes by phase, not by point

    def run(
        self, slots: NDArray[np.intp], speeds: Floats, onsets: NDArray[np.intp], out: Samples
    ) -> None:
        """Fill ``out[oscillator, tick, frame]``, given cycles a frame by ``[oscillator, tick]``.

        An oscillator whose onset is a frame of this block begins its cycle on that frame.
        """
        ticks = speeds.shape[1]
        steps = (np.minimum(speeds, 0.5) * _TURN).astype(np.uint32)
        strides = steps * np.uint32(TICK)
        starts = np.cumsum(strides, axis=1, dtype=np.uint32) - strides
        carried = self._phases[slots]
        fresh = np.flatnonzero((onsets >= 0) & (onsets < ticks * TICK))
        if len(fresh):
            tick, frame = np.divmod(onsets[fresh], TICK)
            carried[fresh] = -(starts[fresh, tick] + steps[fresh, tick] * frame.astype(np.uint32))
        starts += carried[:, None]
        self._phases[slots] = starts[:, -1] + strides[:, -1]

        lines, tables = self._cycles.reshape(-1), (slots * CYCLE).astype(np.uint32)
        rows = max(1, _BATCH // (ticks * TICK))
        for first in range(0, len(slots), rows):
            batch = slice(first, first + rows)
            phases = steps[batch, :, None] * _FRAMES
            phases += starts[batch, :, None]
            samples = out[batch]
            samples[...] = phases
            phases >>= _FRACTION_BITS
            phases += tables[batch, None, None]
            line = lines.take(phases, mode="wrap")
            samples *= line.imag
            samples += line.real
