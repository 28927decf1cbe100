"""What an accompanist knows of the live player. Times are in seconds."""

from collections import deque
from collections.abc import Sequence
from math import exp, inf
from typing import NamedTuple

from perform.models.following.recent_keys import SPREAD, RecentKeys
from perform.music.general_midi import NOTE_OFF, NOTE_ON, is_note_on
from perform.music.notes import Role

RECENT_SECONDS = 8.0
"""For so long, a note counts toward the player's register and role."""
BASS_TOP = 48
"""The pitches below this one are bass notes."""

_KEY_SECONDS = 20.0
_CHORD_SECONDS = 0.035  # from the first key of a chord to its last
_FIRST_STRIKES = 3  # until there have been more, any key may be the first of a chord
# The share of bass notes at which the player has the bass: to take it from us, and to keep it.
_BASS_SHARES_OF_CHORDS, _BASS_SHARES_OF_LINE = (0.06, 0.0), (0.5, 0.25)


class _Press(NamedTuple):
    time: float
    pitch: int


class PlayerState:
    """What the player has lately played: where, how loud, how busily and how thickly."""

    def __init__(self) -> None:
        self.keys = RecentKeys()
        self.presses: deque[_Press] = deque(maxlen=96)
        self.strikes: deque[float] = deque(maxlen=32)  # the times of chords and drum strokes
        self.active_at = -inf
        self.velocity = 0.0
        self.histogram = [0.0] * 12
        self._chord_at = -inf
        self._weight = 0.0  # of the notes in `velocity`

    def hear(self, time: float, message: Sequence[int], is_drum: bool) -> None:
        """Take in a MIDI message of three bytes."""
        kind, pitch, velocity = message[0] & 0xF0, message[1], message[2]
        pressed = is_note_on(message)
        if pressed or (kind in (NOTE_ON, NOTE_OFF) and pitch in self.keys.held):
            self.active_at = time
        if not is_drum:
            self.keys.hear(time, message)
        if not pressed:
            return
        gap = abs(time - self.strikes[-1]) if self.strikes else inf
        if gap > SPREAD:
            self.strikes.append(time)
        self._weight = self._weight * exp(-gap) + 1
        self.velocity += (velocity - self.velocity) / self._weight
        if not is_drum:
            self.presses.append(_Press(time, pitch))
            kept = exp(-gap / _KEY_SECONDS)
            self.histogram = [count * kept for count in self.histogram]
            self.histogram[pitch % 12] += 1
            sounding = self.keys.sounding
            if len(self.keys.strike) > 2 or max(sounding) - min(sounding) > 12:
                self._chord_at = time

    @property
    def has_chords(self) -> bool:
        """Whether the player has lately played chords, or with two hands."""
        return self.active_at - self._chord_at < RECENT_SECONDS

    @property
    def settled_at(self) -> float:
        """The time by which all keys of the latest strike are down."""
        may_be_chord = self.has_chords or len(self.strikes) <= _FIRST_STRIKES
        return self.keys.struck_at + _CHORD_SECONDS * may_be_chord

    def roles(self, had_bass: bool) -> set[Role]:
        """Return the roles that the player covers. Fewer low notes keep the bass than take it."""
        pitches = self.pitches()
        enough = (_BASS_SHARES_OF_CHORDS if self.has_chords else _BASS_SHARES_OF_LINE)[had_bass]
        roles: set[Role] = {"chords"} if self.has_chords else set()
        if sum(pitch < BASS_TOP for pitch in pitches) > enough * len(pitches):
            roles.add("bass")
        return roles

    def silence(self, now: float) -> float:
        """Return for how long no key has been down."""
        return 0.0 if self.keys.held else now - self.active_at

    def pitches(self) -> list[int]:
        """Return the pitches that are held, or were struck in the last seconds of playing."""
        since = self.active_at - RECENT_SECONDS
        return [*self.keys.held, *(pitch for time, pitch in self.presses if time >= since)]

    def register(self) -> tuple[int, int] | None:
        """Return the lowest and highest recent pitch, widened if they are too near to go by."""
        if not (pitches := self.pitches()):
            return None
        low, high = min(pitches), max(pitches)
        padding = max(0, 8 - (high - low)) // 2
        return low - padding, high + padding

    def strikes_since(self, time: float) -> int:
        """Return how many notes, chords and drum strokes there have been since a time."""
        return sum(struck >= time for struck in self.strikes)

    def struck_near(self, time: float, within: float) -> bool:
        """Return whether one of the recent strikes was so near to a time."""
        return any(abs(struck - time) <= within for struck in self.strikes)
