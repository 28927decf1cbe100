"""Answers a device's requests for sound, with each message on its own frame."""

import threading

import numpy as np

from perform.live.speaker_schedule import DeviceClock, Schedule
from perform.sound.audio import RATE, TICK, Instrument, Samples

# Sound is heard about this long after the device asks for it, so it is made this much early.
# With one period, it must fit in `speaker.LEAD_SECONDS` and leave some over for the pipe.
OUTPUT_SECONDS = 0.014
_FADE_SECONDS = 0.08
_DRAIN_SECONDS = 0.05  # of silence after the fade, to push it out of the device's buffers


class Feed:
    """The sound for one opening of a device."""

    def __init__(self, instrument: Instrument, schedule: Schedule) -> None:
        self._instrument = instrument
        self._schedule = schedule
        self._clock = DeviceClock()
        self._spare = np.zeros((0, 2), np.float32)
        self._fade_from: int | None = None
        self.frames_given = 0
        self.faded = threading.Event()
        self.resting = threading.Event()  # clear while the device is waiting for its sound
        self.resting.set()

    def give(self, frames: int, now: float) -> Samples:
        """Return the next `frames`, which the device has asked for at the time `now`."""
        self.resting.clear()
        first = self.frames_given
        self._clock.observe(now, first)
        # An instrument plays whole ticks, whatever the device asks for.
        if (lacking := frames - len(self._spare)) > 0:
            more = self._play(first + len(self._spare), lacking + -lacking % TICK)
            self._spare = np.concatenate((self._spare, more))
        sound, self._spare = self._spare[:frames], self._spare[frames:]
        self.frames_given += frames
        if self._fade_from is not None:
            seconds = (first - self._fade_from + np.arange(frames)) / RATE
            sound *= np.cos(np.clip(seconds / _FADE_SECONDS, 0, 1) * np.pi / 2)[:, None] ** 2
            if seconds[0] > _FADE_SECONDS + _DRAIN_SECONDS:
                self.faded.set()
        self.resting.set()
        return sound

    def fade_out(self) -> None:
        """Start to fade. `faded` is set once the device can be closed without a click."""
        self._fade_from = self.frames_given

    def _play(self, first: int, frames: int) -> Samples:
        heard = self._clock.time_of(first) + OUTPUT_SECONDS
        due = self._schedule.take(heard + (frames - 0.5) / RATE)
        cues = [(min(round(max(at - heard, 0) * RATE), frames - 1), message) for at, message in due]
        return self._instrument.play(frames, cues)
