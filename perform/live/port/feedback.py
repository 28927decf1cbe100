"""Knows our own output when a cable or a DAW brings it back to our input."""

from collections import deque

from perform.live.port.messages import NOTE_ON, SYSTEM

_AT_ONCE = 0.035  # no player repeats a message of ours, to the byte, as quickly as this
_SLOWEST_LOOP = 0.5
_STEADY = 0.02
_PROOFS = 3
_MOST_REMEMBERED = 1024


class Feedback:
    """A slower loop is believed once several notes in a row have come back equally late."""

    def __init__(self) -> None:
        self._sent: deque[tuple[float, bytes]] = deque(maxlen=_MOST_REMEMBERED)
        self._played: deque[tuple[float, bytes]] = deque(maxlen=16)
        self._delays: deque[float] = deque(maxlen=_PROOFS)
        self._loop: float | None = None

    def sent(self, messages: list[tuple[float, bytes]]) -> None:
        self._sent += [each for each in messages if each[1][0] < SYSTEM]

    def is_echo(self, time: float, message: bytes) -> bool:
        sent = self._sent
        while sent and sent[0][0] < time - _SLOWEST_LOOP:
            sent.popleft()
        delays = {time - due: (due, message) for due, each in sent if each == message}
        for delay, entry in delays.items():
            known = self._loop is not None and abs(delay - self._loop) < _STEADY
            if known or -_STEADY < delay < _AT_ONCE:
                sent.remove(entry)
                return True
        if message[0] & 0xF0 == NOTE_ON and message[2]:
            self._weigh(time, message, min((each for each in delays if each > 0), default=None))
        return False

    def _weigh(self, time: float, message: bytes, delay: float | None) -> None:
        # A repeated note matches the echo that we gave its forerunner, which proves nothing.
        repeats = any(
            at > time - _SLOWEST_LOOP and each[1:] == message[1:] for at, each in self._played
        )
        self._played.append((time, message))
        if delay is None:
            self._delays.clear()
        elif not repeats:
            self._delays.append(delay)
            if len(self._delays) == _PROOFS and max(self._delays) - min(self._delays) < _STEADY:
                self._loop = sum(self._delays) / _PROOFS
