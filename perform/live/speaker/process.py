"""The entry point of the built-in synth's process, and the format of the records that it reads.

Run as ``python -m perform.live.speaker [--soundfont FILE] [--heartbeat]``. It reads `RECORD`s
from standard input until that ends. It prints `READY` once it can take notes; an empty line is a
heartbeat, and any other is a notice for the user. Importing this module is cheap: what makes the
sound is imported only when it is run.
"""

import os
import signal
import struct
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress

from perform.live.ipc.streams import take_input
from perform.live.priority import ask_for_fine_timers

# How long before it is due a record should be written, to be placed on its exact sample.
LEAD_SECONDS = 0.03
# When it is due, by `time.perf_counter`; the length of the MIDI message; its bytes, padded.
RECORD = struct.Struct("<dBBBB")
READY = "ready"
_EXIT_SECONDS = 3


def read_records(descriptor: int) -> Iterator[tuple[float, bytes]]:
    """Yield each record's due time and message as it comes, until the end of the input."""
    unread = b""
    while data := os.read(descriptor, 1 << 16):
        unread += data
        whole = len(unread) - len(unread) % RECORD.size
        for due, length, *message in RECORD.iter_unpack(unread[:whole]):
            yield due, bytes(message[:length])
        unread = unread[whole:]


def _input() -> Iterator[tuple[float, bytes]]:
    with take_input(sys.stdin.fileno()) as pipe:
        yield from read_records(pipe.fileno())
    # Closing a device whose driver has hung can block for ever, and must not leave an orphan.
    deadline = threading.Timer(_EXIT_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()


def say(line: str) -> None:
    """Print one line, unbuffered, and carry on if nobody is listening any more."""
    with suppress(OSError):
        os.write(sys.stdout.fileno(), " ".join(line.split()).encode(errors="replace") + b"\n")


def main() -> None:
    """Play what comes on standard input."""
    # Ctrl-C is the parent's to handle: it ends this process by closing the pipe.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    ask_for_fine_timers()
    # The synth's matrices are tiny, so a pool of threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import argparse
    from pathlib import Path

    from perform.live.speaker.session import SpeakerSession
    from perform.sound.quiet import quiet_stderr

    parser = argparse.ArgumentParser(description="Play timed MIDI records from standard input.")
    parser.add_argument("--soundfont", type=Path, metavar="FILE")
    parser.add_argument("--heartbeat", action="store_true", help="print empty lines while it runs")
    options = parser.parse_args()
    with quiet_stderr():
        session = SpeakerSession(options.soundfont, say)
        say(READY)
        session.run(_input(), lambda: say("") if options.heartbeat else None)
