"""Finds a port by its name or a part of it, and names our own ports.

A "cable" is the port that we must make as our end of a connection to somebody else's.
"""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from perform.errors import did_you_mean
from perform.live.port.backends.base import AmbiguousPortError, PortError

CLIENT = "perform"
VIRTUAL_OUTPUT = "perform"
VIRTUAL_INPUT = "perform in"
WINDOWS_MIDI = "Windows MIDI"
LOOPMIDI_ADVICE = (
    "If a port of loopMIDI's is missing, restart the Windows MIDI Service, and then Perform."
)

_ALSA_ADDRESS = re.compile(r" \d+:\d+$")
_OUR_CABLES = re.compile(r"(^|:)perform-cable-[\d-]+( \d+:\d+)?$")
_cables = count(1)


def cable_name() -> str:
    """Name our own end of a new connection to somebody else's port, as no other is named."""
    return f"perform-cable-{os.getpid()}-{next(_cables)}"


def without_cables(names: Iterable[str]) -> tuple[str, ...]:
    """Leave out our own ends of connections, which are of no use to anyone."""
    return tuple(name for name in names if not _OUR_CABLES.search(name))


def find_port(wanted: str, names: Sequence[str], direction: str, system: str | None = None) -> str:
    """Return the one of `names` that `wanted` means. `direction` is "input" or "output"."""
    part = _plain(wanted)
    whole_words = re.compile(rf"(?<!\w){re.escape(part)}(?!\w)")
    # Korg's "minilogue SOUND" is "minilogue _ SOUND" on Linux, and has a number on Windows.
    padded = r" (?:(?:_|\d+) )?".join(map(re.escape, re.split(r" (?=\D)", part)))
    strictest_first: list[Callable[[str], object]] = [
        lambda name: name == wanted,
        lambda name: _plain(name) == part,
        lambda name: part in _plain(name).split(":", 1),  # the whole client or port name
        lambda name: whole_words.search(_plain(name)),
        # "Port 1" must not become "Port 10" when it is unplugged.
        lambda name: re.search(re.escape(part) + r"(?!(?<=\d)\d)", _plain(name)),
        lambda name: re.search(rf"(?<!\w){padded}(?!\w)", _plain(name)),
        lambda name: name.endswith(f" {wanted}"),  # an ALSA address, such as 20:0
    ]
    for matches in strictest_first:
        found = [name for name in names if matches(name)]
        if len(found) == 1:
            return found[0]
        if found:
            raise AmbiguousPortError(
                f'"{wanted}" could be any of these MIDI {direction}s: {_list(found)}'
            )
    missing = f'no MIDI {direction} is called "{wanted}"'
    advice = f". {LOOPMIDI_ADVICE}" if system == WINDOWS_MIDI else ""
    if not names:
        raise PortError(f"{missing}; there are none{advice}")
    pieces = [piece for name in names for piece in _ALSA_ADDRESS.sub("", name).split(":", 1)]
    hint = did_you_mean(wanted, pieces) or "."
    raise PortError(f"{missing}{hint} The {direction}s are: {_list(names)}{advice}")


def _plain(name: str) -> str:
    """Drop case, and the address that ALSA changes each time a device is plugged in."""
    return _ALSA_ADDRESS.sub("", name).casefold()


def _list(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
