"""Chooses between F♯ and G♭. A spelling is a place on the line of fifths, where C is 0."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean

from perform.files.notation.tones import Measure, WrittenNote
from perform.music.key import MusicalKey

_C_FLAT, _B_SHARP = -7, 12
_LEANING = 3  # how far, in fifths, a step of a semitone pulls the note before it


def letter_and_accidental(fifths: int) -> tuple[int, int]:
    """The letter counts from C, and sharps are above 0."""
    return 4 * fifths % 7, (fifths + 1) // 7


def tonic_of(key: MusicalKey) -> int:
    """As its signature has it: D♯ major is written as E♭."""
    return _nearest(key.tonic.semitone, key.signature()[0] + 2)


def spelled(
    voices: Sequence[list[WrittenNote]], measures: Sequence[Measure]
) -> list[list[WrittenNote]]:
    """A note outside the key is spelled to suit its chord, and the note that it leads to."""
    starts = [each.start for each in measures]
    chords = defaultdict(set)
    for tones in voices:
        for tone in tones:
            chords[tone.start].add(tone.pitch % 12)

    def spell(before: WrittenNote | None, tone: WrittenNote, following: WrittenNote) -> WrittenNote:
        own, centre = _spellings(measures[bisect_right(starts, tone.start) - 1].key)
        if (fifths := own.get(tone.pitch % 12)) is None:
            step = following.pitch - tone.pitch
            is_alone = following.start > tone.start and not (before and before.start == tone.start)
            if abs(step) == 1 and is_alone:
                centre += _LEANING * step
            if company := [own[each] for each in chords[tone.start] if each in own]:
                centre += (fmean(company) - centre) * (0.75 if company[1:] else 0.4)
            fifths = _nearest(tone.pitch, min(max(centre, _C_FLAT + 5.5), _B_SHARP - 5.5))
        return tone._replace(fifths=fifths)

    return [list(map(spell, [None, *tones], tones, [*tones[1:], *tones[-1:]])) for tones in voices]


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
