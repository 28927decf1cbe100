"""The listener: timed MIDI messages in, phrases out. It reads no clock; time is passed in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf

from perform.models.activity import Activity, Measures
from perform.models.pace import Pace
from perform.music.playing import Phrase, PlayedNote
from perform.music.status import CONTROLLER, NOTE_OFF, NOTE_ON

_SUSTAIN, _ALL_SOUND_OFF, _RESET_CONTROLLERS, _ALL_NOTES_OFF = 64, 120, 121, 123
_PEDAL_DOWN = 64
_PEDAL_PATIENCE = 0.5  # a player who lets notes ring is more likely to go on
_PROMPT = 0.4  # but a quick phrase gets a prompt answer, pedal or not
_SHORTEST_NOTE = 0.01  # drum pads release at the instant that they strike


@dataclass
class _Stroke:
    start: float
    pitch: int
    velocity: int
    channel: int
    end: float = inf

    def until(self, now: float) -> PlayedNote:
        length = max(_SHORTEST_NOTE, min(self.end, now) - self.start)
        return PlayedNote(self.start, length, self.pitch, self.velocity, self.channel + 1)


class Listener:
    """Give it every message with `hear`, and call `poll` when `deadline` comes."""

    def __init__(self) -> None:
        self._strokes: list[_Stroke] = []
        self._down: dict[tuple[int, int], _Stroke] = {}
        self._ringing: dict[tuple[int, int], _Stroke] = {}
        self._pedals: set[int] = set()
        self._released = -inf
        self._pedal_lifted = -inf
        self._pace = Pace()
        self._activity = Activity()

    @property
    def playing(self) -> bool:
        """True from a phrase's first note until the phrase is handed over."""
        return bool(self._strokes)

    @property
    def held(self) -> frozenset[int]:
        """The pitches that sound now, under a finger or the pedal."""
        return frozenset(pitch for _, pitch in (*self._down, *self._ringing))

    @property
    def deadline(self) -> float | None:
        """When the phrase ends if nothing more is played. `None` while only a message can tell."""
        if self._down or not self._strokes:
            return None
        wait = self._pace.wait
        patient = self._released + wait + max(0.0, wait - _PROMPT) * _PEDAL_PATIENCE
        if self._ringing:
            return patient
        return max(self._released + wait, min(self._pedal_lifted, patient))

    def measures(self, now: float) -> Measures:
        return self._activity.measures(now)

    def so_far(self, now: float) -> Phrase:
        """The phrase that is being played, with its sounding notes cut at `now`."""
        return Phrase(tuple(stroke.until(now) for stroke in self._strokes))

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
        """The phrase, if it has ended by `now`."""
        deadline = self.deadline
        return self.end_phrase(deadline) if deadline is not None and now >= deadline else None

    def end_phrase(self, now: float) -> Phrase | None:
        """End the phrase at once, as a footswitch does. Keys that are down stay `held`."""
        if not self._strokes:
            return None
        phrase = self.so_far(now)
        self._strokes = []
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
        self._down[key] = _Stroke(time, pitch, velocity, channel)
        self._strokes.append(self._down[key])

    def _release(self, time: float, key: tuple[int, int]) -> None:
        if stroke := self._down.pop(key, None):
            self._released = time
            if stroke.channel in self._pedals:
                self._ringing[key] = stroke
            else:
                stroke.end = time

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
    """The phrases of a whole recording, given as ``(seconds, message)`` in time order."""
    listener = Listener()
    phrases = []
    time = 0.0
    for time, message in messages:
        phrases.append(listener.hear(time, message))
    listener.release_all(time)
    phrases.append(listener.end_phrase(time))
    return [phrase for phrase in phrases if phrase]
