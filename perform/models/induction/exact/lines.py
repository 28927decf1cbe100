"""Splits a work into lines: sequences of notes, chords and rests that never overlap."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from math import lcm
from statistics import median_low
from typing import NamedTuple

from perform.derive.limits import MOST_LINES
from perform.errors import PerformError
from perform.models.induction.text import DRUM_WORDS
from perform.music.beat import TICKS_PER_BEAT, Exact, divided, exact, to_beats, to_ticks
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.lengths import meant_lengths
from perform.music.notes import Note
from perform.music.work import Work

_NOTES_A_DYNAMIC, _DRUM_LEVELS = 5, 4


class LineEvent(NamedTuple):
    """A note, a chord (from the bottom up) or a rest. It sounds for `legato` times its length."""

    pitches: tuple[int, ...]
    length: Fraction
    velocity: int
    legato: Exact = 1
    is_drum: bool = False


class MonoLine(NamedTuple):
    """A sequence of events that never overlap.

    `part` is an index into the work's parts. It sounds so many `octaves` above its events.
    """

    part: int
    events: list[LineEvent]
    octaves: int = 0


def split_into_lines(work: Work) -> tuple[list[MonoLine], list[str]]:
    """Split each part, and each drum, into lines. Every note must have a length.

    Also return the parts that were levelled, because their velocities change too often to write.
    """
    of_part = defaultdict(list)
    for note in work.notes:
        of_part[note.voice].append(note)
    lines, levelled = [], []
    for number, part in enumerate(work.parts):
        notes = of_part[part.name]
        if notes and not _has_plain_dynamics(notes):
            level = median_low(note.velocity for note in notes)
            notes = [note._replace(velocity=level) for note in notes]
            levelled.append(part.name)
        of_drum = defaultdict(list)
        for note in notes:
            is_drum = part.channel == DRUM_CHANNEL and note.pitch in DRUM_WORDS
            of_drum[note.pitch if is_drum else 0].append(note)
        for drum in sorted(of_drum):
            events = _events(of_drum[drum], bool(drum))
            lines += [MonoLine(number, each) for each in _layers(events)]
    if len(lines) >= MOST_LINES:
        raise _too_many_lines()
    return lines, levelled


def _has_plain_dynamics(notes: Sequence[Note]) -> bool:
    levels = [note.velocity for note in notes]
    if notes[0].channel == DRUM_CHANNEL and len(set(levels)) <= _DRUM_LEVELS:
        return True
    return sum(a != b for a, b in pairwise(levels)) <= 2 + len(notes) / _NOTES_A_DYNAMIC


def _events(notes: Sequence[Note], is_drum: bool) -> Iterator[tuple[Fraction, LineEvent]]:
    """Yield events with their beats. Notes that start and end together are one chord."""
    chords = defaultdict(list)
    for note, length in zip(notes, _written_lengths(notes), strict=True):
        legato = 1 if length == note.length else exact(note.length / length)
        chords[note.beat, length, note.velocity, legato].append(note.pitch)
    for (beat, length, velocity, legato), pitches in chords.items():
        yield beat, LineEvent(tuple(sorted(pitches)), length, velocity, legato, is_drum)


def _written_lengths(notes: Sequence[Note]) -> list[Fraction]:
    """Return each note's length before a sequencer shortened it, on the grid of the onsets."""
    division = lcm(*{note.beat.denominator for note in notes})
    grid = divided(TICKS_PER_BEAT, division if division > 2 else 4)
    times = [(to_ticks(note.beat), to_ticks(note.length)) for note in notes]
    return [to_beats(length) for length in meant_lengths(times, grid)]


def _layers(events: Iterator[tuple[Fraction, LineEvent]]) -> list[list[LineEvent]]:
    """Sort events into layers. Each joins a free one that has just ended, or else the nearest."""
    layers: list[list[LineEvent]] = []
    ends: list[Fraction] = []
    for beat, event in sorted(events, key=lambda each: (each[0], -each[1].pitches[-1])):
        free = [
            (end < beat, abs(layer[-1].pitches[-1] - event.pitches[-1]), index)
            for index, (layer, end) in enumerate(zip(layers, ends, strict=True))
            if end <= beat
        ]
        index = min(free)[2] if free else len(layers)
        if index == MOST_LINES:
            raise _too_many_lines()
        if not free:
            layers.append([])
            ends.append(Fraction(0))
        layer = layers[index]
        if ends[index] < beat:
            velocity = (layer[-1] if layer else event).velocity
            layer.append(LineEvent((), beat - ends[index], velocity))
        layer.append(event)
        ends[index] = beat + event.length
    return layers


def _too_many_lines() -> PerformError:
    return PerformError(
        f"this needs {MOST_LINES} lines at once or more, too many for a grammar: choose a --part"
    )
