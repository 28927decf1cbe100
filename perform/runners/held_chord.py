"""Reads ``$held`` from the player's keys, alike on stage and in ``render --in``."""

from collections.abc import Callable
from math import inf
from typing import TYPE_CHECKING

from perform.derive.timeline import HeldChord
from perform.language.syntax import HELD
from perform.midi.swing import unswung
from perform.music.beat import float_beats, to_ticks
from perform.music.general_midi import ALL_NOTES_OFF, CONTROLLER, PEDAL, is_drums, is_note_on
from perform.piece.piece import Piece
from perform.runners.host import TurnTakingHost, rounded_beat

if TYPE_CHECKING:
    from perform.models.following.held_chord import ChordRecognizer

_SETTLE_SECONDS = 0.025  # a chord's keys do not land at once, and only the last should restrike


class HeldChordReader:
    """The reader of the chord under the hand, and of the keyboard's split.

    `hold` gets each new chord twice: at once, and again when it has stood for a moment.
    """

    def __init__(self, host: TurnTakingHost, hold: Callable[[HeldChord], object]) -> None:
        self._host, self._hold = host, hold
        self._recognizer: ChordRecognizer | None = None
        self._split: int | None = None
        self._symbol, self._changed_at = "", inf

    def configure(self, piece: Piece, keeps_chord: bool = False) -> None:
        """Take a piece's split, and listen for chords only if its grammar has a use for them."""
        self._split = piece.patch.split
        if not (keeps_chord and HELD in piece.grammar.played):
            self._recognizer, self._symbol, self._changed_at = None, "", inf
        if HELD in piece.grammar.played:
            from perform.models.following.held_chord import ChordRecognizer  # few pieces need it

            self._recognizer = self._recognizer or ChordRecognizer()
            self._recognizer.scale = piece.heading.key.pitch_classes

    def hear(self, time: float, message: bytes) -> bool:
        """Take in a MIDI message, and return whether it is for the continuator too."""
        if is_drums(message):
            return True
        # A release goes to both, since a save may have moved the split under a key.
        is_split = self._split is not None and is_note_on(message)
        is_below = is_split and message[1] < (self._split or 0)
        if self._recognizer and (is_below or not is_split):
            self._read(self._recognizer, time, message)
        return not is_below

    def release_all(self, now: float) -> None:
        """Take it that every key and the pedal are up, since their releases have been lost."""
        for controller in (PEDAL, ALL_NOTES_OFF):
            self.hear(now, bytes((CONTROLLER, controller, 0)))

    def _read(self, recognizer: "ChordRecognizer", time: float, message: bytes) -> None:
        beat = self._host.beat_at(time)
        bar = self._host.bars.bar_at_beat(beat)
        recognizer.hear(time, message, beat - float_beats(bar.start), float_beats(bar.length))
        if (chord := recognizer.chord()) and chord.symbol != self._symbol:
            self._symbol, self._changed_at = chord.symbol, time
            self._hold(self._event(is_settled=False))

    @property
    def deadline(self) -> float:
        """The time at which `poll` is next needed, or infinity."""
        return self._changed_at + _SETTLE_SECONDS

    def poll(self, now: float) -> None:
        """Have the sounding notes follow a chord that has settled."""
        if now >= self.deadline:
            event, self._changed_at = self._event(is_settled=True), inf
            self._hold(event)

    def _event(self, is_settled: bool) -> HeldChord:
        beat = max(0.0, self._host.beat_at(self._changed_at))
        written = to_ticks(rounded_beat(unswung(beat, self._host.heading.swing)))
        return HeldChord(
            written, self._symbol, to_ticks(rounded_beat(beat)) if is_settled else None
        )
