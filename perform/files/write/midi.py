"""Writes Standard MIDI Files of type 1: a track for tempo, meter and key, and one a voice.

The bytes are made here because mido writes a fifth as fast as notes are derived, and symusic
chooses the channels itself.
"""

import struct
from collections.abc import Iterable
from typing import BinaryIO

from perform.errors import PerformError
from perform.midi.sequencer import PULSES_PER_BEAT, TIME_SHIFT, Sequencer, message_bytes, pulse_of
from perform.music.beat import TICKS_PER_BEAT
from perform.music.memo import Memo
from perform.music.notes import Heading, Passage

_TEXT, _NAME, _END, _TEMPO, _METER, _KEY = 0x01, 0x03, 0x2F, 0x51, 0x58, 0x59
_LONGEST_WAIT = 0x0FFFFFFF
_MOST_BEATS = 100_000_000


def _variable_length(number: int) -> bytes:
    data = [number & 0x7F]
    while number := number >> 7:
        data.append(number & 0x7F | 0x80)
    return bytes(reversed(data))


def _meta(kind: int, data: bytes = b"") -> bytes:
    return bytes((0xFF, kind)) + _variable_length(len(data)) + data


def _wait(pulses: int) -> bytes:
    """A delta time. One too long for the format is bridged with empty texts."""
    if pulses > _MOST_BEATS * PULSES_PER_BEAT:
        raise PerformError(f"a MIDI file cannot hold a note or rest of over {_MOST_BEATS:,} beats")
    bridges, rest = divmod(pulses, _LONGEST_WAIT)
    return (_variable_length(_LONGEST_WAIT) + _meta(_TEXT)) * bridges + _variable_length(rest)


_WAITS, _MESSAGES = Memo(_wait), Memo(message_bytes, most=1 << 15)


class _Track:
    def __init__(self, name: str) -> None:
        self.data = bytearray(_wait(0) + _meta(_NAME, name.encode(errors="replace")))
        self._time = 0

    def add(self, messages: list[int]) -> None:
        data, last = self.data, self._time
        for message in messages:
            time = message >> TIME_SHIFT
            data += _WAITS[time - last]
            data += _MESSAGES[message & 0xFFFFFF]
            last = time
        self._time = last

    def add_meta(self, time: int, kind: int, data: bytes = b"") -> None:
        self.data += _wait(max(0, time - self._time)) + _meta(kind, data)
        self._time = max(time, self._time)


def write_midi(file: BinaryIO, heading: Heading, passages: Iterable[Passage]) -> None:
    """Write the passages as a Standard MIDI File."""
    sequencer = Sequencer(heading)
    voices = [_Track(voice.name) for voice in heading.voices]
    for by_voice in sequencer.messages(passages):
        for track, messages in zip(voices, by_voice, strict=True):
            track.add(messages)
    lead = _Track(heading.title)
    marks = [
        (time, _TEMPO, round(60_000_000 / tempo).to_bytes(3))
        for time, tempo in sequencer.tempos.items()
    ]
    for start, meter, key in heading.sections:
        top, bottom = meter
        click = min(255, 24 * meter.pulse // TICKS_PER_BEAT)  # in MIDI clocks
        marks.append((pulse_of(start), _METER, bytes((top, bottom.bit_length() - 1, click, 8))))
        marks.append((pulse_of(start), _KEY, struct.pack("b?", *key.signature())))
    for mark in sorted(marks):
        lead.add_meta(*mark)
    file.write(b"MThd" + struct.pack(">IHHH", 6, 1, len(voices) + 1, PULSES_PER_BEAT))
    for track in (lead, *voices):
        track.add_meta(sequencer.end, _END)
        file.write(b"MTrk" + struct.pack(">I", len(track.data)))
        file.write(track.data)
