"""Keeps what the port process last sent and received, for the client if the conductor dies.

The conductor's last moments are known only here, so the port process writes them to its standard
error, which the client reads.
"""

import pickle
from base64 import b64decode, b64encode
from collections import deque
from io import BytesIO
from itertools import count
from typing import NamedTuple

from perform.live.port import protocol
from perform.live.port.midi_bytes import is_claimed

MARK = b"\x1eperform-history "
_MOST_QUEUED = 1_000
_MOST_PLAYED = 160  # eight seconds' worth or more, which outlasts a hang
_MOST_HEARD = 10_000  # back to the start of the longest phrase


class LastReports(NamedTuple):
    """The port's last reports with their numbers, from 0, and the notes that they name.

    Each note's voice is the first on its port and channel, so it is one that the take knows.
    """

    reports: tuple[tuple[int, protocol.Played | protocol.InputMessage | protocol.BeatMap], ...]
    notes: tuple[protocol.QueuedNote, ...]
    thru: str | None
    time: float

    def as_line(self) -> bytes:
        """Return it as one marked line of text, for standard error."""
        return b"\n" + MARK + b64encode(pickle.dumps(tuple(self))) + b"\n"

    @staticmethod
    def of_line(line: bytes) -> "LastReports | None":
        """Read what `as_line` wrote. None if it is damaged: other processes write there too."""
        try:
            data = b64decode(line.removeprefix(MARK), validate=True)
            return LastReports(*_ProtocolUnpickler(BytesIO(data)).load())
        except Exception:  # a damaged pickle can raise almost anything
            return None


class _ProtocolUnpickler(pickle.Unpickler):
    """An unpickler of only the port's messages, since standard error may quote any file."""

    def find_class(self, module: str, name: str) -> type:
        kind: type = vars(protocol)[name]
        if module != protocol.__name__ or not issubclass(kind, tuple):
            raise pickle.UnpicklingError(f"{module}.{name} is not a message")
        return kind


class History:
    """A bounded log of the port's recent traffic. Give it every order and every report."""

    def __init__(self) -> None:
        self.is_wired = False
        self._wiring = protocol.Wiring({})
        self._numbers = count()
        self._queued: dict[int, protocol.QueuedNote] = {}
        self._played: deque[tuple[int, protocol.Played, list[protocol.QueuedNote]]] = deque(
            maxlen=_MOST_PLAYED
        )
        self._heard: deque[tuple[int, protocol.InputMessage | protocol.BeatMap]] = deque(
            maxlen=_MOST_HEARD
        )

    def ordered(self, order: protocol.Order) -> None:
        """Note an order: the notes that it queues, or the wiring that it sets."""
        if isinstance(order, protocol.Queue):
            if len(self._queued) > 2 * _MOST_QUEUED:  # muted and cancelled notes are never reported
                self._queued = dict(list(self._queued.items())[-_MOST_QUEUED:])
            self._queued.update((note.id, note) for note in order.notes)
        elif isinstance(order, protocol.Wiring):
            self._wiring = order

    def reported(self, report: protocol.PortReport) -> None:
        """Number a report, and keep it if a take would need it."""
        number, queued = next(self._numbers), self._queued
        match report:
            case protocol.Played(struck):
                notes = [queued.pop(key) for key in struck if key in queued]
                self._played.append((number, report, notes))
            case protocol.InputMessage() if is_claimed(report.message, self._wiring.claimed):
                pass  # a control, and none of the player's music
            case protocol.InputMessage() | protocol.BeatMap():
                self._heard.append((number, report))
            case protocol.Wired():
                self.is_wired = True

    def last(self, now: float) -> LastReports:
        """Return all that is kept, for the client."""
        routes = self._wiring.routes
        first = {route[:2]: voice for voice, route in reversed(routes.items())}
        voices = {voice: first[route[:2]] for voice, route in routes.items()}
        notes = (
            note._replace(voice=voices.get(note.voice, note.voice))
            for *_, struck in self._played
            for note in struck
        )
        reports = [*((number, played) for number, played, _ in self._played), *self._heard]
        return LastReports(tuple(sorted(reports)), tuple(notes), self._wiring.thru, now)
