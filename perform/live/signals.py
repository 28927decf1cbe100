"""Handles the signals that ask a client or the conductor to exit."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_EXIT_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


@contextmanager
def ending_on_signals(end: Callable[[], object]) -> Iterator[None]:
    """Call `end` on Ctrl-C and similar signals, within the block. Only the main thread can."""
    handlers: dict[int, Any] = {
        getattr(signal, name): lambda *_: end() for name in _EXIT_SIGNALS if hasattr(signal, name)
    }
    if sys.platform != "win32":
        handlers[signal.SIGTTIN] = signal.SIG_IGN  # or reading from the background freezes us
        if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
            del handlers[signal.SIGHUP]  # under nohup, the music is meant to outlive the terminal
    if threading.current_thread() is not threading.main_thread():
        handlers.clear()
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
