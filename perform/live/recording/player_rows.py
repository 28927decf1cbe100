"""Turns what the player does into rows of the take."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from perform.files.take.lines import TakeRow, beat_text
from perform.live.messages import Sounded
from perform.live.port.midi_bytes import ECHOED_CONTROLLERS
from perform.live.port.protocol import BeatMap, InputMessage
from perform.music.general_midi import BEND, CONTROLLER, NOTE_OFF, NOTE_ON, is_drums
from perform.music.notes import PLAYER, drums_of

_SHORTEST = 1 / 96  # beats
_BEND_CENTRE = 0x2000


class _KeyPress(NamedTuple):
    beat: float
    velocity: int
    voice: tuple[str, bool]  # and whether it was echoed there
    paused_at: float | None  # the time, if the beat stood still


class PlayerRows:
    """A converter of the player's MIDI messages to rows, each of which it gives to `add`.

    While the beat stands still, the player's own time is counted, from their first key. `show` gets
    each note twice: with no length when it is struck, and again when it ends.
    """

    def __init__(
        self, add: Callable[[TakeRow], object], show: Callable[[Sounded], object] = lambda _: None
    ) -> None:
        self.echoes: dict[tuple[int, int], str] = {}
        """The voice that echoes each key that is down, by its channel and pitch."""
        self._down: dict[tuple[int, int], _KeyPress] = {}
        self._add, self._show = add, show
        self._beats = BeatMap(0.0, 0.0, 120.0, True)
        self._pause: BeatMap | None = None

    def follow(self, beats: BeatMap) -> None:
        """Take a new beat map. Notes that began in a pause end when the beat moves again."""
        if beats.running or beats.beat != self._beats.beat:
            for key in [key for key, each in self._down.items() if each.paused_at is not None]:
                self._release(key, beats.beat, beats.time)
            self._pause = None
        self._beats = beats

    def hear(self, heard: InputMessage, thru: str | None) -> None:
        """Take a message from the player. `thru` is the voice that echoes it, if one does."""
        status, number, value = (*heard.message, 0)[:3]
        kind, key = status & 0xF0, (status & 0x0F, number)
        voice = drums_of(thru or PLAYER) if is_drums(heard.message) else thru or PLAYER
        if kind in (NOTE_OFF, NOTE_ON):
            self._release(key, heard.beat, heard.time)
            self.echoes.pop(key, None)
            if kind == NOTE_ON and value:
                self.echoes |= {key: voice} if thru else {}
                paused_at = None if self._beats.running else self._paused(heard.time)
                self._down[key] = _KeyPress(heard.beat, value, (voice, thru is not None), paused_at)
                self._show(Sounded(heard.beat, 0, number, value, PLAYER))
        elif kind == CONTROLLER and number in ECHOED_CONTROLLERS:
            self._change(heard, voice, thru is not None, "cc", str(value), number)
        elif kind == BEND:
            bend = Fraction((value << 7 | number) - _BEND_CENTRE, _BEND_CENTRE)
            self._change(heard, voice, thru is not None, "bend", str(bend), 0)

    def release_all(self, beat: float, time: float) -> None:
        """End every note that is still down, since the run is over."""
        for key in list(self._down):
            self._release(key, beat, time)
        self._pause = None

    def _paused(self, time: float) -> float:
        if self._pause is None:
            self._pause = BeatMap(time, 0.0, self._beats.tempo, True)
            tempo = Fraction(self._beats.tempo).limit_denominator(1000)
            self._add_in_pause(["change", "0", "", "tempo", str(tempo), 0])
        return time

    def _add_in_pause(self, row: TakeRow) -> None:
        self._add(["paused", beat_text(self._beats.beat), row])

    def _change(self, heard: InputMessage, voice: str, is_echoed: bool, *what: object) -> None:
        beat = self._pause.beat_at(heard.time) if self._pause else heard.beat
        row = ["change" if is_echoed else "unechoed", beat_text(beat), voice, *what]
        (self._add_in_pause if self._pause else self._add)(row)

    def _release(self, key: tuple[int, int], beat: float, time: float) -> None:
        if (press := self._down.pop(key, None)) is None:
            return
        start, add = press.beat, self._add
        if self._pause and press.paused_at is not None:
            start, beat = self._pause.beat_at(press.paused_at), self._pause.beat_at(time)
            add = self._add_in_pause
        length, sound = max(_SHORTEST, beat - start), (key[1], press.velocity)
        add(["played", beat_text(start), beat_text(length), *sound, *press.voice])
        self._show(Sounded(press.beat, length, *sound, PLAYER))
