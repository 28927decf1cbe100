"""Reads a MIDI file as a work: notes in exact beats and in seconds, and the raw messages.

It takes the bytes apart itself, since general libraries refuse much that players accept: RMID
wrappers, SMPTE time, unknown chunks and odd meta events. Here a meta event stays as bytes until
someone asks what it means.
"""

import struct
from collections import defaultdict, deque
from collections.abc import Iterator
from fractions import Fraction
from operator import itemgetter
from statistics import fmean
from typing import NamedTuple

from perform.errors import PerformError
from perform.models.analysis.keys import key_of_notes
from perform.music.beat import to_beats
from perform.music.general_midi import BEND, DRUM_CHANNEL, NOTE_OFF, NOTE_ON, PROGRAM
from perform.music.memo import Memo
from perform.music.notes import Meter, Note, PlayedNote, Voice
from perform.music.tempo_map import TempoMap, playable_tempo
from perform.music.work import Work, distinct_names

_META, _END_OF_TRACK = 0xFF, 0x2F
_TRACK_NAME, _TEMPO, _METER, _KEY = 0x03, 0x51, 0x58, 0x59
_DEFAULT_MICROSECONDS = 500_000
_DROP_FRAME = 29
_SYSEX = (0xF0, 0xF7)
_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}


class _Track(NamedTuple):
    """Channel messages and meta events (a kind and its data), each at a count of pulses."""

    messages: list[tuple[int, bytes]]
    metas: list[tuple[int, int, bytes]]
    end: int


def is_midi(data: bytes) -> bool:
    """Return whether a file's first 12 bytes are those of a MIDI file."""
    return data.startswith(b"MThd") or (data.startswith(b"RIFF") and data[8:12] == b"RMID")


def _read_chunks(data: bytes) -> tuple[int, int, list[_Track]]:
    """Return the file's format, division and tracks.

    The division is pulses a beat; or, with the top bit set, an SMPTE frame rate and pulses a frame.
    """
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
    return midi_format, division, tracks


def _chunks(data: bytes, at: int) -> Iterator[tuple[bytes, bytes]]:
    while at + 8 <= len(data):
        name, size = struct.unpack_from(">4sI", data, at)
        if not name.isascii() or not name.decode().isprintable():
            return  # padding after the last chunk
        body = data[at + 8 : at + 8 + size]
        # Some programs give a whole track too great a size.
        if name == b"MTrk" and len(body) < size and bytes([_META, _END_OF_TRACK]) not in body[-3:]:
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


def _track(body: bytes, number: int) -> _Track:
    messages, metas = [], []
    at = pulses = 0
    running = b""
    try:
        while at < len(body):
            wait, at = _number(body, at)
            pulses += wait
            status = body[at]
            at += status >= 0x80
            if status == _META:
                kind = body[at]
                if kind == _END_OF_TRACK:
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
                size = 1 if PROGRAM <= running[0] < BEND else 2
                if not body[at : at + size].isascii():
                    raise ValueError("a data byte over 127")
                messages.append((pulses, running + body[at : at + size]))
            at += size
            if at > len(body):
                raise IndexError
    except (IndexError, ValueError) as error:
        problem = error if isinstance(error, ValueError) else "an event runs past its end"
        raise PerformError(f"track {number} is damaged at byte {at:,}: {problem}") from None
    return _Track(messages, metas, pulses)


class _KeyPress(NamedTuple):
    start: int
    track: int
    channel: int
    pitch: int
    end: int
    velocity: int


def read_midi(data: bytes, title: str) -> Work:
    """Return the work in the bytes of a MIDI file, with a part for each channel of each track."""
    midi_format, division, tracks = _read_chunks(data)
    if midi_format == 2:
        tracks = _concatenated(tracks)
    messages = sorted((each for track in tracks for each in track.messages), key=itemgetter(0))
    presses = sorted(each for pair in enumerate(tracks) for each in _key_presses(*pair))
    first = presses[0].start if presses else 0

    tempos = [
        (pulses, int.from_bytes(data[:3]))
        for pulses, data in _metas(tracks, _TEMPO, 3)
        if any(data[:3])
    ]
    opening = [_DEFAULT_MICROSECONDS, *(each for pulses, each in tempos if pulses <= first)][-1]
    if division & 0x8000:
        frames = 256 - (division >> 8)
        a_second = (Fraction(30_000, 1001) if frames == _DROP_FRAME else frames) * (division & 0xFF)
        a_beat = a_second * Fraction(opening, 10**6)
        clock = TempoMap(float(1 / a_second), ())
    else:
        a_beat = Fraction(division)
        clock = TempoMap(
            _DEFAULT_MICROSECONDS / 1e6 / division,
            [(pulses, each / 1e6 / division) for pulses, each in tempos],
        )

    parts = _parts(tracks, presses, messages)
    beats, seconds = Memo[int, Fraction](lambda pulses: pulses / a_beat), Memo(clock.seconds)
    notes, played = [], []
    for start, track, channel, pitch, end, velocity in presses:
        voice = parts[track, channel].name
        notes.append(Note(beats[start], beats[end - start], pitch, velocity, voice, channel, ""))
        length = seconds[end] - seconds[start]
        played.append(PlayedNote(seconds[start], length, pitch, velocity, channel))

    meter, barlines = _bars(tracks, first, a_beat)
    signatures = [int.from_bytes(data[:1], signed=True) for data in _opening(tracks, _KEY, first)]
    return Work(
        title,
        tuple(parts.values()),
        tuple(notes),
        tuple(played),
        key_of_notes(played, signatures[0] if signatures else None),
        meter,
        playable_tempo(6e7 / opening),
        barlines,
        recording=tuple((seconds[pulses], message) for pulses, message in messages),
    )


