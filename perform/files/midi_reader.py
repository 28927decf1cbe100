"""Reads a MIDI file as a work: notes in exact beats and in seconds, and the raw messages."""

from collections import defaultdict, deque
from fractions import Fraction
from operator import itemgetter
from statistics import fmean
from typing import NamedTuple

from perform.files.midi_chunks import Track, read_chunks
from perform.models.tonality import key_of_playing
from perform.music.beat import to_beats
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.memo import Memo
from perform.music.playing import PlayedNote
from perform.music.score import Meter, Note, Voice
from perform.music.status import NOTE_OFF, NOTE_ON, PROGRAM
from perform.music.tempo_map import TempoMap, playable_tempo
from perform.music.work import Work, distinct_names

_TRACK_NAME, _TEMPO, _METER, _KEY = 0x03, 0x51, 0x58, 0x59
_DEFAULT_MICROSECONDS = 500_000
_DROP_FRAME = 29


class _Stroke(NamedTuple):
    start: int
    track: int
    channel: int
    pitch: int
    end: int
    velocity: int


def read_midi(data: bytes, title: str) -> Work:
    midi_format, division, tracks = read_chunks(data)
    if midi_format == 2:
        tracks = _in_turn(tracks)
    messages = sorted((each for track in tracks for each in track.messages), key=itemgetter(0))
    strokes = sorted(each for pair in enumerate(tracks) for each in _strokes(*pair))
    first = strokes[0].start if strokes else 0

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

    parts = _parts(tracks, strokes, messages)
    beats, seconds = Memo[int, Fraction](lambda pulses: pulses / a_beat), Memo(clock.seconds)
    notes, played = [], []
    for start, track, channel, pitch, end, velocity in strokes:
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
        key_of_playing(played, signatures[0] if signatures else None),
        meter,
        playable_tempo(6e7 / opening),
        barlines,
        recording=tuple((seconds[pulses], message) for pulses, message in messages),
    )


def _bars(tracks: list[Track], first: int, a_beat: Fraction) -> tuple[Meter, tuple[Fraction, ...]]:
    """The meter, and the first barlines if a pickup is written as one short bar."""
    written = ((pulses, Meter(data[0], 2 ** data[1])) for pulses, data in _metas(tracks, _METER, 2))
    meters = [(pulses, meter) for pulses, meter in written if meter.top and meter.bottom <= 64]
    opening = [Meter(), *(meter for pulses, meter in meters if pulses <= first)][-1]
    for pulses, meter in [each for each in meters if each[0] > first][:1]:
        if pulses / a_beat == to_beats(opening.bar) < to_beats(meter.bar):
            return meter, (to_beats(opening.bar - meter.bar), to_beats(opening.bar))
    return opening, ()


def _in_turn(tracks: list[Track]) -> list[Track]:
    """The tracks of format 2 are separate sequences, so each starts when the last has ended."""
    moved, start = [], 0
    for messages, metas, end in tracks:
        afresh = (start, _TEMPO, _DEFAULT_MICROSECONDS.to_bytes(3))
        moved.append(
            Track(
                [(start + pulses, message) for pulses, message in messages],
                [afresh, *((start + pulses, kind, data) for pulses, kind, data in metas)],
                start + end,
            )
        )
        start += end
    return moved


def _metas(tracks: list[Track], wanted: int, size: int) -> list[tuple[int, bytes]]:
    found = [
        (pulses, data)
        for track in tracks
        for pulses, kind, data in track.metas
        if kind == wanted and len(data) >= size
    ]
    return sorted(found, key=itemgetter(0))


def _opening(tracks: list[Track], kind: int, first_note: int) -> list[bytes]:
    """The signatures up to the first note, the latest first."""
    return [data for pulses, data in reversed(_metas(tracks, kind, 2)) if pulses <= first_note]


def _strokes(number: int, track: Track) -> list[_Stroke]:
    """Each release ends the oldest stroke of its key; a stroke with none lasts out the track."""
    down: dict[tuple[int, int], deque[tuple[int, int]]] = defaultdict(deque)
    strokes = []
    for pulses, message in track.messages:
        kind = message[0] & 0xF0
        if kind not in (NOTE_ON, NOTE_OFF):
            continue
        key = message[0] - kind + 1, message[1]
        if kind == NOTE_ON and message[2]:
            down[key].append((pulses, message[2]))
        elif down[key]:
            start, velocity = down[key].popleft()
            strokes.append(_Stroke(start, number, *key, pulses, velocity))
    for key, left in down.items():
        strokes += [_Stroke(start, number, *key, track.end, velocity) for start, velocity in left]
    return strokes


def _parts(
    tracks: list[Track], strokes: list[_Stroke], messages: list[tuple[int, bytes]]
) -> dict[tuple[int, int], Voice]:
    """A part for each channel of each track: the highest first, and drums last."""
    pitches = defaultdict(list)
    for stroke in strokes:
        pitches[stroke.track, stroke.channel].append(stroke.pitch)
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


def _name(track: Track) -> str:
    name = next((data for _, kind, data in track.metas if kind == _TRACK_NAME), b"")
    return "".join(filter(str.isprintable, name.decode(errors="replace"))).strip()
