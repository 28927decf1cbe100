"""Selects the notes of a work that n-grams count, as one sequence."""

from collections import Counter
from collections.abc import Hashable
from itertools import accumulate

from perform.models.analysis.chords import chord_openings
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import Note
from perform.music.work import Work


def counted_notes(work: Work, chords: bool = False) -> list[Note]:
    """Return the notes of all parts in time order, and from low to high.

    Grace notes are left out, and so are chords unless `chords` is set. Drums are left out too,
    unless there is nothing else.
    """
    if work.recording is None:
        notes = [note for note in work.notes if note.length]
        chord_ids: list[Hashable] = [(note.voice, note.beat, note.length) for note in notes]
    else:
        notes = list(work.notes)
        moments = accumulate(chord_openings(note.start for note in work.played))
        chord_ids = [(note.voice, moment) for note, moment in zip(notes, moments, strict=True)]
    sizes = Counter(chord_ids)
    kept = [note for note, each in zip(notes, chord_ids, strict=True) if chords or sizes[each] == 1]
    if any(note.channel != DRUM_CHANNEL for note in notes):
        kept = [note for note in kept if note.channel != DRUM_CHANNEL]
    return sorted(kept, key=lambda note: (note.beat, note.pitch))
