"""Places each MIDI message on its exact sample, and renders the sound that the device asks for."""

import math
import threading
from bisect import bisect_right
from collections import deque
from operator import itemgetter

import numpy as np

from perform.music import general_midi as midi
from perform.sound.audio import RATE, TICK, Instrument, Samples
from perform.sound.messages import decode

# Sound is heard about this long after the device asks for it, so it is made this much early.
# With one period, it must fit in `process.LEAD_SECONDS` and leave some over for the pipe.
OUTPUT_SECONDS = 0.014
_FADE_SECONDS = 0.08
_DRAIN_SECONDS = 0.05  # of silence after the fade, to push it out of the device's buffers
_WINDOW_SECONDS = 0.5
_SMOOTHING_SECONDS = 2.0
_JUMP_SECONDS = 0.003
_STALL_SECONDS = 0.2  # later than any buffer explains: the computer slept
_due = itemgetter(0)


class DeviceClock:
    """An estimate of the time at which the device asks for each frame.

    A request can come late but never early, so the truth is the earliest of the recent ones. The
    map creeps towards that, to follow drift without jitter, and jumps only after a dropout.
    """

    def __init__(self) -> None:
        self._origin = math.inf  # the time of frame 0
        self._frame = 0
        # (frame, origin) of recent requests, each kept until an earlier origin outdoes it
        self._earliest: deque[tuple[int, float]] = deque()

    def observe(self, now: float, frame: int) -> None:
        """Note that the device asked for the sound from `frame` on at the time `now`."""
        origin, earliest = now - frame / RATE, self._earliest
        if origin - self._origin > _STALL_SECONDS:
            earliest.clear()
        while earliest and earliest[-1][1] >= origin:
            earliest.pop()
        earliest.append((frame, origin))
        while earliest[0][0] < frame - _WINDOW_SECONDS * RATE:
            earliest.popleft()
        error = earliest[0][1] - self._origin
        if abs(error) > _JUMP_SECONDS:
            self._origin = earliest[0][1]
        else:
            self._origin += error * min(1.0, (frame - self._frame) / RATE / _SMOOTHING_SECONDS)
        self._frame = frame

    def time_of(self, frame: int) -> float:
        """Return when the device asks for `frame`."""
        return self._origin + frame / RATE


class Schedule:
    """The messages that wait for their time. One thread may add while another takes."""

    def __init__(self) -> None:
        self._waiting: list[tuple[float, bytes]] = []
        self._lock = threading.Lock()

    def add(self, due: float, message: bytes) -> None:
        """Queue a message, and drop those that it both overtakes and undoes.

        A panic is due at once, while the notes written just before it are still to come. Played
        after it, they would never be released.
        """
        if not math.isfinite(due):
            due = 0.0
        with self._lock:
            place = bisect_right(self._waiting, due, key=_due)
            later = [entry for entry in self._waiting[place:] if not _undoes(message, entry[1])]
            self._waiting[place:] = [(due, message), *later]

    def take(self, until: float) -> list[tuple[float, bytes]]:
        """Remove and return what is due by `until`, in order."""
        with self._lock:
            count = bisect_right(self._waiting, until, key=_due)
            due = self._waiting[:count]
            del self._waiting[:count]
        return due


def _undoes(message: bytes, queued: bytes) -> bool:
    kind, channel, number, _ = decode(message)
    queued_kind, queued_channel, queued_number, _ = decode(queued)
    if channel != queued_channel:
        return False
    if queued_kind == midi.NOTE_ON:
        if kind == midi.CONTROLLER:
            return number == midi.ALL_SOUND_OFF or number >= midi.ALL_NOTES_OFF
        return kind == midi.NOTE_OFF and number == queued_number
    if kind == queued_kind == midi.CONTROLLER and queued_number == midi.PEDAL:
        return number in (midi.PEDAL, midi.RESET_CONTROLLERS)
    return False


class AudioFeed:
    """The source of sound for one opening of a device: an instrument that plays a schedule."""

    def __init__(self, instrument: Instrument, schedule: Schedule) -> None:
        self._instrument = instrument
        self._schedule = schedule
        self._clock = DeviceClock()
        self._spare = np.zeros((0, 2), np.float32)
        self._fade_from: int | None = None
        self.frames_rendered = 0
        self.faded = threading.Event()
        self.idle = threading.Event()  # clear while the device is waiting for its sound
        self.idle.set()

    def render(self, frames: int, now: float) -> Samples:
        """Return the next `frames`, which the device has asked for at the time `now`."""
        self.idle.clear()
        first = self.frames_rendered
        self._clock.observe(now, first)
        # An instrument plays whole ticks, whatever the device asks for.
        if (lacking := frames - len(self._spare)) > 0:
            more = self._play(first + len(self._spare), lacking + -lacking % TICK)
            self._spare = np.concatenate((self._spare, more))
        sound, self._spare = self._spare[:frames], self._spare[frames:]
        self.frames_rendered += frames
        if self._fade_from is not None:
            seconds = (first - self._fade_from + np.arange(frames)) / RATE
            sound *= np.cos(np.clip(seconds / _FADE_SECONDS, 0, 1) * np.pi / 2)[:, None] ** 2
            if seconds[0] > _FADE_SECONDS + _DRAIN_SECONDS:
                self.faded.set()
        self.idle.set()
        return sound

    def fade_out(self) -> None:
        """Start to fade. `faded` is set once the device can be closed without a click."""
        self._fade_from = self.frames_rendered

    def _play(self, first: int, frames: int) -> Samples:
        heard = self._clock.time_of(first) + OUTPUT_SECONDS
        due = self._schedule.take(heard + (frames - 0.5) / RATE)
        cues = [(min(round(max(at - heard, 0) * RATE), frames - 1), message) for at, message in due]
        return self._instrument.play(frames, cues)
