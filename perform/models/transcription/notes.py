"""Makes notes of tones: joins the pieces of each, and drops what is not the performer's."""

from collections.abc import Iterable, Sequence

import numpy as np

from perform.models.transcription.tones import Tone

_UNBROKEN, _LINGERING = 3, 30  # frames between two pieces of a note, and before its tail
_STRUCK, _STRUCK_HARD = 0.7, 2  # attacks
_SAME_PITCH = 0.6  # semitones
_SCOOP, _SCOOP_FRAMES = 3, 10  # a singer slides into a note from so near, and so quickly
_RING = 12  # decibels under the note before
_SOFT, _FAINT = 10, 30  # decibels under the loud notes
_HIGHEST_HUM, _FAR_UNDER = 48, 7
_CLEAR = 0.1  # noise has no tone that is so clear


def joined(tones: Iterable[Tone]) -> list[Tone]:
    """Each note as one tone."""
    notes: list[Tone] = []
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


def loud_level(notes: Sequence[Tone]) -> float:
    return float(np.quantile([note.level for note in notes], 0.9))


def _foreground(notes: Sequence[Tone]) -> list[Tone]:
    """Without what is faint, or is soft and far under the melody: mains hum, or a creak."""
    loud = loud_level(notes)
    lowest = min(note.pitch for note in notes if note.level > loud - _SOFT)
    hum = min(_HIGHEST_HUM, lowest - _FAR_UNDER)
    return [note for note in notes if note.level > loud - _FAINT and note.pitch > hum]


def _is_tail(last: Tone, tone: Tone) -> bool:
    """A string that dies away beats, and the beats look like soft attacks."""
    return (
        abs(tone.pitch - last.pitch) < _SAME_PITCH
        and tone.start - last.end <= _LINGERING
        and tone.level < last.level - _RING
        and tone.attack < _STRUCK_HARD
    )


def _goes_on(last: Tone, tone: Tone) -> bool:
    is_scoop = last.frames < min(_SCOOP_FRAMES, tone.frames)
    return abs(tone.pitch - last.pitch) < (_SCOOP if is_scoop else _SAME_PITCH)
