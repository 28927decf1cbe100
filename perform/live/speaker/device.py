"""Opens the computer's audio output through miniaudio."""

import gc
import time
from collections.abc import Callable, Generator

import miniaudio

from perform.sound.audio import RATE, Samples

_PERIOD_MILLISECONDS = 8
_PERIODS = 3
PERIOD_FRAMES = RATE * _PERIOD_MILLISECONDS // 1000
# Tried one at a time, since miniaudio stops at the first that loads, even if it has no device.
# Sound servers go before ALSA, whose card they hold. The null back end is no device.
_BACK_ENDS = ("WASAPI", "DSOUND", "COREAUDIO", "PULSEAUDIO", "JACK", "ALSA", "SNDIO", "OSS")

Give = Callable[[int, float], Samples]


class Device:
    """An output that is playing. It calls `give(frames, now)` from a thread of its own."""

    def __init__(self, back_end: miniaudio.Backend, give: Give) -> None:
        self._device = miniaudio.PlaybackDevice(
            miniaudio.SampleFormat.FLOAT32,
            nchannels=2,
            sample_rate=RATE,
            buffersize_msec=_PERIOD_MILLISECONDS,
            callback_periods=_PERIODS,
            backends=[back_end],
            app_name="perform-synth",
        )
        stream = _stream(give)
        next(stream)
        self._device.start(stream)

    def close(self) -> None:
        """Stop playing and let the output go."""
        self._device.close()


def open_device(give: Give) -> Device | None:
    """Start the default output of the first back end that has one."""
    enabled = miniaudio.get_enabled_backends()
    for name in _BACK_ENDS:
        if miniaudio.Backend[name] in enabled:
            try:
                return Device(miniaudio.Backend[name], give)
            except miniaudio.MiniaudioError:
                pass
            gc.collect()  # a device that failed refers to itself, and may hold a connection
    return None


def _stream(give: Give) -> Generator[bytes, int, None]:
    frames = yield b""
    while True:
        frames = yield give(frames, time.perf_counter()).tobytes()
