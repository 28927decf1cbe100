"""Cuts a player's timed MIDI messages into phrases, and measures how they are playing.

It reads no clock: time is passed in, in seconds.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import exp, inf
from typing import NamedTuple

from perform.models.analysis.wait import PhraseWait
from perform.music.general_midi import (
    ALL_NOTES_OFF,
    ALL_SOUND_OFF,
    CONTROLLER,
    DRUM_CHANNEL,
    NOTE_OFF,
    NOTE_ON,
    PEDAL,
    RESET_CONTROLLERS,
)
from perform.music.notes import Phrase, PlayedNote

_MOST_NOTES = 10_000  # of one phrase: some twenty minutes of busy playing

_MEMORY_SECONDS = 2.0
_BUSIEST = 10.0  # notes a second
_LOWEST, _HIGHEST = 36, 96  # a five-octave keyboard

_PEDAL_DOWN = 64
_SHORTEST_NOTE = 0.01  # drum pads release at the instant that they strike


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
    A phrase keeps only its last `most_notes`, or all of them for `None`.
    """

    def __init__(self, most_notes: int | None = _MOST_NOTES) -> None:
        self._patience = 1.0
        self._notes_so_far: deque[_LiveNote] = deque(maxlen=most_notes)
        self._down: dict[tuple[int, int], _LiveNote] = {}
        self._ringing: dict[tuple[int, int], _LiveNote] = {}
        self._pedals: set[int] = set()
        self._released = -inf
        self._pedal_lifted = -inf
        self._wait = PhraseWait()
        self._activity = _Activity()

    @property
    def patience(self) -> float:
        """The factor on every wait. At `math.inf`, only `end_phrase` ends a phrase."""
        return self._patience

    @patience.setter
    def patience(self, factor: float) -> None:
        if not factor > 0:
            raise ValueError(f"patience must be more than 0, not {factor}")
        self._patience = factor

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
        if self._down or not self._notes_so_far or self._patience == inf:
            return None
        released, wait = self._released, self._wait.seconds
        latest = released + wait(released, pedalled=True) * self._patience
        if self._ringing:
            return latest
        return max(released + wait(released) * self._patience, min(self._pedal_lifted, latest))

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
        self._notes_so_far.clear()
        self._wait.end_phrase()
        return phrase

    def release_all(self, now: float) -> None:
        """Let go of every key and pedal, as when the keyboard is unplugged."""
        for channel in range(16):
            self._control(now, channel, ALL_SOUND_OFF, 0)
        self._pedals.clear()

    def _strike(self, time: float, channel: int, pitch: int, velocity: int) -> None:
        key = channel, pitch
        rest = 0.0 if self._down else time - self._released
        self._wait.strike(time, pitch, rest, is_drum=channel + 1 == DRUM_CHANNEL)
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
        if controller == PEDAL and value >= _PEDAL_DOWN:
            self._pedals.add(channel)
        elif controller in (PEDAL, RESET_CONTROLLERS):
            self._pedals.discard(channel)
            self._damp(time, channel)
        elif controller == ALL_SOUND_OFF or controller >= ALL_NOTES_OFF:
            for key in [key for key in self._down if key[0] == channel]:
                self._release(time, key)
            if controller == ALL_SOUND_OFF:
                self._damp(time, channel)

    def _damp(self, time: float, channel: int) -> None:
        for key in [key for key in self._ringing if key[0] == channel]:
            self._ringing.pop(key).end = self._pedal_lifted = time


def phrases_in(messages: Iterable[tuple[float, Sequence[int]]]) -> list[Phrase]:
    """Return the phrases of a whole recording, given as ``(seconds, message)`` in time order."""
    listener = Listener(most_notes=None)
    phrases = []
    time = 0.0
    for time, message in messages:
        phrases.append(listener.hear(time, message))
    listener.release_all(time)
    phrases.append(listener.end_phrase(time))
    return [phrase for phrase in phrases if phrase]
