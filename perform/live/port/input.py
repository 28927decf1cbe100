"""Reports the player's MIDI messages with their beats, and echoes them to a voice."""

from collections.abc import Callable

from perform.live.port import midi_bytes
from perform.live.port.beat_timeline import BeatTimeline
from perform.live.port.held_notes import HeldNotes
from perform.live.port.protocol import InputMessage, Wiring
from perform.live.port.voice import PortVoice
from perform.music import general_midi as midi

_ECHOED_KINDS = (midi.KEY_PRESSURE, midi.PRESSURE, midi.BEND)


class InputState:
    """The keys and pedals that are down at one input, and where each was echoed."""

    def __init__(
        self,
        port: str,
        timeline: BeatTimeline,
        voices: dict[str, PortVoice],
        report: Callable[[InputMessage], None],
    ) -> None:
        self._port, self._timeline, self._voices, self._report = port, timeline, voices, report
        self._releases: dict[bytes, None] = {}  # the messages that would let go of what is down
        # Each echo is released where it began, however the wiring changes meanwhile.
        self._echoes: dict[bytes, tuple[HeldNotes, int]] = {}
        self._pedalled: set[HeldNotes] = set()

    def receive(self, time: float, message: bytes, wiring: Wiring, now: float) -> None:
        """Echo a channel message that came at `time`, as `wiring` says, and report it."""
        kind = message[0] & 0xF0
        name = (midi.is_drums(message) and wiring.drums_thru) or wiring.thru
        thru = self._voices.get(name) if name else None
        if wiring.claimed and midi_bytes.is_claimed(message, wiring.claimed):
            thru = None
        if kind in (midi.NOTE_ON, midi.NOTE_OFF):
            self._receive_key(message, thru, now)
        else:
            self._receive_control(message, wiring, thru, now)
        self._report(InputMessage(time, self._timeline.beat_at(time), self._port, message))

    def is_release(self, message: bytes) -> bool:
        """Tell whether a message releases a key, a pedal or the wheel that is held."""
        kind = message[0] & 0xF0
        if kind == midi.NOTE_OFF or (kind == midi.NOTE_ON and not message[2]):
            message = midi_bytes.note_off(message[0] & 0x0F, message[1])
        return message in self._releases

    def lift_pedals(self, now: float) -> None:
        """Let go of the echoed pedals, whose own release might no longer reach them."""
        for held in self._pedalled:
            held.lift_pedals(self, now)
        self._pedalled.clear()

    def release_all(self, now: float) -> None:
        """Release all that is held, as if the player had, since the input has gone."""
        for release in list(self._releases):
            self.receive(now, release, Wiring({}), now)
        self.lift_pedals(now)

    def _receive_key(self, message: bytes, thru: PortVoice | None, now: float) -> None:
        status, pitch, velocity = message
        release = midi_bytes.note_off(status & 0x0F, pitch)
        self._releases.pop(release, None)
        if echo := self._echoes.pop(release, None):
            held, channel = echo
            held.release(channel, pitch, (self, release), now)
        if status & 0xF0 == midi.NOTE_ON and velocity:
            self._releases[release] = None
            if thru:
                held, channel = self._echoes[release] = thru.held, thru.route.channel
                held.note_on(channel, pitch, velocity, now)
                held.hold(channel, pitch, (self, release))

    def _receive_control(
        self, message: bytes, wiring: Wiring, thru: PortVoice | None, now: float
    ) -> None:
        kind, data = message[0] & 0xF0, message[1:]
        rest = midi_bytes.at_rest(message)
        if rest == message:
            self._releases.pop(message, None)
        elif rest is not None:
            self._releases[rest] = None
        echoes: list[tuple[PortVoice | None, bytes]] = []
        if kind == midi.CONTROLLER:
            for controller, name, becomes in wiring.passed:
                if controller == data[0]:
                    number = controller if becomes is None else becomes
                    echoes.append((self._voices.get(name), bytes((number, data[1]))))
            if not echoes and data[0] in midi_bytes.ECHOED_CONTROLLERS:
                echoes.append((thru, data))
        elif kind in _ECHOED_KINDS:
            echoes.append((thru, data))
        for voice, echoed in echoes:
            if voice:
                voice.control(kind, echoed, now, player=self)
                if midi_bytes.selects_bank(kind, echoed):
                    voice.repeat_program(now)
                self._pedalled.add(voice.held)
