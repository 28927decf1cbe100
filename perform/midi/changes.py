"""Encodes controller changes, program changes and pitch bends as MIDI data."""

from perform.music.general_midi import BEND, CONTROLLER, PROGRAM
from perform.music.notes import Change


def change_message(change: Change) -> tuple[int, int, int]:
    """Return the status, without its channel, and the two data bytes of any change but a tempo."""
    if change.kind == "cc":
        return CONTROLLER, change.controller, int(change.value)
    if change.kind == "program":
        return PROGRAM, int(change.value), 0
    position = min(0x3FFF, round(0x2000 * (1 + change.value)))
    return BEND, position & 0x7F, position >> 7
