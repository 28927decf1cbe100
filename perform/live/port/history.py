"""What the port process has lately sent and heard, for the client if the conductor dies.

The conductor's last moments are known only here, so the port process writes them to its standard
error, which the client reads.
"""

from collections import deque
from itertools import count
from typing import NamedTuple

from perform.live.pipes import Codec
from perform.live.port import wire
from perform.live.port.player import is_claimed

MARK = b"\x1eperform-history "
_MOST_QUEUES, _MOST_PLAYED, _MOST_HEARD = 2048, 512, 10_000


class LastReports(NamedTuple):
    """Reports with their numbers, from 0, and the notes that they name.

    Each note's voice is the first on its port and channel, so it is one that the take knows.
    """

    reports: tuple[tuple[int, wire.Played | wire.Heard | wire.BeatMap], ...]
    notes: tuple[wire.Note, ...]
    thru: str | None
    time: float

    def as_line(self) -> bytes:
        return b"\n" + MARK + _CODEC.encode(self)

    @staticmethod
    def of_line(line: bytes) -> "LastReports":
        last: LastReports = _CODEC.decode(line.removeprefix(MARK))
        return last


_CODEC = Codec((*wire.MESSAGES, LastReports))


class History:
    """Give it every order and every report. It only keeps them, since notes are waiting."""

    def __init__(self) -> None:
        self.is_wired = False
        self._wiring = wire.Wiring({})
        self._numbers = count()
        self._queues: deque[wire.Queue] = deque(maxlen=_MOST_QUEUES)
        self._played: deque[tuple[int, wire.Played]] = deque(maxlen=_MOST_PLAYED)
        self._heard: deque[tuple[int, wire.Heard | wire.BeatMap]] = deque(maxlen=_MOST_HEARD)

    def ordered(self, order: wire.Order) -> None:
        if isinstance(order, wire.Queue):
            self._queues.append(order)
        elif isinstance(order, wire.Wiring):
            self._wiring = order

    def reported(self, report: wire.Report) -> None:
        number = next(self._numbers)
        if isinstance(report, wire.Played):
            self._played.append((number, report))
        elif isinstance(report, wire.Heard | wire.BeatMap):
            self._heard.append((number, report))
        elif isinstance(report, wire.Wired):
            self.is_wired = True

    def last(self, now: float) -> LastReports:
        wiring, struck = self._wiring, {key for _, each in self._played for key in each.struck}
        first = {route[:2]: voice for voice, route in reversed(wiring.routes.items())}
        voices = {voice: first[route[:2]] for voice, route in wiring.routes.items()}
        notes = (
            note._replace(voice=voices.get(note.voice, note.voice))
            for queue in self._queues
            for note in queue.notes
            if note.id in struck
        )
        heard = (
            (number, each)
            for number, each in self._heard
            if not (isinstance(each, wire.Heard) and is_claimed(each.message, wiring))
        )
        reports = sorted([*self._played, *heard], key=lambda numbered: numbered[0])
        return LastReports(tuple(reports), tuple(notes), wiring.thru, now)
