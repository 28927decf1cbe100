"""Chooses between F♯ and G♭. A spelling is a place on the line of fifths, where C is 0."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean

from perform.files.notation.content import Measure, WrittenNote
from perform.music.key import MusicalKey

_C_FLAT, _B_SHARP = -7, 12
_SEMITONE_PULL = 3  # how far, in fifths, a step of a semitone pulls the note before it


def letter_and_accidental(fifths: int) -> tuple[int, int]:
    """Return a spelling's letter, counted from C, and its accidental, with sharps above 0."""
    return 4 * fifths % 7, (fifths + 1) // 7


def tonic_of(key: MusicalKey) -> int:
    """Return the spelling of a key's first note, as its signature has it: D♯ major is E♭."""
    return _nearest(key.tonic.semitone, key.signature()[0] + 2)


def spelled(
    voices: Sequence[list[WrittenNote]], measures: Sequence[Measure]
) -> list[list[WrittenNote]]:
    """Return each voice's notes with their spellings filled in.

    A note outside the key is spelled to suit its chord, and the note that it leads to.
    """
    starts = [each.start for each in measures]
    chords = defaultdict(set)
    for notes in voices:
        for note in notes:
            chords[note.start].add(note.pitch % 12)

    def spell(before: WrittenNote | None, note: WrittenNote, following: WrittenNote) -> WrittenNote:
        own, centre = _spellings(measures[bisect_right(starts, note.start) - 1].key)
        if (fifths := own.get(note.pitch % 12)) is None:
            step = following.pitch - note.pitch
            is_alone = following.start > note.start and not (before and before.start == note.start)
            if abs(step) == 1 and is_alone:
                centre += _SEMITONE_PULL * step
            if chord_notes := [own[each] for each in chords[note.start] if each in own]:
                centre += (fmean(chord_notes) - centre) * (0.75 if chord_notes[1:] else 0.4)
            fifths = _nearest(note.pitch, min(max(centre, _C_FLAT + 5.5), _B_SHARP - 5.5))
        return note._replace(fifths=fifths)

    return [list(map(spell, [None, *notes], notes, [*notes[1:], *notes[-1:]])) for notes in voices]


def _nearest(pitch: int, centre: float) -> int:
    fifths = 7 * pitch % 12
    return fifths + 12 * round((centre - fifths) / 12)


@lru_cache(maxsize=64)
def _spellings(key: MusicalKey) -> tuple[dict[int, int], float]:
    """The spellings that a key settles, by pitch class, and the middle of all its twelve."""
    tonic, scale = tonic_of(key), key.scale
    is_minor = 3 in scale and 4 not in scale
    centre = tonic + (0.5 if is_minor else 2.5)
    signature = range(key.signature()[0] - 1, key.signature()[0] + 6)
    own = [*signature] if len(scale) <= 7 else []
    if is_minor:
        own += [tonic + 3, tonic + 5]  # the raised sixth, and the leading note
    if len(scale) == 7:
        by_letter = [_on_degree(degree, semitones) for degree, semitones in enumerate(scale)]
        own += [tonic + each for each in by_letter if abs(each) < 10 and abs(tonic + each) < 15]
    return {7 * fifths % 12: fifths for fifths in own}, centre


def _on_degree(degree: int, semitones: int) -> int:
    """The fifths from the tonic to a note so many letters and semitones above it."""
    return 7 * semitones - 12 * degree
