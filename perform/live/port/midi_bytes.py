"""The MIDI messages that the port process has to recognise."""

from perform.music.general_midi import BANK_SELECT
from perform.music.general_midi import BEND as BEND
from perform.music.general_midi import CONTROLLER as CONTROLLER
from perform.music.general_midi import KEY_PRESSURE as KEY_PRESSURE
from perform.music.general_midi import NOTE_OFF as NOTE_OFF
from perform.music.general_midi import NOTE_ON as NOTE_ON
from perform.music.general_midi import PRESSURE as PRESSURE
from perform.music.general_midi import PROGRAM as PROGRAM

SYSTEM, SONG_POSITION, PULSE, START, CONTINUE, STOP = 0xF0, 0xF2, 0xF8, 0xFA, 0xFB, 0xFC

MODULATION, SUSTAIN, SOSTENUTO, SOFT_PEDAL = 1, 64, 66, 67
ALL_SOUND_OFF, RESET_CONTROLLERS, ALL_NOTES_OFF = 120, 121, 123

PULSES_PER_BEAT = 24
PULSES_PER_SIXTEENTH = 6


def subject(message: bytes) -> bytes:
    """Return what a channel message sets: a later one with the same subject overrides it."""
    return message[:2] if message[0] < PROGRAM else message[:1]


def selects_bank(status: int, data: tuple[int, ...] | bytes) -> bool:
    return status == CONTROLLER and len(data) == 2 and data[0] in BANK_SELECT


def at_rest(message: bytes) -> bytes | None:
    """For a pedal or the bend wheel, return the message that lets it go. Otherwise, None."""
    kind = message[0] & 0xF0
    if kind == BEND:
        return bytes((message[0], 0, 64))
    if kind == CONTROLLER and message[1] in (SUSTAIN, SOSTENUTO, SOFT_PEDAL):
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
    return status >= NOTE_OFF and len(message) == (2 if PROGRAM <= status < BEND else 3)
