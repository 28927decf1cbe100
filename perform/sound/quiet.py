"""Keeps what C libraries print off the user's terminal."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_STDERR = 2


@contextmanager
def quiet_stderr() -> Iterator[None]:
    """Discard all that this process writes to standard error meanwhile, from C or from Python.

    It acts on the whole process, so two threads must not be inside it at once.
    """
    # Opened first, so that there is a descriptor to keep even if standard error was closed.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    kept = os.dup(_STDERR)
    os.dup2(nowhere, _STDERR)
    try:
        yield
    finally:
        os.dup2(kept, _STDERR)
        os.close(kept)
        os.close(nowhere)
