"""Measures what the constraints look at, in a melody and in each of its neighbours."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from perform.music.key import MusicalKey

_OVER_AN_OCTAVE = 13


class MelodyShape(NamedTuple):
    """A melody's outline. A degree is a pitch class, in semitones above the tonic."""

    notes: int
    scale: tuple[int, ...]
    intervals: list[int]
    """How many there are of each size in semitones. The last counts all those over an octave."""
    degrees: list[int]
    """How many notes there are on each degree."""
    ending: tuple[int, ...]
    """The degrees of the last two notes."""
    span: int
    peak: int
    """The place of the first highest note, from 1."""
    rises: int
    falls: int
    turns: int
    """Rises straight after a fall, and falls straight after a rise."""
    against_arc: int
    """Falls before the peak, and rises after it."""
    original: Sequence[int]
    moved: tuple[int, int] | None = None
    """In a neighbour, the index of the note that differs from the original, and its pitch."""

    @property
    def pitches(self) -> list[int]:
        """Every pitch, for a constraint that the other fields cannot serve. It is slower."""
        pitches = list(self.original)
        if self.moved:
            pitches[self.moved[0]] = self.moved[1]
        return pitches


def shape_of(pitches: Sequence[int], key: MusicalKey) -> MelodyShape:
    """Measure a melody of one note or more."""
    tonic, moves = key.tonic.semitone, _moves(pitches)
    intervals, degrees = [0] * (_OVER_AN_OCTAVE + 1), [0] * 12
    for move in moves:
        intervals[min(abs(move), _OVER_AN_OCTAVE)] += 1
    for pitch in pitches:
        degrees[(pitch - tonic) % 12] += 1
    top = max(pitches)
    peak = pitches.index(top)
    return MelodyShape(
        len(pitches),
        key.scale,
        intervals,
        degrees,
        tuple((pitch - tonic) % 12 for pitch in pitches[-2:]),
        top - min(pitches),
        peak + 1,
        sum(move > 0 for move in moves),
        sum(move < 0 for move in moves),
        _turns(moves),
        sum(move < 0 for move in moves[:peak]) + sum(move > 0 for move in moves[peak:]),
        pitches,
    )


def neighbours(pitches: Sequence[int], key: MusicalKey, reach: int) -> Iterator[MelodyShape]:
    """Yield the shape after each way of moving one note by up to `reach` semitones.

    Only what the note touches is counted again, so a neighbour's cost is the same in any melody.
    """
    whole, tonic, moves = shape_of(pitches, key), key.tonic.semitone, _moves(pitches)
    rises_before = [0, *accumulate(move > 0 for move in moves)]
    falls_before = [0, *accumulate(move < 0 for move in moves)]
    highest = sorted(range(len(pitches)), key=lambda index: -pitches[index])[:2]
    lowest = sorted(range(len(pitches)), key=pitches.__getitem__)[:2]

    for index, old in enumerate(pitches):
        first = max(0, index - 2)
        nearby = list(pitches[first : index + 3])
        old_moves = _moves(nearby)
        other_turns = whole.turns - _turns(old_moves)
        other_top = next((each for each in highest if each != index), None)
        other_low = next((pitches[each] for each in lowest if each != index), None)
        for new in range(max(0, old - reach), min(127, old + reach) + 1):
            if new == old:
                continue
            nearby[index - first] = new
            new_moves = _moves(nearby)
            top, peak = new, index
            if other_top is not None and (pitches[other_top], -other_top) > (new, -index):
                top, peak = pitches[other_top], other_top
            intervals, degrees = whole.intervals.copy(), whole.degrees.copy()
            degrees[(old - tonic) % 12] -= 1
            degrees[(new - tonic) % 12] += 1
            rises, falls = whole.rises, whole.falls
            against_arc = falls_before[peak] + rises - rises_before[peak]
            for place, (was, now) in enumerate(zip(old_moves, new_moves, strict=True), first):
                if was != now:
                    intervals[min(abs(was), _OVER_AN_OCTAVE)] -= 1
                    intervals[min(abs(now), _OVER_AN_OCTAVE)] += 1
                    more_rises, more_falls = (now > 0) - (was > 0), (now < 0) - (was < 0)
                    rises, falls = rises + more_rises, falls + more_falls
                    against_arc += more_falls if place < peak else more_rises
            ending = whole.ending
            if index >= len(pitches) - 2:
                ending = tuple((pitch - tonic) % 12 for pitch in nearby[-2:])
            span = 0 if other_low is None else top - min(new, other_low)
            turns = other_turns + _turns(new_moves)
            outline = ending, span, peak + 1, rises, falls, turns, against_arc
            yield MelodyShape(
                whole.notes, key.scale, intervals, degrees, *outline, pitches, (index, new)
            )


def _moves(pitches: Sequence[int]) -> list[int]:
    return [after - before for before, after in pairwise(pitches)]


def _turns(moves: Sequence[int]) -> int:
    return sum(before * after < 0 for before, after in pairwise(moves))
