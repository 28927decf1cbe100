"""Decodes the MIDI messages that the synthesizers respond to."""

from perform.music.general_midi import BEND, CONTROLLER, NOTE_OFF, NOTE_ON, PRESSURE, PROGRAM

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
