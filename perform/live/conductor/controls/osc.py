"""OSC: commands in, and notes out. Nothing here runs unless the user turns it on."""

import socket
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from math import isfinite

from pythonosc.osc_message_builder import build_msg
from pythonosc.osc_packet import OscPacket

from perform.errors import PerformError
from perform.live.commands_text import TOGGLES
from perform.live.messages import Command, Do, Key, Set, Sweep
from perform.music.general_midi import NOTE_ON
from perform.piece.actions import ACTIONS, NUMBERS

_MOST_WAITING = 4096


def read_message(address: str, arguments: list[object]) -> Command | None:
    """Return the command in an OSC message, or None for the release of a button.

    The path's parts after ``/perform`` and the arguments are read alike, as one list.
    """
    root, *words = address.strip("/").split("/")
    if any(isinstance(each, float) and not isfinite(each) for each in arguments):
        raise PerformError(f"OSC {address}: that is no number")
    # A float crosses in 32 bits, so 0.3 arrives as 0.30000001.
    values = [float(f"{each:.7g}") if isinstance(each, float) else each for each in arguments]
    match [root, *words, *values]:
        case ["perform", "set", str(name), int() | float() | str() as value]:
            return Set(name, +value if isinstance(value, bool) else value)
        case ["perform", "fader", str(name), int() | float() as position]:
            return Sweep(name, min(1, max(0, position)))
        case ["perform", "key", int() | float() as pitch, int() | float() as velocity]:
            if pitch not in range(128) or velocity not in range(128):  # Pure Data sends 60.0
                raise PerformError(f"OSC {address} takes two whole numbers from 0 to 127")
            return Key(bytes((NOTE_ON, int(pitch), int(velocity))))
        case ["perform", str(action), int() | float() as value] if _may_be_knob(action):
            return Do(action, f"{value:g}")
        case ["perform", str(action), *rest] if action in ACTIONS and not ACTIONS[action].is_local:
            return _action(action, rest)
        case ["perform", str(name), int() | float() as value] if name not in ACTIONS:
            return Set(name, +value)
    raise PerformError(f"OSC {address} {' '.join(map(str, arguments))[:80]}: no such control")


def _may_be_knob(name: str) -> bool:
    return name in ACTIONS and ACTIONS[name].yields_to_knob


def _action(action: str, rest: list[object]) -> Do | None:
    """Read an action. A last number that it has no use for is a button's: 1 down, and 0 up."""
    takes, button = ACTIONS[action].takes, None
    is_press = rest in ([0], [1]) and isinstance(rest[0], float)  # as a control surface sends it
    is_argument = len(rest) == 1 and (
        takes in NUMBERS or (takes.strip("[]") in NUMBERS and not is_press)
    )
    if rest and isinstance(rest[-1], int | float) and not is_argument:
        button = bool(rest.pop())
    separator = " " if takes == "[KEY]" else ":"
    target = separator.join(str(round(each) if isinstance(each, float) else each) for each in rest)
    if action in TOGGLES:
        return Do(action, target, button)
    return None if button is False else Do(action, target)


class OscIn:
    """A UDP socket that a thread listens on. Messages pile up in `waiting`."""

    def __init__(self, address: tuple[str, int], wake: Callable[[], object]) -> None:
        self.address = address
        self.waiting: deque[tuple[str, list[object]]] = deque(maxlen=_MOST_WAITING)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.bind(address)
        except OSError as error:
            self._socket.close()
            raise PerformError(
                f"cannot listen for OSC at {address[0]}:{address[1]}: {error.strerror}"
            ) from None
        self._socket.settimeout(0.25)
        self._is_open = True
        threading.Thread(target=self._listen, args=(wake,), daemon=True).start()

    def _listen(self, wake: Callable[[], object]) -> None:
        with self._socket:
            while self._is_open:
                # Whatever a stray packet makes the parser raise, the next must still be heard.
                with suppress(Exception):
                    for timed in OscPacket(self._socket.recv(65535)).messages:
                        self.waiting.append((timed.message.address, timed.message.params))
                    wake()

    def close(self) -> None:
        """Have the thread close the socket, within a quarter of a second."""
        self._is_open = False


class OscOut:
    """A UDP socket that sends notes as OSC, and never waits."""

    def __init__(self, address: tuple[str, int]) -> None:
        self.address = address
        try:
            self._resolved = (socket.gethostbyname(address[0]), address[1])
        except (OSError, UnicodeError):
            raise PerformError(f"cannot send OSC to {address[0]}: no such host") from None
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)

    def note(self, voice: str, pitch: int, velocity: int, seconds: float, beat: float) -> None:
        """Send one note as ``/perform/note``."""
        message = build_msg("/perform/note", [voice, pitch, velocity, seconds, beat])
        with suppress(OSError):  # nobody may be listening
            self._socket.sendto(message.dgram, self._resolved)

    def close(self) -> None:
        """Close the socket."""
        self._socket.close()
