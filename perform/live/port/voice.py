"""Where a voice sounds, and what its instrument has been told."""

from collections.abc import Hashable

from perform.live.port.held_notes import HeldNotes
from perform.live.port.midi_bytes import PROGRAM, at_rest, is_whole
from perform.live.port.protocol import Route
from perform.live.port.settings import ChannelSettings


class PortVoice:
    """Remembers its settings, to send them again when an instrument is plugged back in."""

    def __init__(self, route: Route) -> None:
        self.route = route._replace(program=None)
        self.outlet = HeldNotes(None)
        self._settings = ChannelSettings()
        self._pedals: dict[bytes, bytes] = {}  # as written, even while the voice is silent
        self._has_sounded = False
        self._strays: set[int] = set()  # pitches whose note-offs wait for the port

    def follow(self, route: Route, outlet: HeldNotes, now: float) -> None:
        """Take a route, which may be the same one, and the outlet that it now leads to."""
        old, self.route = self.route, route
        moved = (old.port, old.channel) != (route.port, route.channel)
        if moved:
            self.lift_pedals(now, forget=True)
            self._settings = ChannelSettings()
            self._has_sounded, self._strays = False, set()
        if outlet is not self.outlet:
            if self._has_sounded and self.outlet.output:
                self._strays |= self.outlet.recent_keys(route.channel, now)
            self.outlet = outlet
            if outlet.output:
                # Another voice on this channel may have released them already.
                for pitch in sorted(self._strays - outlet.recent_keys(route.channel, now)):
                    outlet.note_off(route.channel, pitch, now)
                self._strays.clear()
            if self._has_sounded:
                outlet.silence(route.channel, now)  # for the note-offs that it missed
            for message in self._settings.messages():
                outlet.control(message, self, now)
        self._has_sounded |= outlet.output is not None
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
        """Send a control: the grammar's, or that of a `player`, who answers for their own pedal."""
        if not all(0 <= byte <= 127 for byte in data):
            return
        message = bytes((status | self.route.channel, *data))
        if not is_whole(message):
            return
        rest = at_rest(message)
        if rest is None:
            self._settings.remember(message)
        elif player is None:
            if rest == message:
                self._pedals.pop(rest, None)
            else:
                self._pedals[rest] = message
            if silent:
                return
        self.outlet.control(message, player or self, due)

    def repeat_program(self, due: float) -> None:
        """Send the program again, without which a bank select does nothing."""
        if program := self._settings.program:
            self.control(PROGRAM, program[1:], due)

    def release_stray(self, pitch: int, due: float) -> None:
        """Release a key that we do not hold: now, or as soon as the port is there."""
        if self.outlet.output:
            self.outlet.note_off(self.route.channel, pitch, due)
        else:
            self._has_sounded = True
            self._strays.add(pitch)

    def lift_pedals(self, due: float, *, forget: bool = False) -> None:
        """Let go of pedal and bend, until `restore_pedals` unless we `forget` them."""
        self.outlet.lift_pedals(self, due)
        if forget:
            self._pedals.clear()

    def restore_pedals(self, due: float) -> None:
        for message in self._pedals.values():
            if not self.outlet.is_pressed(message):
                self.outlet.control(message, self, due)
