"""Keeps the speaker playing: chooses its instrument, watches its device, and ends it softly."""

import gc
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from queue import SimpleQueue

from perform.errors import PerformError
from perform.live.speaker.device import Device, Render, open_device
from perform.live.speaker.schedule import AudioFeed, Schedule
from perform.music import general_midi as midi
from perform.sound.audio import TICK, Instrument
from perform.sound.fluid import Fluid
from perform.sound.messages import decode
from perform.sound.synth import Synth, warm_up

NO_DEVICE = "No audio device was found, so the built-in synth is silent until there is one."
LOST = "The audio device was lost; trying to get it back."
BACK = "The audio device is back."

Records = Iterable[tuple[float, bytes]]
_LONGEST_BLOCK_SECONDS = 0.01
_HEARTBEATS = 4  # for each look at the device
_SILENCE = [bytes((midi.CONTROLLER | channel, midi.ALL_SOUND_OFF, 0)) for channel in range(16)]


class SpeakerSession:
    """One run of the speaker. It can take notes as soon as it is made."""

    def __init__(
        self,
        soundfont: Path | None,
        say: Callable[[str], None],
        open_device: Callable[[Render], Device | None] = open_device,
        timeout: float = 1.0,
    ) -> None:
        """Open a device. One that asks for nothing during `timeout` seconds counts as lost."""
        self._say, self._open_device, self._timeout = say, open_device, timeout
        self._schedule = Schedule()
        self._coming: SimpleQueue[bytes | None] = SimpleQueue()
        self._ended = threading.Event()
        self._instrument = self._choose_instrument(soundfont)
        gc.freeze()  # so that no collection has to walk the imported modules during a note
        self._device = self._open()
        if self._device is None:
            say(NO_DEVICE)

    def run(self, records: Records, heartbeat: Callable[[], None] = lambda: None) -> None:
        """Play `records` until they end, and fade out. `heartbeat` stops if a driver hangs."""
        threading.Thread(target=self._read_records, args=(records,), daemon=True).start()
        threading.Thread(target=self._prepare, daemon=True).start()
        rendered = 0
        while self._wait_for_more(heartbeat):
            if self._device is None:
                self._reopen()
                rendered = 0
            elif self._feed.frames_rendered == rendered:
                self._say(LOST)
                self._device.close()
                self._device = None
            else:
                rendered = self._feed.frames_rendered
        if self._device is not None:
            self._feed.fade_out()
            self._feed.faded.wait(self._timeout)
            self._device.close()

    def _wait_for_more(self, heartbeat: Callable[[], None]) -> bool:
        """Wait for `timeout` seconds, and tell whether the records have yet to end."""
        for _ in range(_HEARTBEATS):
            heartbeat()
            if self._ended.wait(self._timeout / _HEARTBEATS):
                return False
        heartbeat()
        return True

    def _choose_instrument(self, soundfont: Path | None) -> Instrument:
        if soundfont is not None:
            try:
                return Fluid(soundfont)
            except PerformError as error:
                self._say(f"Playing the built-in synth instead: {error}")
        warm_up()
        return Synth()

    def _open(self) -> Device | None:
        self._feed = AudioFeed(self._instrument, self._schedule)
        return self._open_device(self._feed.render)

    def _read_records(self, records: Records) -> None:
        try:
            for due, message in records:
                self._schedule.add(due, message)
                self._coming.put(message)
        finally:
            self._coming.put(None)
            self._ended.set()

    def _prepare(self) -> None:
        for message in iter(self._coming.get, None):
            # Working beside the device's thread would take the interpreter from it.
            self._feed.idle.wait(_LONGEST_BLOCK_SECONDS)
            self._instrument.prepare(message)

    def _reopen(self) -> None:
        # The notes that were missed are gone, but programs and controllers must still be right.
        missed = [message for _, message in self._schedule.take(time.perf_counter())]
        kept = [message for message in missed if decode(message)[0] != midi.NOTE_ON]
        self._instrument.play(32 * TICK, [(0, message) for message in _SILENCE + kept])
        self._device = self._open()
        if self._device is not None:
            self._say(BACK)
