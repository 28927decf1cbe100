"""Quantizes a played phrase: moves its notes onto a grid of beats whose tempo is known."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from math import ceil, floor

from perform.models.analysis.chords import chord_openings
from perform.music.beat import Exact
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import Figure, FigureNote, Phrase, PlayedNote

# Ways to divide a beat, each with its cost in beats a note: the plainer ones win a near thing.
_DIVISIONS = {1: 0.0, 2: 0.01, 4: 0.025, 3: 0.045, 6: 0.06, 8: 0.07}
_EARLY = 1 / 8  # a note this far ahead of a beat was meant for it
_COLLISION = 1.0
_LOOSEST_CHORD = 0.1  # seconds
_HELD_TOGETHER = 2.5  # times the lag between two notes; legato overlaps far less


def openings_in_hindsight(notes: Sequence[PlayedNote]) -> list[bool]:
    """Return whether each note begins a chord, judging by the notes' lengths as well as starts.

    A late note still belongs to a chord if it is held together with it.
    """
    openings, first = chord_openings(note.start for note in notes), 0
    for index, note in enumerate(notes[1:], 1):
        before = notes[index - 1]
        if openings[index] and note.start - notes[first].start < _LOOSEST_CHORD:
            lag, chord = note.start - before.start, notes[first:index]
            together = min(before.length - lag, note.length)
            is_struck_again = any(each.pitch == note.pitch for each in chord)
            is_a_run = note.channel == DRUM_CHANNEL or together < _HELD_TOGETHER * lag
            openings[index] = is_a_run or is_struck_again
        if openings[index]:
            first = index
    return openings


def on_grid(phrase: Phrase, beat_at: Callable[[float], float], bar: Exact) -> Figure:
    """Quantize the phrase into whole bars of `bar` beats, from the barline before its first note.

    `beat_at` gives the beat at a time in seconds, with a barline at beat 0. Chords stay together.
    """
    if not phrase.notes:
        return Figure((), Fraction(bar))
    openings = openings_in_hindsight(phrase.notes)
    onsets = [beat_at(n.start) for n, opens in zip(phrase.notes, openings, strict=True) if opens]
    places = iter(places_on_grid(onsets))
    notes: dict[tuple[Fraction, int], FigureNote] = {}
    for note, opens in zip(phrase.notes, openings, strict=True):
        if opens:
            beat, division = next(places)
        steps = max(1, round((beat_at(note.start + note.length) - beat) * division))
        notes[beat, note.pitch] = FigureNote(
            beat, Fraction(steps, division), note.pitch, note.velocity, note.channel == DRUM_CHANNEL
        )
    first_bar, last_bar = min(notes)[0] // bar, max(notes)[0] // bar
    # A release that is a little late does not earn a bar of its own.
    last_end = max(note.beat + note.length for note in notes.values()) - Fraction(1, 2)
    origin, end = first_bar * bar, max(last_bar + 1, ceil(last_end / bar)) * bar
    return Figure(
        tuple(
            note._replace(beat=note.beat - origin, length=min(note.length, end - note.beat))
            for note in sorted(notes.values())
        ),
        Fraction(end - origin),
    )


def places_on_grid(onsets: Iterable[float]) -> list[tuple[Fraction, int]]:
    """Return each onset's quantized beat, and the finest division that its length may use."""
    by_beat: dict[int, list[float]] = defaultdict(list)
    for onset in onsets:
        by_beat[floor(onset + _EARLY)].append(onset)
    places = []
    for within in by_beat.values():
        division = min(_DIVISIONS, key=lambda division: _misfit(within, division))
        finest = division if division > 2 else 4
        places += [(Fraction(round(onset * division), division), finest) for onset in within]
    return places


def _misfit(onsets: list[float], division: int) -> float:
    slots = [round(onset * division) for onset in onsets]
    moved = sum(abs(onset - slot / division) for onset, slot in zip(onsets, slots, strict=True))
    return moved + _DIVISIONS[division] * len(slots) + _COLLISION * (len(slots) - len(set(slots)))
