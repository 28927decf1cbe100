"""Loaded into every process of a player by `onsets.py`, so that all are measured alike.

It stamps each note-on as it is handed to RtMidi, into a shared file that outlives any exit,
and can keep the player's first process busy.
"""

import mmap
import os
import threading
from time import perf_counter


def stamp_sends(path: str) -> None:
    import rtmidi

    stamps = memoryview(mmap.mmap(os.open(path, os.O_RDWR), 0)).cast("d")
    free = iter(range(len(stamps)))
    send_message = rtmidi.MidiOut.send_message

    class StampingOut(rtmidi.MidiOut):
        def send_message(self, message: bytes) -> None:
            if message[0] & 0xF0 == 0x90 and message[2]:
                stamps[next(free)] = perf_counter()
            send_message(self, message)

    rtmidi.MidiOut = StampingOut


def keep_busy() -> None:
    while True:
        sorted(str(n) for n in range(1000))


if stamp_file := os.environ.get("ONSETS_STAMPS"):
    stamp_sends(stamp_file)
if os.environ.pop("ONSETS_BUSY", None):
    threading.Timer(1.5, threading.Thread(target=keep_busy, daemon=True).start).start()
