"""Gathers what a score shows of a piece: notes at their written lengths, and bars that add up."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby, islice
from typing import NamedTuple

from perform.errors import too_long
from perform.files.write.formats import SCORE_LIMITS
from perform.music.bars import BarGrid
from perform.music.beat import TICKS_PER_BEAT, Ticks, to_beats
from perform.music.key import MusicalKey
from perform.music.notes import STRAIGHT, Change, ChordChange, Heading, Meter, Passage

_STACCATO = Fraction(1, 2)
_SIXTEENTH = TICKS_PER_BEAT // 4


class WrittenNote(NamedTuple):
    """A note as a score shows it, with its start and end in ticks."""

    start: int
    end: int
    pitch: int
    velocity: int
    is_staccato: bool = False
    is_accented: bool = False
    fifths: int = 0  # its spelling, in fifths above C


class Measure(NamedTuple):
    """One bar of a score, with its start and end in ticks."""

    start: int
    end: int
    meter: Meter
    key: MusicalKey
    is_pickup: bool = False


class ScoreContent(NamedTuple):
    """All that a score shows of a piece, before it is laid out in parts."""

    notes: list[list[WrittenNote]]  # by voice, in time order
    changes: list[Change]
    swung: dict[int, bool]  # from each time on
    measures: list[Measure]
    chords: list[ChordChange]


def by_bar(
    notes: Sequence[WrittenNote], measures: Sequence[Measure]
) -> Iterator[list[WrittenNote]]:
    """Yield the notes that start in each bar, leaving out empty bars.

    They must be in time order.
    """
    starts = [each.start for each in measures]
    return (list(bar) for _, bar in groupby(notes, lambda note: bisect_right(starts, note.start)))


def gather(heading: Heading, passages: Iterable[Passage]) -> ScoreContent:
    """Collect the passages into a score's content, or raise if they are too long for one."""
    voices: list[list[WrittenNote]] = [[] for _ in heading.voices]
    changes: list[Change] = []
    chords: list[ChordChange] = []
    swung, is_swung = {}, False
    end: Ticks = 0
    for passage in passages:
        any_earlier = any(voices)
        notes = passage.notes
        for note in notes:
            end, length, legato = max(end, note.end), note.length, note.legato
            written = length * legato.denominator // legato.numerator
            is_staccato = length < written <= TICKS_PER_BEAT and legato <= _STACCATO
            first = int(note.start)
            voices[note.voice].append(
                WrittenNote(first, first + max(1, written), note.pitch, note.velocity, is_staccato)
            )
        if notes and is_swung != (passage.swing != STRAIGHT):
            is_swung = swung[int(notes[0].start) if any_earlier else 0] = not is_swung
        changes += passage.changes
        chords += passage.chords
        end = max(end, passage.end)
        if sum(map(len, voices)) > SCORE_LIMITS.notes:
            raise too_long(SCORE_LIMITS.what, f"{SCORE_LIMITS.notes:,} notes")
    measures = _measures(heading, end)
    last = measures[-1].end  # a note that was cut short at the end may be written longer than that
    for voice in voices:
        voice[:] = sorted(each if each.end <= last else each._replace(end=last) for each in voice)
    return ScoreContent(voices, changes, swung, measures, chords)


def _measures(heading: Heading, end: Ticks) -> list[Measure]:
    """A bar that a new section cuts short gets a meter of its own, or is a pickup."""
    later = (
        each._replace(start=round(each.start / _SIXTEENTH) * _SIXTEENTH) for each in heading.later
    )
    measures = []
    bars = BarGrid.written(replace(heading, later=tuple(later)))
    for _, start, stop, (_, meter, key) in islice(bars.until(end), SCORE_LIMITS.bars + 1):
        if stop - start != meter.bar:
            beats = to_beats(stop - start)
            meter = Meter(beats.numerator, 4 * beats.denominator)
        measures.append(Measure(int(start), int(stop), meter, key))
    if len(measures) > SCORE_LIMITS.bars:
        raise too_long(SCORE_LIMITS.what, f"{SCORE_LIMITS.bars:,} bars")
    if measures[1:] and measures[0].meter.bar < measures[1].meter.bar:
        measures[0] = measures[0]._replace(is_pickup=True)
    return measures
