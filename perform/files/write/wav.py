"""Writes timed MIDI messages as a WAV file: 16-bit stereo at 48 kHz."""

import wave
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import numpy as np

from perform.errors import PerformError
from perform.files.write.formats import WAV_LIMITS
from perform.midi.sequencer import in_seconds
from perform.music.notes import Heading, Passage
from perform.sound.audio import RATE, Instrument
from perform.sound.fluid import Fluid
from perform.sound.offline import render
from perform.sound.synth import Synth


def write_sound(
    file: BinaryIO, heading: Heading, passages: Iterable[Passage], soundfont: Path | None
) -> None:
    """Write the sound of the passages as a WAV file."""
    write_wav(file, *in_seconds(heading, passages), soundfont)


def write_wav(
    file: BinaryIO,
    messages: Iterable[tuple[float, bytes]],
    seconds: float,
    soundfont: Path | None = None,
) -> None:
    """Play `messages`, which are ``(seconds, bytes)`` in time order, into a seekable `file`.

    The sound lasts for `seconds` and then until the last notes have rung out. It comes from the
    built-in synth, or from FluidSynth if there is a `soundfont`.
    """
    if not seconds >= 0:
        raise PerformError(f"a WAV file cannot last {seconds} seconds")
    if seconds > WAV_LIMITS.seconds:
        raise PerformError(
            f"a WAV file holds at most {WAV_LIMITS.seconds / 3600:.1f} hours, and this piece lasts "
            f"{seconds / 3600:,.2f}: render fewer bars, or a .mid file"
        )
    instrument: Instrument = Synth() if soundfont is None else Fluid(soundfont)
    with closing(instrument), wave.open(file, "wb") as wav:
        wav.setparams((2, 2, RATE, 0, "NONE", ""))
        for block in render(instrument, messages, seconds):
            wav.writeframesraw(np.rint(block * 32767).astype(np.int16).tobytes())
