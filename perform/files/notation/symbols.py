"""Cuts a staff's layers into bars of symbols: chords and rests, with their ties and accidentals."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from perform.files.notation.content import Measure, WrittenNote
from perform.files.notation.parts import Staff
from perform.files.notation.rhythm import NoteValue, slots_of
from perform.files.notation.spelling import letter_and_accidental
from perform.files.notation.staves import PERCUSSION

_TIES = {(False, True): "start", (True, True): "continue", (True, False): "stop"}


class Head(NamedTuple):
    """One note head of a chord, with its tie and whether its accidental is printed."""

    pitch: int
    fifths: int
    tie: str | None
    shows_accidental: bool


class ScoreSymbol(NamedTuple):
    """One chord or rest. With no heads it is a rest, and with no value too, a whole bar's."""

    heads: tuple[Head, ...]
    value: NoteValue | None
    length: int
    layer: int = 0
    stem: str | None = None
    is_staccato: bool = False
    is_accented: bool = False


class _Chord(NamedTuple):
    start: int
    layer: int
    end: int
    value: NoteValue
    notes: list[WrittenNote]


def bars_of(staff: Staff, measures: Sequence[Measure]) -> Iterator[list[list[ScoreSymbol]]]:
    """Yield, for each bar, the symbols of each layer that sounds in it."""
    are_drums = staff.clef == PERCUSSION
    sounding = [_sounding(layer, (each[:2] for each in measures)) for layer in staff.layers]
    for measure, *layers in zip(measures, *sounding, strict=True):
        symbols: dict[int, list[ScoreSymbol]] = {n: [] for n, notes in enumerate(layers) if notes}
        if measure.is_pickup and not symbols:  # a whole bar's rest would be read as too long
            symbols, layers = {0: []}, [[]]
        chords = sorted(each for n in symbols for each in _chords(layers[n], n, measure))
        accidentals = _Accidentals(measure.key.signature()[0])
        for start, layer, end, value, notes in chords:
            heads = tuple(accidentals.head(note, start, end) for note in notes)
            struck = [note for note in notes if note.start == start]
            stem = ("up", "down")[layer % 2] if are_drums or len(symbols) > 1 else None
            is_staccato = any(note.is_staccato and note.end == end for note in struck)
            is_accented = any(note.is_accented for note in struck)
            symbol = ScoreSymbol(heads, value, end - start, layer, stem, is_staccato, is_accented)
            symbols[layer].append(symbol)
        yield list(symbols.values()) or [[ScoreSymbol((), None, measure.end - measure.start)]]


def _sounding(
    layer: list[WrittenNote], spans: Iterable[tuple[int, int]]
) -> Iterator[list[WrittenNote]]:
    """The notes that are heard in each of some spans in a row."""
    waiting, held = layer[::-1], list[WrittenNote]()
    for start, end in spans:
        held = [note for note in held if note.end > start]
        while waiting and waiting[-1].start < end:
            held.append(waiting.pop())
        yield held


def _chords(notes: list[WrittenNote], layer: int, measure: Measure) -> Iterator[_Chord]:
    first, last = measure.start, measure.end
    times = (time for note in notes for time in (note.start, note.end) if first < time < last)
    cuts = sorted({first, last, *times})
    sounding = [sorted(held, key=attrgetter("pitch")) for held in _sounding(notes, pairwise(cuts))]
    within, rests = tuple(cut - first for cut in cuts), tuple(not held for held in sounding)
    for start, end, stretch, value in slots_of(measure.meter, within, rests):
        yield _Chord(first + start, layer, first + end, value, sounding[stretch])


class _Accidentals:
    """What is in force on each line and space, as one bar is read."""

    def __init__(self, sharps: int) -> None:
        self._signature = dict(map(letter_and_accidental, range(sharps - 1, sharps + 6)))
        self._in_force: dict[int, int | None] = {}

    def head(self, note: WrittenNote, start: int, end: int) -> Head:
        letter, accidental = letter_and_accidental(note.fifths)
        line, is_held = note.pitch - accidental, note.start < start
        differs = accidental != self._in_force.get(line, self._signature[letter])
        if differs:
            # One that is tied over the barline is not shown, so the next note has to say.
            self._in_force[line] = None if is_held else accidental
        tie = _TIES.get((is_held, note.end > end))
        return Head(note.pitch, note.fifths, tie, differs and not is_held)
