"""Cuts audio into chunks and frames, and computes their spectra."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.floating[Any]]
"""Kept in single precision, for speed; numpy's types cannot follow that through arithmetic."""
Phasors: TypeAlias = NDArray[np.complex64]
_Number = TypeVar("_Number", bound=np.generic)

RATE = 16_000
FRAMES_A_SECOND = 100
HOP = RATE // FRAMES_A_SECOND
STRIDES = {512: 1, 1024: 1, 2048: 2, 4096: 3}
"""The frames between two spectra, for each window. A long window changes slowly."""
WINDOWS = tuple(STRIDES)

_CORE, _MARGIN = 10 * FRAMES_A_SECOND, 6 * FRAMES_A_SECOND // 10
_EVEN_BELOW = 229  # hertz: the ear's bands are of one width below it, and widen above


class AudioChunk(NamedTuple):
    """Samples from frame `first` on. The frames outside `core` are there only as context."""

    samples: FloatArray
    first: int
    core: range


def chunks(blocks: Iterable[FloatArray]) -> Iterator[AudioChunk]:
    """Yield overlapping chunks whose cores tile the audio, the same whatever the blocks' sizes."""
    held, first, done = np.zeros(0, np.float32), 0, 0
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) >= (wanted := (done + _CORE + _MARGIN - first) * HOP):
            yield AudioChunk(held[:wanted], first, range(done, done + _CORE))
            done += _CORE
            held, first = held[(done - _MARGIN - first) * HOP :], done - _MARGIN
    if len(held):
        yield AudioChunk(held, first, range(done, first + len(held) // HOP + 1))


def spectrogram(samples: FloatArray, window: int) -> Phasors:
    """Return the short-time Fourier transform: a row a stride, centred on its first frame."""
    taper = np.hanning(window).astype(np.float32)
    frames = sliding_window_view(np.pad(samples, window // 2), window)[:: HOP * STRIDES[window]]
    return np.fft.rfft(frames * (2 * taper / taper.sum())).astype(np.complex64, copy=False)


def frequencies(window: int) -> FloatArray:
    """Return the frequency of each bin of a spectrum, in hertz."""
    return np.fft.rfftfreq(window, 1 / RATE).astype(np.float32)


@cache
def ear_weights(window: int) -> FloatArray:
    """Return each bin's share of the ear's critical bands. The shares sum to 1."""
    hertz = frequencies(window)
    weights: FloatArray = (hertz > 25) / (hertz + _EVEN_BELOW)
    weights /= weights.sum()
    return weights


def shifted(rows: NDArray[_Number], frames: int) -> NDArray[_Number]:
    """Return the rows of so many `frames` later, with the first and last repeated past the ends."""
    return rows.take(np.arange(len(rows)) + frames, axis=0, mode="clip")


def greatest(rows: FloatArray, offsets: Iterable[int]) -> FloatArray:
    """Return, for each frame, the greatest values among the frames at these `offsets` from it."""
    first, *others = offsets
    found = shifted(rows, first)
    for offset in others:
        np.maximum(found, shifted(rows, offset), out=found)
    return found
