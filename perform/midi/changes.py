"""Controller changes and pitch bends as MIDI data."""

from perform.music.score import Change

NOTE_OFF, NOTE_ON, CONTROL_CHANGE, PROGRAM_CHANGE, PITCH_BEND = 0x80, 0x90, 0xB0, 0xC0, 0xE0


def change_message(change: Change) -> tuple[int, int, int]:
    """The status, without its channel, and the two data bytes of any change but a tempo."""
    if change.kind == "cc":
        return CONTROL_CHANGE, change.controller, int(change.value)
    if change.kind == "program":
        return PROGRAM_CHANGE, int(change.value), 0
    position = min(0x3FFF, round(0x2000 * (1 + change.value)))
    return PITCH_BEND, position & 0x7F, position >> 7
