"""Chooses the MIDI system, and lists its ports."""

import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from perform.live.port.backends.base import Backend, PortError, PortNames, scan_until_stable
from perform.live.port.backends.rtmidi import ALSA, CORE_MIDI, JACK, WINDOWS, RtMidiBackend
from perform.sound.quiet import quiet_stderr

if TYPE_CHECKING:
    from concurrent.futures import Executor

CHOICE = "PERFORM_MIDI_SYSTEM"
NO_SYSTEM = "there is no MIDI system here" + (
    ": no ALSA sequencer, and no JACK server is running" if sys.platform == "linux" else ""
)


def list_ports() -> PortNames:
    """Return the MIDI ports there are now. With no MIDI system, `system` is None."""
    return _listing_thread(os.getpid()).submit(_list_ports).result()


@cache
def _listing_thread(_process: int) -> "Executor":
    """Return the one thread that lists ports. A fork has none, and so makes its own.

    CoreMIDI tells of new ports only to the thread that first used it.
    """
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1)


def _list_ports() -> PortNames:
    candidates = _candidates()
    with quiet_stderr():
        try:
            backend = _open_first(candidates)
        except PortError:
            return PortNames(None, (), ())
        try:
            return scan_until_stable(backend)
        finally:
            backend.close()


def open_backend() -> Backend:
    """Open the platform's own MIDI system, or else a JACK server that is already running."""
    return _open_first(_candidates())


def _candidates() -> list[Callable[[], Backend]]:
    systems: dict[str, Callable[[], Backend]] = {
        "native": _open_native,
        "jack": _open_jack,
        "jack-rtmidi": lambda: RtMidiBackend(JACK),
    }
    choice = os.environ.get(CHOICE)
    if not choice:
        return [_open_native, _open_jack]
    if choice not in systems:
        raise PortError(f'{CHOICE} is "{choice}", and must be one of: {", ".join(systems)}')
    return [systems[choice]]


def _open_first(candidates: list[Callable[[], Backend]]) -> Backend:
    reasons = []
    for candidate in candidates:
        try:
            return candidate()
        except PortError as error:
            reasons.append(str(error))
    raise PortError(" and ".join(reasons))


def _open_native() -> Backend:
    system = {"darwin": CORE_MIDI, "win32": WINDOWS}.get(sys.platform, ALSA)
    if system == ALSA and not Path("/dev/snd/seq").exists():
        raise PortError("there is no ALSA sequencer")
    return RtMidiBackend(system)


def _open_jack() -> Backend:
    try:
        from perform.live.port.backends.jack import JackBackend
    except (ImportError, OSError):  # the extra is not installed, or libjack is not
        return RtMidiBackend(JACK)
    return JackBackend()
