"""What comes in from the player: stamped for the conductor, and echoed to a voice."""

from collections.abc import Callable

from perform.live.port import midi_bytes as midi
from perform.live.port.clocks.internal import BeatLine
from perform.live.port.held_notes import HeldNotes
from perform.live.port.protocol import InputMessage, Wiring
from perform.live.port.voice import PortVoice
from perform.music.general_midi import RELEASE_VELOCITY

_ECHOED_KINDS = (midi.KEY_PRESSURE, midi.PRESSURE, midi.BEND)
_ECHOED_CONTROLLERS = (midi.MODULATION, midi.SUSTAIN, midi.SOSTENUTO, midi.SOFT_PEDAL)


class InputState:
    """The hands and feet at one input."""

    def __init__(
        self,
        port: str,
        line: BeatLine,
        voices: dict[str, PortVoice],
        report: Callable[[InputMessage], None],
    ) -> None:
        self._port, self._line, self._voices, self._report = port, line, voices, report
        self._held: dict[bytes, None] = {}  # the messages that would let go of what is down
        # Each echo is released where it was struck, however the wiring changes meanwhile.
        self._echoes: dict[bytes, tuple[HeldNotes, int]] = {}
        self._pedalled: set[HeldNotes] = set()

    def hear(self, time: float, message: bytes, wiring: Wiring, now: float) -> None:
        kind = message[0] & 0xF0
        thru = self._voices.get(wiring.thru) if wiring.thru is not None else None
        if wiring.claimed and is_claimed(message, wiring):
            thru = None
        if kind in (midi.NOTE_ON, midi.NOTE_OFF):
            self._hear_key(message, thru, now)
        else:
            self._hear_control(message, wiring, thru, now)
        self._report(InputMessage(time, self._line.beat_at(time), self._port, message))

    def lets_go(self, message: bytes) -> bool:
        """Tell whether a message releases a key, a pedal or the wheel that is held."""
        if message[0] & 0xE0 == midi.NOTE_OFF:
            is_release = message[0] & 0xF0 == midi.NOTE_OFF or not message[2]
            return is_release and _release_of(message) in self._held
        return message in self._held

    def lift_pedals(self, now: float) -> None:
        """Let go of the echoed pedals, whose own release might no longer reach them."""
        for outlet in self._pedalled:
            outlet.lift_pedals(self, now)
        self._pedalled.clear()

    def let_go(self, now: float) -> None:
        """Release all that is held, as if the player had, since the input has gone."""
        for release in list(self._held):
            self.hear(now, release, Wiring({}), now)
        self.lift_pedals(now)

    def _hear_key(self, message: bytes, thru: PortVoice | None, now: float) -> None:
        _, pitch, velocity = message
        release = _release_of(message)
        self._held.pop(release, None)
        if echo := self._echoes.pop(release, None):
            outlet, channel = echo
            outlet.release(channel, pitch, (self, release), now)
        if message[0] & 0xF0 == midi.NOTE_ON and velocity:
            self._held[release] = None
            if thru:
                outlet, channel = self._echoes[release] = thru.outlet, thru.route.channel
                outlet.strike(channel, pitch, velocity, now)
                outlet.hold(channel, pitch, (self, release))

    def _hear_control(
        self, message: bytes, wiring: Wiring, thru: PortVoice | None, now: float
    ) -> None:
        kind, data = message[0] & 0xF0, message[1:]
        rest = midi.at_rest(message)
        if rest == message:
            self._held.pop(message, None)
        elif rest is not None:
            self._held[rest] = None
        echoes: list[tuple[PortVoice | None, bytes]] = []
        if kind == midi.CONTROLLER:
            for controller, name, becomes in wiring.passed:
                if controller == data[0]:
                    number = controller if becomes is None else becomes
                    echoes.append((self._voices.get(name), bytes((number, data[1]))))
        if kind in _ECHOED_KINDS or (
            kind == midi.CONTROLLER and data[0] in _ECHOED_CONTROLLERS and not echoes
        ):
            echoes.append((thru, data))
        for voice, echoed in echoes:
            if voice:
                voice.control(kind, echoed, now, player=self)
                if midi.selects_bank(kind, echoed):
                    voice.repeat_program(now)
                self._pedalled.add(voice.outlet)


def _release_of(note: bytes) -> bytes:
    return bytes((midi.NOTE_OFF | note[0] & 0x0F, note[1], RELEASE_VELOCITY))


def is_claimed(message: bytes, wiring: Wiring) -> bool:
    kind = {midi.NOTE_ON: "note", midi.CONTROLLER: "cc"}.get(message[0] & 0xF0)
    return any(
        (kind, message[1], channel) in wiring.claimed for channel in (None, message[0] & 0x0F)
    )
