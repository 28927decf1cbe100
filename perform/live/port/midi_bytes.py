"""Builds and recognises the bytes of the MIDI messages that the port process handles."""

from perform.live.port.protocol import Claim
from perform.music import general_midi as midi

SYSTEM, SONG_POSITION, PULSE, START, CONTINUE, STOP = 0xF0, 0xF2, 0xF8, 0xFA, 0xFB, 0xFC
"""The status bytes of system messages. `PULSE` is what the standard calls Timing Clock."""

ECHOED_CONTROLLERS = (midi.MODULATION, *midi.PEDALS)

PULSES_PER_BEAT = 24
PULSES_PER_SIXTEENTH = 6


def note_off(channel: int, pitch: int) -> bytes:
    """Return the message that releases a key."""
    return bytes((midi.NOTE_OFF | channel, pitch, midi.RELEASE_VELOCITY))


def subject(message: bytes) -> bytes:
    """Return what a channel message sets: a later one with the same subject overrides it."""
    return message[:2] if message[0] < midi.PROGRAM else message[:1]


def selects_bank(status: int, data: tuple[int, ...] | bytes) -> bool:
    """Tell whether a control is either half of a bank select."""
    return status == midi.CONTROLLER and len(data) == 2 and data[0] in midi.BANK_SELECT


def at_rest(message: bytes) -> bytes | None:
    """Return the message that lets a pedal or the bend wheel go, or None for any other message."""
    kind = message[0] & 0xF0
    if kind == midi.BEND:
        return bytes((message[0], 0, 64))
    if kind == midi.CONTROLLER and message[1] in midi.PEDALS:
        return bytes((message[0], message[1], 0))
    return None


def is_whole(message: bytes) -> bool:
    """Tell whether `message` is a well-formed channel message, or one of MIDI clock."""
    if not message or max(message[1:], default=0) > 127:
        return False
    status = message[0]
    if status >= SYSTEM:
        lengths = {SONG_POSITION: 3, PULSE: 1, START: 1, CONTINUE: 1, STOP: 1}
        return len(message) == lengths.get(status)
    length = 2 if midi.PROGRAM <= status < midi.BEND else 3
    return status >= midi.NOTE_OFF and len(message) == length


def is_claimed(message: bytes, claims: tuple[Claim, ...]) -> bool:
    """Tell whether `message` works a control, and so is no part of the player's music."""
    kind = {midi.NOTE_ON: "note", midi.CONTROLLER: "cc"}.get(message[0] & 0xF0)
    return any((kind, message[1], channel) in claims for channel in (None, message[0] & 0x0F))
