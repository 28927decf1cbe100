"""Cuts a player's timed MIDI messages into phrases, and measures how they are playing.

It reads no clock: time is passed in, in seconds.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import exp, inf
from typing import NamedTuple

from perform.models.analysis.chords import ChordFinder
from perform.music.general_midi import CONTROLLER, NOTE_OFF, NOTE_ON
from perform.music.notes import Phrase, PlayedNote

# How long a silence ends a phrase. Times are in seconds.
_RECENT = 12  # gaps between chords
_LEAST_WAIT, _WAIT_PER_GAP, _LONGEST_WAIT = 0.2, 1.3, 2.5
_WAIT_PER_REST = 1.25
_OPENING_WAITS = (1.0, 0.7)  # after one chord, and after two: too few to show a pace
_SLOWEST_GAP = 3.0

_MEMORY_SECONDS = 2.0
_BUSIEST = 10.0  # notes a second
_LOWEST, _HIGHEST = 36, 96  # a five-octave keyboard

_SUSTAIN, _ALL_SOUND_OFF, _RESET_CONTROLLERS, _ALL_NOTES_OFF = 64, 120, 121, 123
_PEDAL_DOWN = 64
_PEDAL_PATIENCE = 0.5  # a player who lets notes ring is more likely to go on
_PROMPT = 0.4  # but a quick phrase gets a prompt answer, pedal or not
_SHORTEST_NOTE = 0.01  # drum pads release at the instant that they strike


class _Pace:
    """The pace of the current phrase, which decides how long a silence ends it."""

    def __init__(self) -> None:
        self._chords = ChordFinder()
        self._latest: float | None = None
        self._gaps: deque[float] = deque(maxlen=_RECENT)
        self._rests: deque[float] = deque(maxlen=_RECENT)

    def strike(self, time: float, rest: float) -> None:
        """Count a note that came after `rest` seconds with no key down."""
        if not self._chords.opens_chord(time):
            return
        if self._latest is not None and time - self._latest < _SLOWEST_GAP:
            self._gaps.append(time - self._latest)
            self._rests.append(rest)
        self._latest = time

    def end_phrase(self) -> None:
        """Forget the pace, so that the next phrase sets its own."""
        # A lone chord may have been the start of something very slow, so the next gap counts.
        if self._gaps:
            self._latest = None
        self._gaps.clear()
        self._rests.clear()

    @property
    def wait(self) -> float:
        """Seconds of silence after the last release that end the phrase."""
        gaps = sorted(self._gaps)
        wait = _OPENING_WAITS[len(gaps)] if len(gaps) < len(_OPENING_WAITS) else 0.0
        if gaps:
            # The longer gaps set the pace, so that ornaments and swing do not hurry it.
            by_pace = _LEAST_WAIT + _WAIT_PER_GAP * gaps[(len(gaps) - 1) * 3 // 4]
            wait = max(wait, by_pace, _WAIT_PER_REST * max(self._rests))
        return min(wait, _LONGEST_WAIT)


class ActivityLevels(NamedTuple):
    """How fast, how loud and how high the player is playing, each from 0 to 1.

    In silence the density falls to 0, while loudness and register stay where they were.
    """

    density: float = 0.0
    loudness: float = 0.0
    register: float = 0.5


class _Activity:
    """Running means of the recent notes, in which older notes count for less."""

    def __init__(self) -> None:
        self._latest = 0.0
        self._notes = self._velocity = self._pitch = 0.0

    def _recent_notes(self, now: float) -> float:
        return self._notes * exp(min(0.0, self._latest - now) / _MEMORY_SECONDS)

    def strike(self, time: float, pitch: int, velocity: int) -> None:
        self._notes = self._recent_notes(time) + 1
        self._latest = time
        self._velocity += (velocity - self._velocity) / self._notes
        self._pitch += (pitch - self._pitch) / self._notes

    def levels(self, now: float) -> ActivityLevels:
        if not self._notes:
            return ActivityLevels()
        return ActivityLevels(
            min(1.0, self._recent_notes(now) / _MEMORY_SECONDS / _BUSIEST),
            self._velocity / 127,
            min(1.0, max(0.0, (self._pitch - _LOWEST) / (_HIGHEST - _LOWEST))),
        )


@dataclass
class _LiveNote:
    """A note of the current phrase. Its channel is from 0, and its end is infinite at first."""

    start: float
    pitch: int
    velocity: int
    channel: int
    end: float = inf

    def until(self, now: float) -> PlayedNote:
        length = max(_SHORTEST_NOTE, min(self.end, now) - self.start)
        return PlayedNote(self.start, length, self.pitch, self.velocity, self.channel + 1)


class Listener:
    """A detector of phrases in a stream of MIDI messages.

    Give it every message with `hear`, and call `poll` when `deadline` comes.
    """

    def __init__(self) -> None:
        self._notes_so_far: list[_LiveNote] = []
        self._down: dict[tuple[int, int], _LiveNote] = {}
        self._ringing: dict[tuple[int, int], _LiveNote] = {}
        self._pedals: set[int] = set()
        self._released = -inf
        self._pedal_lifted = -inf
        self._pace = _Pace()
        self._activity = _Activity()

    @property
    def playing(self) -> bool:
        """True from a phrase's first note until the phrase is handed over."""
        return bool(self._notes_so_far)

    @property
    def held(self) -> frozenset[int]:
        """The pitches that sound now, under a finger or the pedal."""
        return frozenset(pitch for _, pitch in (*self._down, *self._ringing))

    @property
    def deadline(self) -> float | None:
        """When the phrase ends if nothing more is played. `None` while only a message can tell."""
        if self._down or not self._notes_so_far:
            return None
        wait = self._pace.wait
        patient = self._released + wait + max(0.0, wait - _PROMPT) * _PEDAL_PATIENCE
        if self._ringing:
            return patient
        return max(self._released + wait, min(self._pedal_lifted, patient))

    def levels(self, now: float) -> ActivityLevels:
        """Return the density, loudness and register of the recent playing."""
        return self._activity.levels(now)

    def so_far(self, now: float) -> Phrase:
        """Return the phrase that is being played, with its sounding notes cut at `now`."""
        return Phrase(tuple(note.until(now) for note in self._notes_so_far))

    def hear(self, time: float, message: Sequence[int]) -> Phrase | None:
        """Take one message. If a phrase had ended before it and was not polled, return that."""
        ended = self.poll(time)
        if len(message) == 3 and message[1] < 128 and message[2] < 128:
            status, number, value = message
            kind, channel = status & 0xF0, status & 0x0F
            if kind == NOTE_ON and value:
                self._strike(time, channel, number, value)
            elif kind in (NOTE_ON, NOTE_OFF):
                self._release(time, (channel, number))
            elif kind == CONTROLLER:
                self._control(time, channel, number, value)
        return ended

    def poll(self, now: float) -> Phrase | None:
        """Return the phrase if it has ended by `now`, and begin a new one."""
        deadline = self.deadline
        return self.end_phrase(deadline) if deadline is not None and now >= deadline else None

    def end_phrase(self, now: float) -> Phrase | None:
        """End the phrase at once, as a footswitch does. Keys that are down stay `held`."""
        if not self._notes_so_far:
            return None
        phrase = self.so_far(now)
        self._notes_so_far = []
        self._pace.end_phrase()
        return phrase

    def release_all(self, now: float) -> None:
        """Let go of every key and pedal, as when the keyboard is unplugged."""
        for channel in range(16):
            self._control(now, channel, _ALL_SOUND_OFF, 0)
        self._pedals.clear()

    def _strike(self, time: float, channel: int, pitch: int, velocity: int) -> None:
        key = channel, pitch
        self._pace.strike(time, 0.0 if self._down else time - self._released)
        self._activity.strike(time, pitch, velocity)
        if earlier := self._down.get(key) or self._ringing.pop(key, None):
            earlier.end = time
        self._down[key] = _LiveNote(time, pitch, velocity, channel)
        self._notes_so_far.append(self._down[key])

    def _release(self, time: float, key: tuple[int, int]) -> None:
        if note := self._down.pop(key, None):
            self._released = time
            if note.channel in self._pedals:
                self._ringing[key] = note
            else:
                note.end = time

    def _control(self, time: float, channel: int, controller: int, value: int) -> None:
        if controller == _SUSTAIN and value >= _PEDAL_DOWN:
            self._pedals.add(channel)
        elif controller in (_SUSTAIN, _RESET_CONTROLLERS):
            self._pedals.discard(channel)
            self._damp(time, channel)
        elif controller == _ALL_SOUND_OFF or controller >= _ALL_NOTES_OFF:
            for key in [key for key in self._down if key[0] == channel]:
                self._release(time, key)
            if controller == _ALL_SOUND_OFF:
                self._damp(time, channel)

    def _damp(self, time: float, channel: int) -> None:
        for key in [key for key in self._ringing if key[0] == channel]:
            self._ringing.pop(key).end = self._pedal_lifted = time


def phrases_in(messages: Iterable[tuple[float, Sequence[int]]]) -> list[Phrase]:
    """Return the phrases of a whole recording, given as ``(seconds, message)`` in time order."""
    listener = Listener()
    phrases = []
    time = 0.0
    for time, message in messages:
        phrases.append(listener.hear(time, message))
    listener.release_all(time)
    phrases.append(listener.end_phrase(time))
    return [phrase for phrase in phrases if phrase]
