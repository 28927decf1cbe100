"""Groups a player's notes into onsets, and says what kind of sound each onset is."""

from collections import deque
from typing import NamedTuple

SPREAD = 0.035  # seconds within which notes are one onset
ORNAMENT = 0.07  # a note this soon after the last belongs to a flam, a roll or a spread chord
ROLL = 0.19  # beats; a note that is repeated faster than this is a roll
TRILL = 0.12  # the longest note of a trill, in seconds
DRUM_CHANNEL = 9
KICKS = frozenset({35, 36})
SNARES = frozenset({37, 38, 39, 40})

# Flags of a sound: louder than usual; a snare or a chord; a kick or a bass note; played on drums.
LOUD, FULL, LOW, DRUM = 1, 2, 4, 8
SOUNDS = 16


class PlayedOnset(NamedTuple):
    """Notes struck together. `sound` is a sum of the flags LOUD, FULL, LOW and DRUM."""

    time: float
    sound: int


class OnsetGrouper:
    """Turns MIDI messages into onsets, leaving out the later notes of ornaments."""

    def __init__(self) -> None:
        self._groups: deque[list[tuple[float, int, int, bool]]] = deque(maxlen=32)
        self._recent: deque[tuple[float, int]] = deque(maxlen=2)
        self._lowest: deque[int] = deque(maxlen=6)
        self._velocity = 0.0

    @property
    def deadline(self) -> float | None:
        """When the next onset is complete, if one has begun."""
        return self._groups[0][0][0] + SPREAD if self._groups else None

    def hear(self, time: float, message: bytes, period: float) -> None:
        """Take a MIDI message, at a tempo whose beat lasts `period`. Only note-ons count."""
        if len(message) < 3 or message[0] & 0xF0 != 0x90 or not message[2]:
            return
        pitch, drum = message[1], message[0] & 0x0F == DRUM_CHANNEL
        note = (time, pitch, message[2], drum)
        if self._groups and time - self._groups[-1][0][0] < SPREAD:
            self._groups[-1].append(note)
            return
        if not self._is_ornament(time, pitch, drum, period):
            self._groups.append([note])
        self._recent.append((time, pitch))

    def take(self, now: float) -> PlayedOnset | None:
        """Return the oldest onset that is complete at `now`, if there is one."""
        deadline = self.deadline
        if deadline is None or now < deadline:
            return None
        times, pitches, velocities, drums = zip(*self._groups.popleft(), strict=True)
        velocity = max(velocities)
        loud = velocity >= self._velocity
        self._velocity += (0.1 if self._velocity else 1) * (velocity - self._velocity)
        if drum := any(drums):
            low, full = not KICKS.isdisjoint(pitches), not SNARES.isdisjoint(pitches)
        else:
            low, full = min(pitches) <= min(self._lowest, default=127) + 2, len(pitches) > 2
            self._lowest.append(min(pitches))
        flags = ((LOUD, loud), (FULL, full), (LOW, low), (DRUM, drum))
        return PlayedOnset(sum(times) / len(times), sum(flag for flag, on in flags if on))

    def _is_ornament(self, time: float, pitch: int, drum: bool, period: float) -> bool:
        if self._recent and time - self._recent[-1][0] < ORNAMENT:
            return True
        if len(self._recent) < 2:
            return False
        (then, before_last), (_, last) = self._recent
        if pitch == last == before_last:
            return time - then < 2 * min(ROLL * period, TRILL)
        trill = not drum and pitch == before_last and abs(pitch - last) <= 2
        return trill and time - then < 2 * TRILL
