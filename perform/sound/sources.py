"""The sound sources of a timbre: one cycle of a wave, or a loop of coloured noise."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from perform.sound.audio import RATE, Floats, Samples

TURN = 2.0**32  # a phase has 32 bits, so it wraps at the end of a cycle for nothing
CYCLE_BITS = 10
CYCLE = 1 << CYCLE_BITS
LOOP = 1 << 16
MIDDLE_C = 261.6256

# A table has at least six points to a cycle of its top harmonic, so straight lines join them well.
_HARMONICS = np.arange(1, CYCLE // 6 + 1, dtype=np.float64)
# Scattered phases keep peaks low. All waves share them, so that layers add and do not cancel.
_PHASES = -1j * np.exp(2j * np.pi * 0.618034 * (_HARMONICS - 1) ** 2)
_POINTS = np.arange(-CYCLE // 2, CYCLE // 2 + 1)
_TREBLE_HERTZ = 6000


@dataclass(frozen=True)
class Wave:
    """A harmonic spectrum."""

    harmonics: tuple[float, ...] = ()  # each one's strength; if none are given, `slope` decides
    slope: float = 1.0  # harmonic n has strength 1 / n**slope
    even: float = 1.0  # scales the even harmonics, which a stopped pipe lacks
    pluck: float = 0.0  # where along a string it is struck: harmonics with a node there are lost
    lowest: int = 1  # the first harmonic, for a layer that only adds brilliance
    cutoff: float = 20_000  # hertz, above which the spectrum falls 12 dB an octave faster
    formants: tuple[tuple[float, float], ...] = ()  # resonances of the body: (hertz, gain)

    def strengths(self, hertz: float) -> Floats:
        """Return the strength of each harmonic of a note at `hertz`."""
        if self.harmonics:
            strengths = np.zeros_like(_HARMONICS)
            strengths[: len(self.harmonics)] = self.harmonics
        else:
            strengths = _HARMONICS**-self.slope
        strengths[1::2] *= self.even
        strengths[: self.lowest - 1] = 0
        if self.pluck:
            strengths *= 0.1 + np.abs(np.sin(np.pi * self.pluck * _HARMONICS))
        partials = hertz * _HARMONICS
        strengths /= np.sqrt(1 + (partials / self.cutoff) ** 4)
        for centre, gain in self.formants:
            strengths *= 1 + gain / (1 + (np.log2(partials / centre) / 0.25) ** 2)
        return strengths


@dataclass(frozen=True)
class Noise:
    """Noise in a band of hertz. With `modes`, it gathers in that many ringing lines, like metal."""

    low: float
    high: float
    modes: int = 0


SINE = Wave((1,))


def cycle(wave: Wave, hertz: float, ceiling: float) -> Samples:
    """Return one cycle of `wave`, with nothing above `ceiling` hertz, as lines between points.

    The rows are intercepts and slopes, from half a `TURN` before zero to half a turn after. The
    wave is ``intercept + phase * slope``, which saves working out a fraction for every sample.
    """
    strengths = wave.strengths(hertz)
    # Every pitch gets the same power, except that brilliance thins out in the treble.
    measure = wave.strengths(MIDDLE_C) if wave.lowest > 1 and hertz > MIDDLE_C else strengths
    partials = hertz * _HARMONICS
    strengths = strengths / np.sqrt(measure @ measure * (1 + (partials / _TREBLE_HERTZ) ** 2) / 2)
    spectrum = np.zeros(CYCLE // 2 + 1, np.complex128)
    spectrum[1 : len(partials) + 1] = strengths * (partials <= ceiling) * _PHASES
    points = np.fft.irfft(spectrum)[_POINTS] * (CYCLE / 2)
    rises = points[1:] - points[:-1]
    return np.array((points[:-1] - rises * _POINTS[:-1], rises * (CYCLE / TURN)), np.float32)


@cache
def noise_loop(noise: Noise) -> Samples:
    """Return `LOOP` frames of `noise` at unit power, whose end joins its start."""
    random = np.random.default_rng([int(noise.low), int(noise.high), noise.modes])
    hertz = np.arange(1, LOOP // 2 + 2, dtype=np.float32) * (RATE / LOOP)
    below, above = np.square(noise.low / hertz), np.square(hertz / noise.high)
    band = 1 / np.sqrt((1 + below * below) * (1 + above * above))
    if noise.modes:
        lines = random.integers(len(hertz), size=noise.modes)
        band[lines] *= 2 * np.sqrt(len(hertz) / noise.modes) * random.random(noise.modes) + 1
    phases = random.random(len(hertz), np.float32) * (2 * np.pi)
    samples = np.fft.irfft(band * np.cos(phases) + 1j * band * np.sin(phases))
    return np.asarray(samples / samples.std(), np.float32)
