"""Writes timed MIDI messages as a WAV file: 16-bit stereo at 48 kHz."""

import wave
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import numpy as np

from perform.errors import PerformError
from perform.sound.audio import RATE, Instrument
from perform.sound.fluid import Fluid
from perform.sound.offline import LONGEST_TAIL_SECONDS, render
from perform.sound.synth import Synth

_FRAME_BYTES = 4
_HEADER_BYTES = 44
# A WAV file counts its bytes in 32 bits.
LONGEST_SECONDS = (2**32 - _HEADER_BYTES) // (_FRAME_BYTES * RATE) - LONGEST_TAIL_SECONDS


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
    if seconds > LONGEST_SECONDS:
        raise PerformError(
            f"a WAV file holds at most {LONGEST_SECONDS / 3600:.1f} hours, and this piece lasts "
            f"{seconds / 3600:,.2f}: render fewer bars, or a .mid file"
        )
    instrument: Instrument = Synth() if soundfont is None else Fluid(soundfont)
    with closing(instrument), wave.open(file, "wb") as wav:
        wav.setparams((2, 2, RATE, 0, "NONE", ""))
        for block in render(instrument, messages, seconds):
            wav.writeframesraw(np.rint(block * 32767).astype(np.int16).tobytes())
