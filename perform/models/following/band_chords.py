"""Names the chords of notes that are known ahead, such as a band's or a MIDI file's.

Time is counted in cells of half a beat. Held block chords are what they spell. The rest is divided
into chords by dynamic programming: the best fit to the notes, less a cost for each change. Fits
and costs are in one unit, the weight of a chord's note that lasts a beat.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from math import ceil, floor, inf
from operator import add, attrgetter
from typing import NamedTuple

from perform.models.following.recognized_chord import (
    STEPS,
    RecognizedChord,
    spelled_chord,
    steps_above,
)
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import Note

_BASS_TOP = 60  # a note from middle C up is no bass note
_BASS_LINE = 48  # a line whose mean pitch is lower is a bass line, and no melody
_ARPEGGIO_STEPS = 0.2  # the share of an arpeggio's moves that may be steps

_LINE, _PASSING = 0.53, 0.68  # factors for a note struck alone, and for one that is left by step
_ATTACK = 0.6  # the weight of a note's start, besides its length
_EARLY = 0.8  # the same, for a chord that is played before its beat
_QUALITY_COSTS = {"": 0, "m": 0.02, "7": 0.09, "m7": 0.2, "maj7": 0.4}
_QUALITY_COSTS |= {"dim": 0.7, "m7b5": 0.7, "dim7": 0.7, "6": 1.0}
_SEVENTH = 0.9  # the factor for a chord's fourth tone
_MISSING, _MISSING_FIFTH = 0.7, 0.35  # the cost of a tone that is not played
_PLAYED = 0.5  # the weight from which a tone is not missing at all
_STRANGE = 0.5  # that cost is higher by this share for a tone that is never played
_BAR_COST, _HALF_BAR_COST, _BEAT_COST = 0.1, 0.8, 1.6  # of a change, by where it falls
_TIE_COST = 0.33  # of keeping a chord over a barline, which excuses its missing tones
_BAR_ROOT, _BEAT_ROOT, _FIFTH = 1.35, 0.5, 0.18  # bonuses for the bass with which a chord begins
_SPELLED = 1.0  # the bonus for a chord that the parts spell as they strike together


class _Strike(NamedTuple):
    """Notes of one voice that begin together."""

    voice: str
    notes: list[tuple[float, float, int]]  # start, end and pitch


class _ChordChoice(NamedTuple):
    score: float
    chord: RecognizedChord | None
    first: int  # the place in the list of edges where the chord begins


def chords_of(notes: Iterable[Note], bar: float = 4) -> list[tuple[Fraction, RecognizedChord]]:
    """Name the chords of notes, as (beat, chord) at each change.

    A barline falls at beat 0 and every `bar` beats. Each chord lasts until the next. Drums have
    none, and nor has a lone melody, unless it is an arpeggio.
    """
    cells = _Cells(_strikes(notes), 2 * float(bar))
    blocks = cells.block_chords()
    changes: list[tuple[Fraction, RecognizedChord]] = []
    for block, group in groupby(cells.all, blocks.get):
        run = list(group)
        for cell, chord in [(run[0], block)] if block else cells.likeliest_chords(run):
            if not changes or changes[-1][1] != chord:
                changes.append((Fraction(cell, 2), chord))
    return changes


def _strikes(notes: Iterable[Note]) -> list[_Strike]:
    """Group pitched notes into strikes, in order of voice and then of time."""
    groups = defaultdict(list)
    for note in notes:
        if note.channel != DRUM_CHANNEL:
            start = 2 * float(note.beat)
            end = start + 2 * float(note.length)
            groups[note.voice, round(2 * start)].append((start, end, note.pitch))
    return [_Strike(voice, group) for (voice, _), group in sorted(groups.items())]


def _cells(start: float, end: float) -> range:
    """Return the cells that a note sounds in, allowing for a player's timing."""
    first = floor(start + 0.25)
    return range(first, max(first + 1, ceil(end - 0.25)))


