"""Reads a recording of a melody as a work, a few seconds at a time."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from perform.errors import PerformError
from perform.models.transcription.hearing import Hearing
from perform.models.transcription.transcriber import RATE, Samples, transcribe
from perform.music.work import Work

_BLOCK_SECONDS = 4


def read_audio(path: Path, hearing: Hearing, advance: Callable[[float], object]) -> Work:
    """`advance` is told the share that is done."""
    try:
        import soundfile
        import soxr  # noqa: F401
    except (ImportError, OSError):
        raise PerformError("reading audio needs an extra: pip install '.[audio]'") from None
    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            return transcribe(_blocks(sound, advance), hearing, path.stem)
    except soundfile.LibsndfileError as error:
        raise PerformError(f"cannot read it as audio: {error.error_string}") from None


def _blocks(sound: Any, advance: Callable[[float], object]) -> Iterator[Samples]:
    import soxr

    resampler = soxr.ResampleStream(sound.samplerate, RATE, 1)
    while len(block := sound.read(_BLOCK_SECONDS * sound.samplerate, "float32", always_2d=True)):
        yield resampler.resample_chunk(block.mean(axis=1))
        advance(sound.tell() / sound.frames)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
