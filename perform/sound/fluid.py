"""Plays a SoundFont through the FluidSynth library, where that is installed."""

import ctypes
import ctypes.util
import os
from collections.abc import Sequence
from ctypes import c_char_p, c_double, c_int, c_void_p
from functools import cache
from pathlib import Path

import numpy as np

from perform.errors import PerformError
from perform.music import general_midi as midi
from perform.sound.audio import RATE, Cue, Samples
from perform.sound.limiter import Limiter
from perform.sound.messages import decode
from perform.sound.quiet import quiet_stderr

_GAIN = 0.8  # near the built-in synth's loudness; the limiter takes care of peaks
_FAILED = -1
_LOG_LEVELS = range(5)
# Tried by name first, since `find_library` is slow and misses Homebrew's and Chocolatey's folders.
_FILES = (
    "libfluidsynth.so.3",
    "/opt/homebrew/lib/libfluidsynth.dylib",
    "/usr/local/lib/libfluidsynth.dylib",
    r"C:\tools\fluidsynth\bin\libfluidsynth-3.dll",
)
_NAMES = ("fluidsynth", "libfluidsynth-3", "fluidsynth-3", "libfluidsynth-2", "libfluidsynth")
_SIGNATURES: dict[str, tuple[type | None, tuple[type, ...]]] = {
    "fluid_set_log_function": (c_void_p, (c_int, c_void_p, c_void_p)),
    "new_fluid_settings": (c_void_p, ()),
    "delete_fluid_settings": (None, (c_void_p,)),
    "fluid_settings_setnum": (c_int, (c_void_p, c_char_p, c_double)),
    "new_fluid_synth": (c_void_p, (c_void_p,)),
    "delete_fluid_synth": (None, (c_void_p,)),
    "fluid_synth_sfload": (c_int, (c_void_p, c_char_p, c_int)),
    "fluid_synth_noteon": (c_int, (c_void_p, c_int, c_int, c_int)),
    "fluid_synth_noteoff": (c_int, (c_void_p, c_int, c_int)),
    "fluid_synth_cc": (c_int, (c_void_p, c_int, c_int, c_int)),
    "fluid_synth_program_change": (c_int, (c_void_p, c_int, c_int)),
    "fluid_synth_channel_pressure": (c_int, (c_void_p, c_int, c_int)),
    "fluid_synth_pitch_bend": (c_int, (c_void_p, c_int, c_int)),
    "fluid_synth_write_float": (c_int, (c_void_p, c_int, *(c_void_p, c_int, c_int) * 2)),
}


class Fluid:
    """An `Instrument` that plays a SoundFont. FluidSynth starts notes on a grid of 64 frames."""

    def __init__(self, soundfont: Path) -> None:
        _check(soundfont)
        self._limiter = Limiter()
        with quiet_stderr():
            library = self._library = _load_library()
            self._settings = library.new_fluid_settings()
            library.fluid_settings_setnum(self._settings, b"synth.sample-rate", RATE)
            library.fluid_settings_setnum(self._settings, b"synth.gain", _GAIN)
            self._synth = library.new_fluid_synth(self._settings)
            loaded = library.fluid_synth_sfload(self._synth, os.fsencode(soundfont), True)
        if loaded == _FAILED:
            self.close()
            raise PerformError(f"FluidSynth cannot load {soundfont}: it is damaged or cut short")

    def play(self, frames: int, cues: Sequence[Cue] = ()) -> Samples:
        """Return the next `frames`, a whole number of ticks, as ``[frame, side]`` within ±1."""
        sound = np.zeros((2, frames), np.float32)
        left, right = sound[0].ctypes.data, sound[1].ctypes.data
        done = 0
        for frame, message in (*cues, (frames, b"")):
            if frame > done:
                self._library.fluid_synth_write_float(
                    self._synth, frame - done, left, done, 1, right, done, 1
                )
                done = frame
            self._send(*decode(message))
        return self._limiter.limit(sound)

    def prepare(self, message: bytes) -> None:
        """Do nothing: all the samples are loaded already."""

    def close(self) -> None:
        """Free the synth and its samples."""
        if self._synth is not None:
            self._library.delete_fluid_synth(self._synth)
            self._library.delete_fluid_settings(self._settings)
            self._synth = None

    def _send(self, kind: int, channel: int, first: int, second: int) -> None:
        library, synth = self._library, self._synth
        match kind:
            case midi.NOTE_ON:
                library.fluid_synth_noteon(synth, channel, first, second)
            case midi.NOTE_OFF:
                library.fluid_synth_noteoff(synth, channel, first)
            case midi.CONTROLLER:
                library.fluid_synth_cc(synth, channel, first, second)
            case midi.PROGRAM:
                library.fluid_synth_program_change(synth, channel, first)
            case midi.PRESSURE:
                library.fluid_synth_channel_pressure(synth, channel, first)
            case midi.BEND:
                library.fluid_synth_pitch_bend(synth, channel, second << 7 | first)


def _check(soundfont: Path) -> None:
    try:
        with soundfont.open("rb") as file:
            header = file.read(12)
    except OSError as error:
        raise PerformError(f"cannot read the soundfont {soundfont}: {error.strerror}") from None
    if header[:4] != b"RIFF" or header[8:] != b"sfbk":
        raise PerformError(f"{soundfont} is not a SoundFont (.sf2 or .sf3)")


@cache
def _load_library() -> ctypes.CDLL:
    for name in (*_FILES, *_NAMES):
        if not (file := name if name in _FILES else ctypes.util.find_library(name)):
            continue
        try:
            library = ctypes.CDLL(file)
        except OSError:
            continue
        for function, (result, arguments) in _SIGNATURES.items():
            getattr(library, function).restype = result
            getattr(library, function).argtypes = arguments
        for level in _LOG_LEVELS:
            library.fluid_set_log_function(level, None, None)
        return library
    raise PerformError(
        "a soundfont needs FluidSynth: install it with `apt install fluidsynth`, "
        "`brew install fluid-synth` or `choco install fluidsynth`, or leave the soundfont out"
    )
