"""Turns MIDI controllers (knobs, faders and pads) into commands."""

from collections.abc import Callable
from fractions import Fraction

from perform.files.patch.schema import Assignment, Trigger
from perform.live.conductor.controls.midi_learn import MidiLearn
from perform.live.conductor.controls.soft_takeover import SoftTakeover
from perform.live.conductor.playback import Playback
from perform.live.conductor.player_input import PlayerInput
from perform.live.conductor.settings import LiveSettings
from perform.live.messages import Command, Do, Set
from perform.live.port import protocol
from perform.music.general_midi import CONTROLLER, NOTE_OFF, NOTE_ON, PROGRAM
from perform.piece.actions import PASS, driven, read_control, span_of, swept

_PRESSED = 64
_KINDS = {NOTE_OFF: "note", NOTE_ON: "note", CONTROLLER: "cc", PROGRAM: "program"}


def _trigger_of(message: bytes) -> tuple[Trigger, int] | None:
    """Return what a message is from, on its own channel, and its value."""
    status, kind = message[0] & 0xF0, _KINDS.get(message[0] & 0xF0)
    if kind is None:
        return None
    value = 127 if kind == "program" else 0 if status == NOTE_OFF else message[2]
    return Trigger(kind, message[1], (message[0] & 0x0F) + 1), value


class Controllers:
    """The MIDI controllers that the patch, or MIDI learn, has given something to do."""

    def __init__(
        self,
        playback: Playback,
        player_input: PlayerInput,
        settings: LiveSettings,
        midi_learn: MidiLearn,
    ) -> None:
        self._playback, self._player_input = playback, player_input
        self._settings, self._midi_learn = settings, midi_learn
        self._soft_takeover = SoftTakeover(settings.value)
        self._from_patch: dict[Trigger, Assignment] = {}
        self._positions: dict[Trigger, int] = {}
        self._measured: dict[str, int] = {}

    def follow_piece(self) -> None:
        """Take the patch's controls, if they have changed."""
        controls = self._playback.piece.patch.controls
        if controls != self._from_patch:
            self._from_patch, self._measured = controls, {}
            self._playback.set_controls(controls, keeps_routes=True)

    def follow_player(self, now: float) -> None:
        """Set whatever the player's density, loudness and register drive."""
        playback, measures = self._playback, self._player_input.levels(now)
        for target, value in driven(playback.grammar, playback.controls, measures, self._measured):
            self._settings.set(target, value)

    def handle(self, heard: protocol.InputMessage, obey: Callable[[Command], object]) -> bool:
        """Give `obey` the command that a message stands for. Return False if it is no control's."""
        if (moved := _trigger_of(heard.message)) is None:
            return False
        source, value = moved
        any_channel = source._replace(channel=None)
        trigger = next((t for t in (source, any_channel) if t in self._playback.controls), None)
        if self._midi_learn.accepts(source, value):
            # A pad is known by its channel, so that the key of the same number stays a key.
            trigger = source if source.kind == "note" else trigger or any_channel
            self._positions[trigger] = value
            self._soft_takeover.release(trigger)
            self._midi_learn.assign(trigger)
        elif trigger and (command := self._command(trigger, value)):
            obey(command)
            if isinstance(command, Set):
                self._soft_takeover.note_set(trigger, command.name)
        return trigger is not None

    def _command(self, trigger: Trigger, value: int) -> Command | None:
        grammar, assignment = self._playback.grammar, self._playback.controls[trigger]
        before, self._positions[trigger] = self._positions.get(trigger), value
        action, target = read_control(grammar, assignment.target)
        if action != "set":
            pressed = value >= _PRESSED and (value == 127 or (before or 0) < _PRESSED)
            acts = value > 0 if trigger.kind == "note" else pressed
            return Do(action, target) if acts and action != PASS else None
        if trigger.kind == "note" and not value:
            return None
        if trigger.kind == "cc" and not assignment.jumps:
            span = assignment.span or span_of(grammar, target).usual
            if not self._soft_takeover.has_caught(trigger, target, span, before, value):
                return None
        return Set(target, swept(grammar, target, Fraction(value, 127), assignment.span))