def _bars(tracks: list[_Track], first: int, a_beat: Fraction) -> tuple[Meter, tuple[Fraction, ...]]:
    """The meter, and the first barlines if a pickup is written as one short bar."""
    written = ((pulses, Meter(data[0], 2 ** data[1])) for pulses, data in _metas(tracks, _METER, 2))
    meters = [(pulses, meter) for pulses, meter in written if meter.top and meter.bottom <= 64]
    opening = [Meter(), *(meter for pulses, meter in meters if pulses <= first)][-1]
    for pulses, meter in [each for each in meters if each[0] > first][:1]:
        if pulses / a_beat == to_beats(opening.bar) < to_beats(meter.bar):
            return meter, (to_beats(opening.bar - meter.bar), to_beats(opening.bar))
    return opening, ()


def _concatenated(tracks: list[_Track]) -> list[_Track]:
    """The tracks of format 2 are separate sequences, so each starts when the last has ended."""
    moved, start = [], 0
    for messages, metas, end in tracks:
        afresh = (start, _TEMPO, _DEFAULT_MICROSECONDS.to_bytes(3))
        messages = [(start + pulses, message) for pulses, message in messages]
        metas = [afresh, *((start + pulses, kind, data) for pulses, kind, data in metas)]
        moved.append(_Track(messages, metas, start + end))
        start += end
    return moved


def _metas(tracks: list[_Track], wanted: int, size: int) -> list[tuple[int, bytes]]:
    found = [
        (pulses, data)
        for track in tracks
        for pulses, kind, data in track.metas
        if kind == wanted and len(data) >= size
    ]
    return sorted(found, key=itemgetter(0))


def _opening(tracks: list[_Track], kind: int, first_note: int) -> list[bytes]:
    """The signatures up to the first note, the latest first."""
    return [data for pulses, data in reversed(_metas(tracks, kind, 2)) if pulses <= first_note]


def _key_presses(number: int, track: _Track) -> list[_KeyPress]:
    """Each release ends the oldest press of its key; a press with none lasts out the track."""
    down: dict[tuple[int, int], deque[tuple[int, int]]] = defaultdict(deque)
    presses = []
    for pulses, message in track.messages:
        kind = message[0] & 0xF0
        if kind not in (NOTE_ON, NOTE_OFF):
            continue
        key = message[0] - kind + 1, message[1]
        if kind == NOTE_ON and message[2]:
            down[key].append((pulses, message[2]))
        elif down[key]:
            start, velocity = down[key].popleft()
            presses.append(_KeyPress(start, number, *key, pulses, velocity))
    for key, left in down.items():
        presses += [_KeyPress(start, number, *key, track.end, velocity) for start, velocity in left]
    return presses


def _parts(
    tracks: list[_Track], presses: list[_KeyPress], messages: list[tuple[int, bytes]]
) -> dict[tuple[int, int], Voice]:
    """A part for each channel of each track: the highest first, and drums last."""
    pitches = defaultdict(list)
    for press in presses:
        pitches[press.track, press.channel].append(press.pitch)
    order = sorted(pitches, key=lambda part: (part[1] == DRUM_CHANNEL, -fmean(pitches[part])))
    programs = {
        message[0] - PROGRAM + 1: message[1]
        for _, message in reversed(messages)
        if message[0] & 0xF0 == PROGRAM
    }
    names = distinct_names(_name(tracks[track]) or f"channel {channel}" for track, channel in order)
    return {
        (track, channel): Voice(name, channel, programs.get(channel))
        for (track, channel), name in zip(order, names, strict=True)
    }


def _name(track: _Track) -> str:
    name = next((data for _, kind, data in track.metas if kind == _TRACK_NAME), b"")
    return "".join(filter(str.isprintable, name.decode(errors="replace"))).strip()
