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

Render = Callable[[int, float], Samples]


class Device:
    """An audio output that is playing. It calls `render(frames, now)` on a thread of its own."""

    def __init__(self, back_end: miniaudio.Backend, render: Render) -> None:
        self._device = miniaudio.PlaybackDevice(
            miniaudio.SampleFormat.FLOAT32,
            nchannels=2,
            sample_rate=RATE,
            buffersize_msec=_PERIOD_MILLISECONDS,
            callback_periods=_PERIODS,
            backends=[back_end],
            app_name="perform-synth",
        )
        stream = _stream(render)
        next(stream)
        self._device.start(stream)

    def close(self) -> None:
        """Stop playing and let the output go."""
        self._device.close()


def open_device(render: Render) -> Device | None:
    """Start the default output of the first back end that has one."""
    enabled = miniaudio.get_enabled_backends()
    for name in _BACK_ENDS:
        if miniaudio.Backend[name] in enabled:
            try:
                return Device(miniaudio.Backend[name], render)
            except miniaudio.MiniaudioError:
                pass
            gc.collect()  # a device that failed refers to itself, and may hold a connection
    return None


def _stream(render: Render) -> Generator[bytes, int, None]:
    frames = yield b""
    while True:
        frames = yield render(frames, time.perf_counter()).tobytes()
