"""Takes a Standard MIDI File apart into tracks of events.

General libraries refuse much that players accept: RMID wrappers, SMPTE time, unknown chunks and
odd meta events. Here a meta event stays as bytes until someone asks what it means.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from perform.errors import PerformError

META, END_OF_TRACK = 0xFF, 0x2F
_SYSEX = (0xF0, 0xF7)
_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}


class Track(NamedTuple):
    """Channel messages and meta events (a kind and its data), each at a count of pulses."""

    messages: list[tuple[int, bytes]]
    metas: list[tuple[int, int, bytes]]
    end: int


class MidiChunks(NamedTuple):
    format: int
    division: int
    """Pulses a beat; or, with the top bit set, an SMPTE frame rate and pulses a frame."""
    tracks: list[Track]


def is_midi(data: bytes) -> bool:
    return data.startswith(b"MThd") or (data.startswith(b"RIFF") and data[8:12] == b"RMID")


def read_chunks(data: bytes) -> MidiChunks:
    start = data.find(b"MThd", 0, 4096)  # RMID and MacBinary put a header of their own first
    if start < 0:
        raise PerformError("this is not a MIDI file: it has no MThd header")
    chunks = _chunks(data, start)
    _, header = next(chunks, (b"", b""))
    if len(header) < 6:
        raise PerformError("the MIDI file is cut short in its header")
    midi_format, promised, division = struct.unpack_from(">HHH", header)
    if midi_format > 2:
        raise PerformError(f"there is no MIDI file format {midi_format}")
    if not (division & 0xFF if division & 0x8000 else division):
        raise PerformError("the MIDI file's header gives a beat no pulses")
    bodies = [body for name, body in chunks if name == b"MTrk"]
    tracks = [_track(body, number) for number, body in enumerate(bodies, 1)]
    if len(tracks) < promised:
        raise PerformError(f"the MIDI file is cut short: it has {len(tracks)} of {promised} tracks")
    return MidiChunks(midi_format, division, tracks)


def _chunks(data: bytes, at: int) -> Iterator[tuple[bytes, bytes]]:
    while at + 8 <= len(data):
        name, size = struct.unpack_from(">4sI", data, at)
        if not name.isascii() or not name.decode().isprintable():
            return  # padding after the last chunk
        body = data[at + 8 : at + 8 + size]
        # Some programs give a whole track too great a size.
        if name == b"MTrk" and len(body) < size and bytes([META, END_OF_TRACK]) not in body[-3:]:
            raise PerformError(f"the MIDI file is cut short, by {size - len(body):,} bytes or more")
        yield name, body
        at += 8 + size


def _number(body: bytes, at: int) -> tuple[int, int]:
    """A variable-length number, and where it ends."""
    number = 0
    for end in range(at, at + 4):
        number = number << 7 | body[end] & 0x7F
        if body[end] < 0x80:
            return number, end + 1
    raise ValueError("a number of more than four bytes")


def _track(body: bytes, number: int) -> Track:
    messages, metas = [], []
    at = pulses = 0
    running = b""
    try:
        while at < len(body):
            wait, at = _number(body, at)
            pulses += wait
            status = body[at]
            at += status >= 0x80
            if status == META:
                kind = body[at]
                if kind == END_OF_TRACK:
                    break
                size, at = _number(body, at + 1)
                metas.append((pulses, kind, body[at : at + size]))
            elif status in _SYSEX:
                size, at = _number(body, at)
            elif status > 0xF0:
                size = _SYSTEM_DATA_BYTES.get(status, 0)
            else:
                running = bytes([status]) if status >= 0x80 else running
                if not running:
                    raise ValueError("data with no status byte")
                size = 1 if 0xC0 <= running[0] < 0xE0 else 2
                if not body[at : at + size].isascii():
                    raise ValueError("a data byte over 127")
                messages.append((pulses, running + body[at : at + size]))
            at += size
            if at > len(body):
                raise IndexError
    except (IndexError, ValueError) as error:
        problem = error if isinstance(error, ValueError) else "an event runs past its end"
        raise PerformError(f"track {number} is damaged at byte {at:,}: {problem}") from None
    return Track(messages, metas, pulses)
