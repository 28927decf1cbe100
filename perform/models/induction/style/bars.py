"""Lays a work out in equal bars, and cuts it into cells at the barlines."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from perform.models.induction.style.cells import DRUM_VOICE, Cell, CellNote, is_melody
from perform.models.induction.text import ScaleDegree, degree_of
from perform.music.beat import TICKS_PER_BEAT, Ticks, divided, next_multiple, to_beats, to_ticks
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.lengths import meant_lengths
from perform.music.memo import Memo
from perform.music.notes import Meter, Voice
from perform.music.work import ScoreBars, Work

_LATE_RELEASE = _SIXTEENTH = TICKS_PER_BEAT // 4
_SHORTEST_BAR = 3 * TICKS_PER_BEAT // 2
_LONGEST_NOTE, _LONGEST_CELL, _LONGEST_SILENCE = 8, 4, 2  # in bars
_ACCENT = 24  # drums are told apart by this much velocity


class BarredTune(NamedTuple):
    """A work as a row of cells, each a whole number of units. A unit is a bar, or half of one."""

    cells: tuple[Cell, ...]
    bar: Ticks
    unit: Ticks
    is_melody: bool
    has_upbeat: bool

    def in_halves(self) -> "BarredTune":
        """Return the tune with half a bar as its unit, and its cells halved where they can be."""
        upbeat, others = self.cells[: self.has_upbeat], self.cells[self.has_upbeat :]
        halves = (half for cell in others for half in cell.halves())
        return self._replace(cells=(*upbeat, *halves), unit=divided(self.bar, 2))


def pitched_parts(work: Work) -> list[Voice]:
    """Return the work's parts other than drums."""
    return [part for part in work.parts if part.channel != DRUM_CHANNEL]


def meter_of(work: Work) -> Meter:
    """Return the meter of most of the work's bars. Very short bars are taken several at a time."""
    meter = work.meter
    lengths = Counter(after - before for before, after in pairwise(work.barlines))
    for usual, count in lengths.most_common(1):
        top = usual * meter.bottom / 4
        if count > 2 + 2 * lengths[to_beats(meter.bar)] and top.denominator == 1 and top > 0:
            meter = Meter(int(top), meter.bottom)
    while meter.bar < _SHORTEST_BAR:
        meter = Meter(2 * meter.top, meter.bottom)
    return meter


def tune_of(work: Work, together: int, octaves: int) -> BarredTune:
    """Cut the work into cells, moved by `octaves`, with its bars taken `together` at a time."""
    own_bar = meter_of(work).bar
    place = _placing(work, own_bar)
    notes = _cell_notes(work, place, octaves, _LONGEST_NOTE * own_bar)
    opening = notes[0].start % own_bar
    is_short = bool(work.barlines) and work.barlines[0] < 0 and opening > 0
    downbeat = notes[0].start - opening + own_bar
    has_upbeat = (is_short or 2 * opening >= own_bar) and notes[-1].start >= downbeat
    bar = together * own_bar
    origin = downbeat - (bar if has_upbeat else own_bar)
    bars = _bars([CellNote(note.start - origin, *note[1:]) for note in notes], bar)
    is_one_line = is_melody(notes)
    groups = list(_groups(bars, bar, has_upbeat, is_one_line))
    cells = tuple(_cell(group, bars, bar) for group in groups)
    has_upbeat_cell = has_upbeat and len(groups[0]) == 1 < len(groups)
    return BarredTune(cells, bar, bar, is_one_line, has_upbeat_cell)


def _placing(work: Work, bar: Ticks) -> Callable[[Fraction], Ticks]:
    """Where each beat falls once every irregular bar is filled out with a rest."""
    lines = [to_ticks(line) for line in ScoreBars.of(work).lines]
    starts, delays = [lines[0]], [-lines[0]]
    if len(lines) > 1 and lines[1] - lines[0] < bar and work.meter.bar >= bar:
        starts, delays = [lines[1]], [bar - lines[1]]
    for line, following in pairwise(lines[1:]):
        over = (line + delays[-1]) % bar
        # Short bars that fit into one stay together.
        if over and over + following - line > bar:
            starts.append(line)
            delays.append(delays[-1] + bar - over)

    def place(beat: Fraction) -> Ticks:
        ticks = to_ticks(beat)
        return ticks + delays[max(0, bisect_right(starts, ticks) - 1)]

    return place