class _Cells:
    """What sounds in each half beat. `bar` is in cells."""

    def __init__(self, strikes: list[_Strike], bar: float) -> None:
        self._strikes, self._bar = strikes, bar
        self._sounding: defaultdict[int, set[int]] = defaultdict(set)
        self._struck: defaultdict[int, list[int]] = defaultdict(list)
        self._weights: defaultdict[int, list[float]] = defaultdict(lambda: [0.0] * 12)
        for _, voice in groupby(strikes, attrgetter("voice")):
            part = list(voice)
            for strike, following in zip(part, [*part[1:], None], strict=True):
                self._add(strike, following)
        self._lowest = {cell: min(pitches) for cell, pitches in self._sounding.items()}
        self.all = range(min(self._lowest, default=0), max(self._lowest, default=-1) + 1)
        alone = sorted(set(self.all).difference(_overlaps(strikes)))
        line = [pitch for cell in alone for pitch in self._struck[cell]]
        self._melody = set(alone if _is_melody(line) else ())
        counts = Counter(pitch % 12 for strike in strikes for *_, pitch in strike.notes)
        few = 0.15 * max(counts.values(), default=1)
        self._strangeness = [1 + _STRANGE * few / (counts[i] + few) for i in range(12)]

    def _add(self, strike: _Strike, following: _Strike | None) -> None:
        next_start, _, next_pitch = following.notes[0] if following else (inf, 0, -12)
        for start, end, pitch in strike.notes:
            cells, weight = _cells(start, end), 1.0
            first = cells[0]
            if len(strike.notes) == 1:
                passing = 0 < abs(next_pitch - pitch) <= 2 and end - start <= 2
                weight = _LINE * (_PASSING if passing and first % self._bar else 1)
            # A chord on a swung offbeat, with none on the next beat, is that beat's, played early.
            swung = first % 2 and start - first > 0.2 and next_start >= first + 1.5
            early = bool(swung) and len(strike.notes) > 2
            self._weights[first + early][pitch % 12] += weight * (_EARLY if early else _ATTACK)
            self._struck[first].append(pitch)
            for cell in cells:
                self._sounding[cell].add(pitch)
                share = max(min(end, cell + 1) - max(start, cell), 0.1)
                self._weights[cell][pitch % 12] += weight * share / 2

    def _struck_bass(self, cell: int) -> int | None:
        low = self._lowest.get(cell, _BASS_TOP)
        return low if low < _BASS_TOP and low in self._struck[cell] else None

    def block_chords(self) -> dict[int, RecognizedChord]:
        """Return the chord of each cell in which one voice holds a whole chord over its root."""
        held = [each for strike in self._strikes for each in _held_together(strike)]
        blocks: dict[int, RecognizedChord] = {}
        for cells, pitches in sorted(held, key=lambda each: -len(each[0])):
            basses = (self._struck_bass(cell) for cell in cells)
            bass = next((pitch for pitch in basses if pitch is not None), min(pitches))
            chord = spelled_chord([bass, *pitches], inversions=False)
            if chord and (len(cells) > 3 or bass % 12 in steps_above(0, pitches)):
                blocks |= dict.fromkeys(cells, chord)
        # Short stabs may be the upper part of a chord: they are read with the notes around them.
        for inside, group in groupby(self.all, blocks.__contains__):
            if inside and len(run := list(group)) < min(self._bar, 6, len(self.all)):
                for cell in run:
                    del blocks[cell]
        return blocks

    def likeliest_chords(self, run: list[int]) -> list[tuple[int, RecognizedChord]]:
        """Divide a run of cells into chords, which change on beats and in the middle of bars."""
        bar = self._bar
        edges = [run[0], *(c for c in run[1:] if c % bar % 2 == 0 or 2 * c % bar == 0), run[-1] + 1]
        beats = [
            [sum(column) for column in zip(*(self._weights[c] for c in range(*ends)), strict=True)]
            for ends in pairwise(edges)
        ]
        best = [_ChordChoice(0, None, 0)]  # for each edge, the best chord that ends there
        for end in range(1, len(edges)):
            weights, choices = [0.0] * 12, []
            for first in reversed(range(end)):
                weights = list(map(add, weights, beats[first]))
                for gain, chord in self._choices(edges[first], weights, best[first].chord):
                    choices.append(_ChordChoice(best[first].score + gain, chord, first))
                if edges[first] % bar < 1:
                    break
            best.append(max(choices, key=attrgetter("score")))
        found, end = [], len(edges) - 1
        while end:
            _, chord, first = best[end]
            if chord and not self._melody.issuperset(range(edges[first], edges[end])):
                found.append((edges[first], chord))
            end = first
        return [self._inverted(next(same)) for _, same in groupby(found[::-1], lambda f: f[1])]

    def _choices(
        self, cell: int, weights: list[float], before: RecognizedChord | None
    ) -> Iterator[tuple[float, RecognizedChord | None]]:
        """Yield what is gained by keeping a chord from a cell on, and by the best change there."""
        on_bar, bonuses = cell % self._bar < 1, [0.0] * 12
        if (bass := self._lowest.get(cell, self._lowest.get(cell + 1))) is not None:
            depth = min(1, max(0, (72 - bass) / 18))
            bonuses[bass % 12] = depth * (_BAR_ROOT if on_bar else _BEAT_ROOT)
            bonuses[(bass - 7) % 12] = depth * _FIFTH
        if before:
            fits = [weights[tone] for tone in before.pitch_classes]
            tie = bonuses[before.root] - _TIE_COST if on_bar else 0
            yield sum(fits[:3]) + _SEVENTH * sum(fits[3:]) + tie, before
        if not any(weights):
            yield 0, before
            return
        together = len(self._struck[cell]) > 2 and self._struck_bass(cell) is not None
        spelled = spelled_chord(self._sounding[cell], inversions=True) if together else None
        fit, root, quality = max(self._fits(weights, bonuses, spelled))
        cost = _BAR_COST if on_bar else _BEAT_COST if 2 * cell % self._bar else _HALF_BAR_COST
        yield fit - cost, RecognizedChord(root, quality, root)

    def _fits(
        self, weights: list[float], bonuses: list[float], spelled: RecognizedChord | None
    ) -> Iterator[tuple[float, int, str]]:
        """Yield (fit, root, quality) for each chord whose root is played."""
        lacks = [
            max(0, 1 - w / _PLAYED) * s for w, s in zip(weights, self._strangeness, strict=True)
        ]
        tones = [w - _MISSING * lack for w, lack in zip(weights, lacks, strict=True)] * 2
        for root in (root for root in range(12) if weights[root]):
            fifth = (root + 7) % 12
            perfect = weights[fifth] - _MISSING_FIFTH * lacks[fifth]
            for quality, cost in _QUALITY_COSTS.items():
                steps = STEPS[quality]
                fit = bonuses[root] + tones[root] + tones[root + steps[1]] - cost
                fit += perfect if steps[2] == 7 else tones[root + steps[2]]
                if len(steps) > 3:
                    fit += _SEVENTH * tones[root + steps[3]]
                if spelled and spelled.root == root and spelled.quality == quality:
                    fit += _SPELLED
                yield fit, root, quality

    def _inverted(self, change: tuple[int, RecognizedChord]) -> tuple[int, RecognizedChord]:
        cell, chord = change
        bass = self._struck_bass(cell)
        return cell, chord if bass is None else chord.over(bass)


