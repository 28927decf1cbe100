"""Knows our own output when a cable or a DAW brings it back to our input."""

from collections import deque

from perform.live.port.midi_bytes import NOTE_ON, SYSTEM

_AT_ONCE = 0.035  # no player repeats a message of ours, to the byte, as quickly as this
_SLOWEST_LOOP = 0.5
_STEADY = 0.02
_PROOFS = 3
_PROOFS_BY_REPEATS = 32
_MOST_REMEMBERED = 1024


class Feedback:
    """A slower loop is believed once enough notes in a row have come back equally late.

    A player who repeats a note seems to return the echo that we gave its forerunner. So repeats
    prove far less, and what they prove is dropped at the first note that is plainly the player's.
    """

    def __init__(self) -> None:
        self._sent: deque[tuple[float, bytes]] = deque(maxlen=_MOST_REMEMBERED)
        self._played: deque[tuple[float, bytes]] = deque(maxlen=_MOST_REMEMBERED)
        self._delay = 0.0
        self._proofs = self._repeats = 0
        self._proven_delay: float | None = None

    def sent(self, messages: list[tuple[float, bytes]]) -> None:
        self._sent += [each for each in messages if each[1][0] < SYSTEM]

    def is_echo(self, time: float, message: bytes) -> bool:
        for log in (self._sent, self._played):
            while log and log[0][0] < time - _SLOWEST_LOOP:
                log.popleft()
        loop = self._delay if self._repeats >= _PROOFS_BY_REPEATS else self._proven_delay
        delays = {time - due: due for due, each in self._sent if each == message}
        for delay, due in delays.items():
            if -_STEADY < delay < _AT_ONCE or (loop is not None and abs(delay - loop) < _STEADY):
                self._sent.remove((due, message))
                return True
        if message[0] & 0xF0 == NOTE_ON and message[2]:
            self._weigh(message, [delay for delay in delays if delay > 0])
            self._played.append((time, message))
        return False

    def _weigh(self, message: bytes, delays: list[float]) -> None:
        if not any(abs(delay - self._delay) < _STEADY for delay in delays):
            self._proofs = self._repeats = 0
            if not delays:
                return
            self._delay = min(delays)
        if any(each[1:] == message[1:] for _, each in self._played):
            self._repeats += 1
            return
        self._proofs += 1
        if self._proofs >= _PROOFS:
            self._proven_delay = self._delay
