"""A port process whose MIDI system never answers again once it has been given a note."""

import os
import sys
import threading

from perform.live.port import process
from perform.live.port.backends import jack as jack_ports

has_sent = threading.Event()
scan, send = jack_ports.JackBackend.scan, jack_ports._JackOutput.send


def hanging_scan(backend):
    if has_sent.is_set():
        threading.Event().wait()
    return scan(backend)


def noted_send(output, messages):
    has_sent.set()
    send(output, messages)


jack_ports.JackBackend.scan, jack_ports._JackOutput.send = hanging_scan, noted_send
process._HUNG_SECONDS = 1.5
process.serve(sys.stderr.buffer)
os._exit(0)
