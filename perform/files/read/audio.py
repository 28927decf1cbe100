"""Reads a recording of a melody as a work, a few seconds at a time."""

import os
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from perform.errors import PerformError
from perform.files.read.score_cache import Parsed
from perform.models.transcription.hearing import Hearing
from perform.models.transcription.spectra import RATE, FloatArray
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
_MP3_HEADER = re.compile(rb"\x00{9}(Xing|Info)\x00{3}")  # the frame that counts the others
_MP3_PADDING = 4 * 1152  # encoders differ by a few frames in what they count
_LONGEST_TAGS = 2**24  # bytes before that header, with a cover picture
_MP3_SOUND_SHARE = 0.95  # of a file's bytes, before any closing tags
_CUT_SHORT = "part of the recording is missing; the rest was heard"


def read_audio(path: Path, hearing: Hearing, advance: Callable[[float], object]) -> Parsed:
    """Transcribe an audio file as one melody. `advance` is told the share that is done."""
    soundfile = _from_extra("soundfile")
    try:
        with quiet_stderr():  # the MP3 decoder writes its complaints there
            sound = soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path)
        with sound:
            if not _LOWEST_RATE <= sound.samplerate <= _HIGHEST_RATE:
                raise PerformError(f"it is damaged: it claims {sound.samplerate} samples a second")
            # Otherwise soundfile seeks after each block, which puts a gap into an MP3.
            sound.seekable = lambda: False
            frames_read = 0

            def count(frames: int) -> None:
                nonlocal frames_read
                frames_read += frames
                advance(frames_read / max(frames_read, sound.frames))

            work = transcribe(_resampled(sound, count), hearing, path.stem)
            return Parsed([work], _faults(path, sound, frames_read))
    except soundfile.LibsndfileError:
        raise PerformError("it is damaged, or is not WAV, FLAC, MP3, Ogg or AIFF audio") from None


def _from_extra(module: str) -> Any:
    try:
        return import_module(module)
    except (ImportError, OSError):
        raise PerformError(
            "audio needs its extra, which Windows on Arm cannot have: "
            "in Perform's folder, pip install '.[audio]'"
        ) from None


def _faults(path: Path, sound: Any, frames_read: int) -> list[str]:
    """Warnings for a recording that was not heard to its end."""
    if sound.format != "MP3":
        return [_CUT_SHORT] if _PART_MISSING.search(sound.extra_info) else []
    with path.open("rb") as file:
        if _MP3_HEADER.search(file.read(_LONGEST_TAGS)):
            return [_CUT_SHORT] if frames_read < sound.frames - _MP3_PADDING else []
        if frames_read < sound.frames:
            return []
        # libsndfile guessed the length from the first frame, and stopped there.
        file.seek(0)
        with quiet_stderr(), _from_extra("soundfile").SoundFile(file) as again:
            again.seek(frames_read - 1)
            if file.tell() > _MP3_SOUND_SHARE * path.stat().st_size:
                return []
    seconds = frames_read / sound.samplerate
    return [f"this MP3 does not state its length, so only {seconds:.0f} s were heard: convert it"]


def _resampled(sound: Any, count: Callable[[int], object]) -> Iterator[FloatArray]:
    resampler = _from_extra("soxr").ResampleStream(sound.samplerate, RATE, 1)
    for block in _mixed(_blocks(sound)):
        yield resampler.resample_chunk(block)
        count(len(block))
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _blocks(sound: Any) -> Iterator[FloatArray]:
    while True:
        with quiet_stderr():
            block = sound.read(_BLOCK_SAMPLES // sound.channels, "float32", always_2d=True)
        if not len(block):
            return
        if not np.abs(block).max() <= _LOUDEST_SAMPLE:
            raise PerformError("it is damaged: some of its samples are not numbers, or are huge")
        yield block


def _mixed(blocks: Iterator[FloatArray]) -> Iterator[FloatArray]:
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
