"""Detects our own output when a cable or a DAW brings it back to our input."""

from collections import deque

from perform.live.port.midi_bytes import SYSTEM
from perform.music.general_midi import NOTE_ON

_IMMEDIATE = 0.035  # seconds; no player repeats a message of ours, to the byte, so quickly
_SLOWEST_LOOP = 0.5
_JITTER = 0.02  # by how much the delay of one loop may vary
_PROOFS = 3
_PROOFS_BY_REPEATS = 32
_MOST_REMEMBERED = 1024


class FeedbackDetector:
    """A comparison of what comes in with what we have just sent.

    A message that returns at once is feedback. A slower loop is believed once enough notes in a row
    have come back equally late. A player who repeats a note seems to return our echo of the one
    before. So repeats prove far less, and what they prove is dropped at the first note that is
    plainly the player's.
    """

    def __init__(self) -> None:
        self._sent: deque[tuple[float, bytes]] = deque(maxlen=_MOST_REMEMBERED)
        self._played: deque[tuple[float, bytes]] = deque(maxlen=_MOST_REMEMBERED)
        self._delay = 0.0
        self._proofs = self._repeats = 0
        self._proven_delay: float | None = None

    def sent(self, messages: list[tuple[float, bytes]]) -> None:
        """Remember the channel messages that have gone out, with their times."""
        self._sent += [each for each in messages if each[1][0] < SYSTEM]

    def is_feedback(self, time: float, message: bytes) -> bool:
        """Tell whether an incoming message is one of ours, and learn the loop's delay from it."""
        for log in (self._sent, self._played):
            while log and log[0][0] < time - _SLOWEST_LOOP:
                log.popleft()
        loop = self._delay if self._repeats >= _PROOFS_BY_REPEATS else self._proven_delay
        delays = {time - due: due for due, each in self._sent if each == message}
        for delay, due in delays.items():
            if -_JITTER < delay < _IMMEDIATE or (loop is not None and abs(delay - loop) < _JITTER):
                self._sent.remove((due, message))
                return True
        if message[0] & 0xF0 == NOTE_ON and message[2]:
            self._add_evidence(message, [delay for delay in delays if delay > 0])
            self._played.append((time, message))
        return False

    def _add_evidence(self, message: bytes, delays: list[float]) -> None:
        if not any(abs(delay - self._delay) < _JITTER for delay in delays):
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
