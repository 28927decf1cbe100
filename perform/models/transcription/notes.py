"""Makes notes of steady pitches: joins their pieces, corrects the tuning, and finds the rhythm."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from perform.models.analysis.beats import beats_of
from perform.models.analysis.keys import members
from perform.models.numeric import Floats, Ints
from perform.models.transcription.tones import SteadyPitch
from perform.music.beat import nearest_tick, to_beats, to_ticks
from perform.music.key import MusicalKey
from perform.music.lengths import meant_lengths
from perform.music.notes import PlayedNote

_UNBROKEN, _LINGERING = 3, 30  # frames between two pieces of a note, and before its tail
_STRUCK, _STRUCK_HARD = 0.7, 2  # attacks
_SAME_PITCH = 0.6  # semitones
_SCOOP, _SCOOP_FRAMES = 3, 10  # a singer slides into a note from so near, and so quickly
_RING = 12  # decibels under the note before
_SOFT, _FAINT = 10, 30  # decibels under the loud notes
_HIGHEST_HUM, _FAR_UNDER = 48, 7
_CLEAR = 0.1  # noise has no tone that is so clear

# How closely notes keep to one tuning, from 0 to 1. Errors of a fifth of a semitone give 0.45.
_SCATTERED, _AGREED = 0.35, 0.6
_EITHER_WAY = 0.3  # semitones: so sharp a performance may as well be a flat one

_LONE_NOTE_TEMPO = 100
_LEAST_STEP = Fraction(1, 8)


def join_tones(tones: Iterable[SteadyPitch]) -> list[SteadyPitch]:
    """Join the pieces of each note into one tone, and drop those that are background noise."""
    notes: list[SteadyPitch] = []
    for tone in tones:
        last = notes[-1] if notes else None
        if last and _is_tail(last, tone):
            notes[-1] = last._replace(end=tone.end)
        elif not last or tone.start - last.end > _UNBROKEN or tone.attack >= _STRUCK:
            notes.append(tone)
        elif _goes_on(last, tone):
            longer = max(last, tone, key=lambda each: each.frames)
            level = max(last.level, tone.level)
            notes[-1] = longer._replace(start=last.start, end=tone.end, level=level)
        elif tone.level > last.level - _RING:  # else an earlier note is still ringing
            notes.append(tone)
    return _foreground(notes) if any(note.clarity >= _CLEAR for note in notes) else []


def loud_level(notes: Sequence[SteadyPitch]) -> float:
    """Return the level of the loud notes: the 90th percentile, in decibels."""
    return float(np.quantile([note.level for note in notes], 0.9))


def _foreground(notes: Sequence[SteadyPitch]) -> list[SteadyPitch]:
    """Drop what is faint, or is soft and far under the melody: mains hum, or a creak."""
    loud = loud_level(notes)
    lowest = min(note.pitch for note in notes if note.level > loud - _SOFT)
    hum = min(_HIGHEST_HUM, lowest - _FAR_UNDER)
    return [note for note in notes if note.level > loud - _FAINT and note.pitch > hum]


def _is_tail(last: SteadyPitch, tone: SteadyPitch) -> bool:
    """A string that dies away beats, and the beats look like soft attacks."""
    return (
        abs(tone.pitch - last.pitch) < _SAME_PITCH
        and tone.start - last.end <= _LINGERING
        and tone.level < last.level - _RING
        and tone.attack < _STRUCK_HARD
    )


def _goes_on(last: SteadyPitch, tone: SteadyPitch) -> bool:
    is_scoop = last.frames < min(_SCOOP_FRAMES, tone.frames)
    return abs(tone.pitch - last.pitch) < (_SCOOP if is_scoop else _SAME_PITCH)


def in_tune(notes: Sequence[SteadyPitch], key: MusicalKey | None) -> Floats:
    """Return the pitches, less the fraction of a semitone by which they are all sharp or flat.

    Notes that agree on no tuning are left at concert pitch.
    """
    pitches = np.array([note.pitch for note in notes])
    weights = np.sqrt([note.frames for note in notes])
    mean = np.average(np.exp(2j * np.pi * pitches), weights=weights)
    sharp = np.interp(abs(mean), (_SCATTERED, _AGREED), (0, 1)) * np.angle(mean) / (2 * np.pi)
    tuned: Floats = pitches - sharp
    if key is None or abs(sharp) < _EITHER_WAY:
        return tuned
    scale = members(key.pitch_classes)
    readings: list[Floats] = [tuned, tuned + np.sign(sharp)]
    return max(readings, key=lambda reading: weights @ scale[np.rint(reading).astype(int) % 12])


def into_scale(pitches: Floats, key: MusicalKey) -> Ints:
    """Return the scale tone nearest to each pitch as it was sung, before any rounding."""
    tones = np.flatnonzero(members(key.pitch_classes)[np.arange(128) % 12])
    nearest: Ints = tones[np.searchsorted((tones[:-1] + tones[1:]) / 2, pitches)]
    return nearest


class HeardRhythm(NamedTuple):
    """A tempo, and each note's start and length in beats. The first is within the first beat."""

    tempo: int
    beats: list[Fraction]
    lengths: list[Fraction]


def rhythm_of(notes: Sequence[PlayedNote]) -> HeardRhythm:
    """Find a tempo for the notes, and quantize them.

    They are in order and do not overlap, and stay so.
    """
    starts = [note.start for note in notes]
    found = beats_of(starts, np.ones(len(notes), np.int64))
    beats = list(accumulate(found, lambda last, beat: beat if beat > last else last + _LEAST_STEP))
    gaps, steps = np.diff(starts), np.diff(np.array(beats, float))
    tempo = round(60 * np.median(steps / gaps)) if len(gaps) else _LONE_NOTE_TEMPO
    ticks = [to_ticks(beat) for beat in beats]
    sounded = [
        min(after - before, round(note.length / gap * (after - before)))
        for note, gap, (before, after) in zip(notes, gaps, pairwise(ticks), strict=False)
    ]
    sounded.append(nearest_tick(notes[-1].length * tempo / 60))
    times = list(zip(ticks, sounded, strict=True))
    return HeardRhythm(tempo, beats, [to_beats(length) for length in meant_lengths(times)])
