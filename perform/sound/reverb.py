"""The reverberation of a small, soft room, by partitioned convolution with decaying noise."""

from functools import cache

import numpy as np

from perform.sound.audio import RATE, Samples

# The echo is worked out a stretch at a time, and that wait is the room's pre-delay.
_STRETCH = 1024
_STRETCHES = 32
_BANDS = ((150, 1500, 0.85, 1.0), (1500, 4500, 0.6, 0.7), (4500, 10_000, 0.3, 0.4))


class Reverb:
    """A reverb for one stream. `wet` is its level beside the direct sound."""

    def __init__(self, wet: float) -> None:
        stretches = (wet * _impulse()).reshape(2, _STRETCHES, _STRETCH)
        self._echoes = np.fft.rfft(stretches, 2 * _STRETCH).astype(np.complex64)
        # Spectra of what was heard, newest first, kept twice over so that a slice never wraps.
        self._heard = np.zeros((2 * _STRETCHES, _STRETCH + 1), np.complex64)
        self._newest = 0
        self._dry = np.zeros(2 * _STRETCH, np.float32)
        self._wet = np.zeros((2, _STRETCH), np.float32)
        self._filled = 0
        self._silent_stretches = _STRETCHES

    def surround(self, sound: Samples) -> None:
        """Add the reverberation to ``[side, frame]``, in place."""
        while sound.shape[1]:
            part, sound = sound[:, : _STRETCH - self._filled], sound[:, _STRETCH - self._filled :]
            span = slice(self._filled, self._filled + part.shape[1])
            self._dry[_STRETCH:][span] = part[0] + part[1]
            part += self._wet[:, span]
            self._filled = span.stop % _STRETCH
            if not self._filled:
                self._answer()

    def _answer(self) -> None:
        self._silent_stretches = 0 if self._dry.any() else self._silent_stretches + 1
        if self._silent_stretches > _STRETCHES:
            return
        newest = self._newest = (self._newest - 1) % _STRETCHES
        self._heard[newest::_STRETCHES] = np.fft.rfft(self._dry)
        spectrum = (self._echoes * self._heard[newest : newest + _STRETCHES]).sum(axis=1)
        self._wet[:] = np.fft.irfft(spectrum)[:, _STRETCH:]
        self._dry[:_STRETCH] = self._dry[_STRETCH:]


@cache
def _impulse() -> Samples:
    """Return each side's impulse response, scaled to give the middle band a gain near 0.5."""
    frames = _STRETCH * _STRETCHES
    noise = np.fft.rfft(np.random.default_rng(0).standard_normal((2, frames)))
    hertz, seconds = np.fft.rfftfreq(frames, 1 / RATE), np.arange(frames) / RATE
    impulse = np.zeros((2, frames))
    for low, high, seconds_to_60_db, level in _BANDS:
        fall = 10 ** (-3 * seconds / seconds_to_60_db)
        band = np.fft.irfft(noise * ((low <= hertz) & (hertz < high)))
        impulse += band * fall * (level / 2 / np.sqrt(np.sum(fall**2)))
    impulse *= np.minimum(seconds / 0.005, 1) * np.minimum(seconds[::-1] / 0.1, 1)
    return impulse.astype(np.float32)
