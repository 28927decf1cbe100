"""The reverberation of a small, soft room, by partitioned convolution with decaying noise."""

from functools import cache

import numpy as np

from perform.sound.audio import RATE, Samples

# The echo is worked out a partition at a time, and that wait is the room's pre-delay.
_PARTITION = 1024
_PARTITIONS = 32
# Lowest and highest hertz, seconds to fall 60 dB, and level.
_BANDS = ((150, 1500, 0.85, 1.0), (1500, 4500, 0.6, 0.7), (4500, 10_000, 0.3, 0.4))


class Reverb:
    """A reverb for one stream. `wet` is its level beside the direct sound."""

    def __init__(self, wet: float) -> None:
        partitions = (wet * _impulse()).reshape(2, _PARTITIONS, _PARTITION)
        self._impulse_spectra = np.fft.rfft(partitions, 2 * _PARTITION).astype(np.complex64)
        # Spectra of what was heard, newest first, kept twice over so that a slice never wraps.
        self._input_spectra = np.zeros((2 * _PARTITIONS, _PARTITION + 1), np.complex64)
        self._newest = 0
        self._dry = np.zeros(2 * _PARTITION, np.float32)
        self._wet = np.zeros((2, _PARTITION), np.float32)
        self._filled = 0
        self._silent_partitions = _PARTITIONS

    def add_to(self, sound: Samples) -> None:
        """Add the reverberation to ``[side, frame]``, in place."""
        while sound.shape[1]:
            room = _PARTITION - self._filled
            part, sound = sound[:, :room], sound[:, room:]
            span = slice(self._filled, self._filled + part.shape[1])
            self._dry[_PARTITION:][span] = part[0] + part[1]
            part += self._wet[:, span]
            self._filled = span.stop % _PARTITION
            if not self._filled:
                self._convolve()

    def _convolve(self) -> None:
        self._silent_partitions = 0 if self._dry.any() else self._silent_partitions + 1
        if self._silent_partitions > _PARTITIONS:
            return
        newest = self._newest = (self._newest - 1) % _PARTITIONS
        self._input_spectra[newest::_PARTITIONS] = np.fft.rfft(self._dry)
        heard = self._input_spectra[newest : newest + _PARTITIONS]
        spectrum = (self._impulse_spectra * heard).sum(axis=1)
        self._wet[:] = np.fft.irfft(spectrum)[:, _PARTITION:]
        self._dry[:_PARTITION] = self._dry[_PARTITION:]


@cache
def _impulse() -> Samples:
    """Return each side's impulse response, scaled to give the middle band a gain near 0.5."""
    frames = _PARTITION * _PARTITIONS
    noise = np.fft.rfft(np.random.default_rng(0).standard_normal((2, frames)))
    hertz, seconds = np.fft.rfftfreq(frames, 1 / RATE), np.arange(frames) / RATE
    impulse = np.zeros((2, frames))
    for low, high, seconds_to_60_db, level in _BANDS:
        fall = 10 ** (-3 * seconds / seconds_to_60_db)
        band = np.fft.irfft(noise * ((low <= hertz) & (hertz < high)))
        impulse += band * fall * (level / 2 / np.sqrt(np.sum(fall**2)))
    impulse *= np.minimum(seconds / 0.005, 1) * np.minimum(seconds[::-1] / 0.1, 1)
    return impulse.astype(np.float32)
