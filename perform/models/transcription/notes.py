"""Makes notes of tones: joins the pieces of each, and drops what is not the performer's."""

from collections.abc import Iterable, Sequence

import numpy as np

from perform.models.transcription.tones import Tone

_UNBROKEN = 3  # frames between two pieces of one note
_STRUCK = 0.7
_SAME_PITCH = 0.6  # semitones
_SCOOP, _SCOOP_FRAMES = 3, 10  # a singer slides into a note from so near, and so quickly
_RING = 12  # decibels under the note before
_FAINT = 30  # decibels under the loud notes
_CLEAR = 0.1


def joined(tones: Iterable[Tone]) -> list[Tone]:
    """Each note as one tone."""
    notes: list[Tone] = []
    for tone in tones:
        last = notes[-1] if notes else None
        if last is None or tone.start - last.end > _UNBROKEN or tone.attack >= _STRUCK:
            notes.append(tone)
        elif _goes_on(last, tone):
            longer = max(last, tone, key=lambda each: each.frames)
            level = max(last.level, tone.level)
            notes[-1] = longer._replace(start=last.start, end=tone.end, level=level)
        elif tone.level > last.level - _RING:  # else an earlier note is still ringing
            notes.append(tone)
    if not any(note.clarity >= _CLEAR for note in notes):
        return []
    faint = loud_level(notes) - _FAINT
    return [note for note in notes if note.level > faint]


def loud_level(notes: Sequence[Tone]) -> float:
    return float(np.quantile([note.level for note in notes], 0.9))


def _goes_on(last: Tone, tone: Tone) -> bool:
    is_scoop = last.frames < min(_SCOOP_FRAMES, tone.frames)
    return abs(tone.pitch - last.pitch) < (_SCOOP if is_scoop else _SAME_PITCH)