def _held_together(strike: _Strike) -> Iterator[tuple[range, Sequence[int]]]:
    """Yield (cells, pitches) where three or more tones of a strike also end together."""
    groups = defaultdict(list)
    for start, end, pitch in strike.notes if len(strike.notes) > 2 else ():
        groups[_cells(start, end)].append(pitch)
    return ((cells, group) for cells, group in groups.items() if len(steps_above(0, group)) > 2)


def _overlaps(strikes: list[_Strike]) -> Iterator[int]:
    """Yield the cells in which two pitch classes sound at once, for longer than legato explains."""
    last_end, last_pitch = -inf, 0
    for start, end, pitch in sorted(note for strike in strikes for note in strike.notes):
        shared = min(end, last_end) - start
        if (pitch - last_pitch) % 12 and shared > 0.6 * (end - start):
            yield from _cells(start, start + shared)
        if end > last_end:
            last_end, last_pitch = end, pitch


def _is_melody(line: Sequence[int]) -> bool:
    """Return whether single notes are a melody, and neither an arpeggio nor a bass line."""
    moves = [size for a, b in pairwise(line) if (size := abs(a - b)) % 12]
    arpeggio = len(moves) > 1 and sum(size <= 2 for size in moves) <= _ARPEGGIO_STEPS * len(moves)
    return not arpeggio and sum(line) >= _BASS_LINE * len(line)
