"""Reads a recording of a melody as a work, a few seconds at a time."""

import os
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from perform.errors import PerformError
from perform.files.score_cache import Parsed
from perform.models.transcription.hearing import Hearing
from perform.models.transcription.spectra import RATE, Singles
from perform.models.transcription.transcriber import transcribe
from perform.sound.quiet import quiet_stderr

_BLOCK_SAMPLES = 2**18
_LOWEST_RATE, _HIGHEST_RATE = 1_000, 1_000_000
_LOUDEST_SAMPLE = 2.0**31  # some programs write floats on the scale of integers
_OPPOSED = -0.3  # the correlation of channels that would cancel
# What libsndfile logs of a file that is cut short. A piped WAV claims the largest size there is.
_PART_MISSING = re.compile(
    r"(data|SSND) : (?!4294967295)\d+ \(should be|lacks an end-of-stream|reports a hole"
)


def read_audio(path: Path, hearing: Hearing, advance: Callable[[float], object]) -> Parsed:
    """`advance` is told the share that is done."""
    soundfile = _from_extra("soundfile")
    try:
        with quiet_stderr():  # the MP3 decoder writes its complaints there
            sound = soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path)
        with sound:
            if not _LOWEST_RATE <= sound.samplerate <= _HIGHEST_RATE:
                raise PerformError(f"it is damaged: it claims {sound.samplerate} samples a second")
            # Otherwise soundfile seeks after each block, which puts a gap into an MP3.
            sound.seekable = lambda: False
            work = transcribe(_resampled(sound, advance), hearing, path.stem)
            if _PART_MISSING.search(sound.extra_info):
                return Parsed([work], ["part of the recording is missing; the rest was heard"])
            return Parsed([work], [])
    except soundfile.LibsndfileError:
        raise PerformError("it is damaged, or is not WAV, FLAC, MP3, Ogg or AIFF audio") from None


def _from_extra(module: str) -> Any:
    try:
        return import_module(module)
    except (ImportError, OSError):
        raise PerformError(
            "audio needs its extra: in Perform's folder, pip install '.[audio]'"
        ) from None


def _resampled(sound: Any, advance: Callable[[float], object]) -> Iterator[Singles]:
    resampler = _from_extra("soxr").ResampleStream(sound.samplerate, RATE, 1)
    done = 0
    for block in _mixed(_blocks(sound)):
        yield resampler.resample_chunk(block)
        done += len(block)
        advance(done / max(done, sound.frames))
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _blocks(sound: Any) -> Iterator[Singles]:
    while True:
        with quiet_stderr():
            block = sound.read(_BLOCK_SAMPLES // sound.channels, "float32", always_2d=True)
        if not len(block):
            return
        if not np.abs(block).max() <= _LOUDEST_SAMPLE:
            raise PerformError("it is damaged: some of its samples are not numbers, or are huge")
        yield block


def _mixed(blocks: Iterator[Singles]) -> Iterator[Singles]:
    """The mean of the channels, with any that has been opposed to the loudest turned over."""
    products: Any = 0.0
    for block in blocks:
        centred = block - block.mean(axis=0, dtype=np.float64)
        products = products + centred.T @ centred
        powers = products.diagonal()
        loudest = powers.argmax()
        signs = np.where(products[loudest] < _OPPOSED * np.sqrt(powers * powers[loudest]), -1, 1)
        # The first channel keeps its sign, so that a change of the loudest makes no click.
        yield block @ (signs * signs[0] / len(signs)).astype(np.float32)
