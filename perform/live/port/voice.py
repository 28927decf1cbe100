"""Sends a voice's controls, and remembers its program, controllers and pedals to send again."""

from collections.abc import Hashable

from perform.live.port import midi_bytes
from perform.live.port.held_notes import HeldNotes
from perform.live.port.protocol import Route
from perform.music.general_midi import ALL_SOUND_OFF, CONTROLLER, PROGRAM, RESET_CONTROLLERS

_RPN, _NRPN = (101, 100), (99, 98)  # the controllers that choose a parameter, high half first
_DATA_ENTRY, _DATA_STEPS = (6, 38), (96, 97)


class PortVoice:
    """One voice at the port: its route, and the settings that its instrument has been sent.

    They are sent again when the instrument is plugged back in.
    """

    def __init__(self, route: Route) -> None:
        self.route = route._replace(program=None)
        self.held = HeldNotes(None)
        self._settings = _ChannelSettings()
        self._pedals: dict[bytes, bytes] = {}  # as written, even while the voice is silent
        self._has_sounded = False
        self._stuck_keys: set[int] = set()  # pitches whose note-offs wait for the port

    def set_route(self, route: Route, held: HeldNotes, now: float) -> None:
        """Take a route, which may be the same one, and the output that it now leads to."""
        old, self.route = self.route, route
        moved = (old.port, old.channel) != (route.port, route.channel)
        if moved:
            self.lift_pedals(now, forget=True)
            self._settings = _ChannelSettings()
            self._has_sounded, self._stuck_keys = False, set()
        if held is not self.held:
            if self._has_sounded and self.held.output:
                self._stuck_keys |= self.held.recent_keys(route.channel, now)
            self.held = held
            if held.output:
                # Another voice on this channel may have released them already.
                for pitch in sorted(self._stuck_keys - held.recent_keys(route.channel, now)):
                    held.note_off(route.channel, pitch, now)
                self._stuck_keys.clear()
            if self._has_sounded:
                held.silence(route.channel, now)  # for the note-offs that it missed
            for message in self._settings.messages():
                held.control(message, self, now)
        self._has_sounded |= held.output is not None
        if route.program is not None and (moved or route.program != old.program):
            self.control(PROGRAM, (route.program,), now)

    def control(
        self,
        status: int,
        data: tuple[int, ...] | bytes,
        due: float,
        *,
        silent: bool = False,
        player: Hashable = None,
    ) -> None:
        """Send a control of the grammar's, or of a `player`, who then holds its pedal."""
        if not all(0 <= byte <= 127 for byte in data):
            return
        message = bytes((status | self.route.channel, *data))
        if not midi_bytes.is_whole(message):
            return
        rest = midi_bytes.at_rest(message)
        if rest is None:
            self._settings.remember(message)
        elif player is None:
            if rest == message:
                self._pedals.pop(rest, None)
            else:
                self._pedals[rest] = message
            if silent:
                return
        self.held.control(message, player or self, due)

    def repeat_program(self, due: float) -> None:
        """Send the program again, without which a bank select does nothing."""
        if program := self._settings.program:
            self.control(PROGRAM, program[1:], due)

    def release_stuck_key(self, pitch: int, due: float) -> None:
        """Release a key that we do not hold: now, or as soon as the port is there."""
        if self.held.output:
            self.held.note_off(self.route.channel, pitch, due)
        else:
            self._has_sounded = True
            self._stuck_keys.add(pitch)

    def lift_pedals(self, due: float, *, forget: bool = False) -> None:
        """Let go of pedal and bend, until `restore_pedals` unless we `forget` them."""
        self.held.lift_pedals(self, due)
        if forget:
            self._pedals.clear()

    def restore_pedals(self, due: float) -> None:
        """Press again the pedals and bends that were lifted or written during a silence."""
        for message in self._pedals.values():
            if not self.held.is_pressed(message):
                self.held.control(message, self, due)


class _ChannelSettings:
    """The latest message for each setting, in the order they were sent.

    A data entry belongs to the registered or non-registered parameter that was chosen before it.
    """

    def __init__(self) -> None:
        self.program: bytes | None = None
        self._plain: dict[bytes, bytes] = {}
        self._choosers: dict[int, bytes] = {}
        self._chosen: tuple[bytes, ...] = ()
        self._parameters: dict[tuple[bytes, ...], dict[bytes, bytes]] = {}

    def remember(self, message: bytes) -> None:
        """Keep `message` if it is a setting, in place of the one that it overrides."""
        kind, number = message[0] & 0xF0, message[1]
        if kind == PROGRAM:
            self.program = message
        elif kind != CONTROLLER or (number >= ALL_SOUND_OFF and number != RESET_CONTROLLERS):
            return
        elif number in _RPN or number in _NRPN:
            self._choosers[number] = message
            pair = _RPN if number in _RPN else _NRPN
            self._chosen = tuple(self._choosers[half] for half in pair if half in self._choosers)
            return
        elif number == RESET_CONTROLLERS:
            self._choosers, self._chosen = {}, ()
        elif self._chosen and number in _DATA_ENTRY:
            _put_last(self._parameters.setdefault(self._chosen, {}), message)
            return
        elif self._chosen and number in _DATA_STEPS:
            return  # an instrument that kept its value would take the step twice
        _put_last(self._plain, message)

    def messages(self) -> list[bytes]:
        """Return what sets it all again, and leaves the same parameter chosen."""
        messages = list(self._plain.values())
        for chosen, entries in self._parameters.items():
            messages += [*chosen, *entries.values()]
        # The other kind's choice is kept too, as a later message may change only half of it.
        others = [each for each in self._choosers.values() if each not in self._chosen]
        return [*messages, *others, *self._chosen]


def _put_last(settings: dict[bytes, bytes], message: bytes) -> None:
    settings.pop(midi_bytes.subject(message), None)
    settings[midi_bytes.subject(message)] = message
