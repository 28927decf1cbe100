"""Groups a player's notes into onsets, and says what kind of sound each onset is."""

from collections import deque
from typing import NamedTuple

from perform.music.general_midi import is_drums, is_note_on

SPREAD = 0.035  # seconds within which notes are one onset
ORNAMENT = 0.07  # a note this soon after the last belongs to a flam, a roll or a spread chord
MAIN_STROKE = 1.2  # unless it is a drum stroke this many times as loud as the last
ROLL = 0.19  # beats; a note that is repeated faster than this is a roll
TRILL = 0.12  # the longest note of a trill, in seconds
KICKS = frozenset({35, 36})
SNARES = frozenset({37, 38, 39, 40})
HI_HAT_PEDAL = 44
PEDAL_LEAD = 0.015  # seconds by which a drummer's foot closes the hi-hat ahead of the hands

# Flags of a sound: louder than usual; a snare or a chord; a kick or a bass note; played on drums.
LOUD, FULL, LOW, DRUM = 1, 2, 4, 8
SOUNDS = 16  # the sums of those
PEDAL = 16  # a further flag: the hi-hat was closed with the foot


class PlayedOnset(NamedTuple):
    """Notes struck together. `sound` is a sum of the flags LOUD, FULL, LOW, DRUM and PEDAL."""

    time: float
    sound: int


class OnsetGrouper:
    """Turns MIDI messages into onsets, leaving out the later notes of ornaments."""

    def __init__(self) -> None:
        self._groups: deque[list[tuple[float, int, int, bool]]] = deque(maxlen=32)
        self._recent: deque[tuple[float, int]] = deque(maxlen=2)
        self._lowest: deque[int] = deque(maxlen=6)
        self._velocity = 0.0
        self._last_velocity = 0  # of the last note, or the loudest of those struck with it

    @property
    def deadline(self) -> float | None:
        """When the next onset is complete, if one has begun."""
        return self._groups[0][0][0] + SPREAD if self._groups else None

    def hear(self, time: float, message: bytes, period: float) -> None:
        """Take a MIDI message, at a tempo whose beat lasts `period`. Only note-ons count."""
        if len(message) < 3 or not is_note_on(message):
            return
        pitch, velocity, drum = message[1], message[2], is_drums(message)
        note = (time, pitch, velocity, drum)
        if self._groups and time - self._groups[-1][0][0] < SPREAD:
            self._groups[-1].append(note)
            self._last_velocity = max(self._last_velocity, velocity)
            return
        if not self._is_ornament(time, pitch, velocity, drum, period):
            self._groups.append([note])
        self._recent.append((time, pitch))
        self._last_velocity = velocity

    def take(self, now: float) -> PlayedOnset | None:
        """Return the oldest onset that is complete at `now`, if there is one."""
        deadline = self.deadline
        if deadline is None or now < deadline:
            return None
        times, pitches, velocities, drums = zip(*self._groups.popleft(), strict=True)
        velocity = max(velocities)
        loud = velocity >= self._velocity
        self._velocity += (0.1 if self._velocity else 1) * (velocity - self._velocity)
        time, pedals = sum(times) / len(times), 0
        if drum := any(drums):
            low, full = not KICKS.isdisjoint(pitches), not SNARES.isdisjoint(pitches)
            pedals = pitches.count(HI_HAT_PEDAL)
            time += PEDAL_LEAD * pedals / len(pitches)
        else:
            low, full = min(pitches) <= min(self._lowest, default=127) + 2, len(pitches) > 2
            self._lowest.append(min(pitches))
        flags = ((LOUD, loud), (FULL, full), (LOW, low), (DRUM, drum), (PEDAL, pedals > 0))
        return PlayedOnset(time, sum(flag for flag, on in flags if on))

    def _is_ornament(
        self, time: float, pitch: int, velocity: int, drum: bool, period: float
    ) -> bool:
        # A grace note or an early hi-hat pedal must not hide the stroke that is on the beat.
        main_stroke = drum and velocity > MAIN_STROKE * self._last_velocity
        if self._recent and time - self._recent[-1][0] < ORNAMENT and not main_stroke:
            return True
        if len(self._recent) < 2:
            return False
        (then, before_last), (_, last) = self._recent
        if pitch == last == before_last:
            return time - then < 2 * min(ROLL * period, TRILL)
        trill = not drum and pitch == before_last and abs(pitch - last) <= 2
        return trill and time - then < 2 * TRILL
