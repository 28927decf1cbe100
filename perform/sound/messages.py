"""Decodes the MIDI messages that the synthesizers respond to, and names their controllers."""

from perform.music.general_midi import BEND as BEND
from perform.music.general_midi import CONTROLLER as CONTROLLER
from perform.music.general_midi import NOTE_OFF as NOTE_OFF
from perform.music.general_midi import NOTE_ON as NOTE_ON
from perform.music.general_midi import PRESSURE as PRESSURE
from perform.music.general_midi import PROGRAM as PROGRAM

MODULATION, VOLUME, PAN, EXPRESSION, PEDAL, BRIGHTNESS = 1, 7, 10, 11, 64, 74
DATA_ENTRY, NRPN_FINE, NRPN, RPN_FINE, RPN = 6, 98, 99, 100, 101
ALL_SOUND_OFF, RESET_CONTROLLERS, ALL_NOTES_OFF = 120, 121, 123

DRUM_CHANNEL = 9  # counted from 0, as in a status byte

_LENGTHS = {NOTE_OFF: 3, NOTE_ON: 3, CONTROLLER: 3, PROGRAM: 2, PRESSURE: 2, BEND: 3}


def decode(message: bytes) -> tuple[int, int, int, int]:
    """Return a message's kind, channel and two data bytes. The kind is 0 if it is of no use.

    A note-on without velocity comes back as the note-off that it means.
    """
    kind = message[0] & 0xF0 if message else 0
    length = _LENGTHS.get(kind)
    if length is None or len(message) < length:
        return 0, 0, 0, 0
    first, second = message[1], message[2] if length == 3 else 0
    if (first | second) & 0x80:
        return 0, 0, 0, 0
    if kind == NOTE_ON and second == 0:
        kind = NOTE_OFF
    return kind, message[0] & 0x0F, first, second