def _cell_notes(
    work: Work, place: Callable[[Fraction], Ticks], octaves: int, longest: Ticks
) -> list[CellNote]:
    voices = {part.name: index for index, part in enumerate(pitched_parts(work))}
    degrees: Memo[int, ScaleDegree] = Memo(lambda pitch: degree_of(pitch + 12 * octaves, work.key))
    drum_notes = [note for note in work.notes if note.channel == DRUM_CHANNEL]
    usual = median_low([note.velocity for note in drum_notes] or [0])
    notes: dict[tuple[Ticks, int, int], CellNote] = {}
    for note in work.notes:
        start = place(note.beat)
        if note.channel != DRUM_CHANNEL:
            length = min(to_ticks(note.length), longest)
            has_fermata = bool(work.fermatas) and note in work.fermatas
            placed = CellNote(
                start, voices[note.voice], *degrees[note.pitch], length, 0, has_fermata
            )
        else:
            accent = _ACCENT * max(-1, min(1, int((note.velocity - usual) / _ACCENT)))
            placed = CellNote(start, DRUM_VOICE, note.pitch, 0, TICKS_PER_BEAT, accent)
        notes[start, placed.voice, note.pitch] = placed
    return _with_meant_lengths(sorted(notes.values()), is_played=work.recording is not None)


def _with_meant_lengths(notes: list[CellNote], is_played: bool) -> list[CellNote]:
    """Return the notes with the lengths that were meant.

    A drum lasts until its next stroke or the next beat. Lengths in a score are as meant.
    """
    tracks = defaultdict(list)
    for note in notes:
        tracks[note.voice, note.step if note.voice == DRUM_VOICE else 0].append(note)
    meant: list[CellNote] = []
    for (voice, _), track in tracks.items():
        if voice == DRUM_VOICE:
            ends = [next_multiple(note.start, TICKS_PER_BEAT) for note in track]
            ends[:-1] = map(min, ends[:-1], (note.start for note in track[1:]))
            lengths = [end - note.start for note, end in zip(track, ends, strict=True)]
        elif is_played:
            lengths = meant_lengths(_with_even_chords(track), _SIXTEENTH)
        else:
            lengths = [note.length for note in track]
        meant += (note._replace(length=each) for note, each in zip(track, lengths, strict=True))
    return sorted(meant)


def _with_even_chords(notes: Sequence[CellNote]) -> list[tuple[Ticks, Ticks]]:
    """Return starts and lengths, with each note that nearly lasts out its chord held to the end."""
    longest = dict(sorted((note.start, note.length) for note in notes))
    return [
        (note.start, whole if 4 * note.length >= 3 * whole else note.length)
        for note in notes
        for whole in [longest[note.start]]
    ]


def _bars(notes: Sequence[CellNote], bar: Ticks) -> dict[int, list[CellNote]]:
    """The notes that sound in each bar, by its number. A late release does not reach a new bar."""
    bars: dict[int, list[CellNote]] = defaultdict(list)
    for note in notes:
        first, (last, over) = note.start // bar, divmod(note.end, bar)
        if last > first and over <= _LATE_RELEASE and 2 * over < note.length:
            note, last = note._replace(length=note.length - over), last - 1
        for number in range(first, last + 1):
            bars[number].append(note)
    return bars


def _groups(
    bars: dict[int, list[CellNote]], bar: Ticks, has_upbeat: bool, is_one_line: bool
) -> Iterator[range]:
    """The bars of each cell. A tie keeps two bars together, unless ties are everywhere."""
    tied = {number for number, notes in bars.items() if notes[0].start < number * bar}
    if not is_one_line and 3 * len(tied) > len(bars):
        tied = {number for number in tied if number % 2 != has_upbeat}
    first = 0
    for number, following in pairwise([*sorted(bars), max(bars) + 1]):
        if following not in tied or following - first >= _LONGEST_CELL:
            yield range(first, number + 1)
            for silent in range(number + 1, following)[:_LONGEST_SILENCE]:
                yield range(silent, silent + 1)
            first = following


def _cell(group: range, bars: dict[int, list[CellNote]], bar: Ticks) -> Cell:
    """Return the cell of a group of bars. A note that is held into it is struck again."""
    start, end = group.start * bar, group.stop * bar
    notes = {
        note._replace(start=onset - start, length=min(note.end, end) - onset)
        for number in group
        for note in bars.get(number, ())
        for onset in [max(note.start, start)]
    }
    return Cell(tuple(sorted(notes)), end - start)
