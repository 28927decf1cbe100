"""Finds the lengths that one would write for notes, from how long they sounded."""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import inf
from statistics import median_low

from perform.music.beat import TICKS_PER_BEAT, Ticks, next_multiple, scaled

_PLAIN_STEPS = TICKS_PER_BEAT // 16, TICKS_PER_BEAT // 12
_STEP_BY_HAND = TICKS_PER_BEAT // 2  # a player times a release no better than this
# A note that sounds for such a share of the time to the next onset leads to that onset.
_LEAST_LEGATO, _MOST_LEGATO = 0.5, 1.2
# An onset is near a note's end within so many ticks, if the two lengths are also in this ratio.
_NEAR, _LEAST_RATIO = 3 * TICKS_PER_BEAT // 4, 0.6
_NO_REST_WITHIN = TICKS_PER_BEAT  # a silence between onsets so close is staccato, and no rest


def meant_lengths(notes: Sequence[tuple[Ticks, Ticks]], grid: Ticks | None = None) -> list[Ticks]:
    """Return the length to write for each of one part's notes, given as starts and lengths.

    The part's usual legato is undone. Then a note ends at a later onset if one is near, or else
    on a half beat. A note that was over by about the next onset never reaches past it.

    Give a `grid` for notes that a machine placed: its step takes the place of the half beat, and
    a length that could have been written as it is stays so.
    """
    onsets = sorted(starts := {start for start, _ in notes})
    gaps = {start: following - start for start, following in pairwise(onsets)}
    step = grid or _STEP_BY_HAND

    def legato(start: Ticks, length: Ticks) -> float:
        return float(length / gaps[start]) if start in gaps else inf

    def is_written(start: Ticks, length: Ticks) -> bool:
        if grid is None:
            return False
        is_plain = any(length % each == 0 for each in (grid, *_PLAIN_STEPS))
        overlaps = 1 < legato(start, length) <= _MOST_LEGATO
        return start + length in starts or (is_plain and not overlaps)

    stretches = [
        Fraction(gaps[start], length)
        for start, length in notes
        if _LEAST_LEGATO <= legato(start, length) <= _MOST_LEGATO and not is_written(start, length)
    ]
    usual_stretch = median_low([*stretches, Fraction(1), Fraction(1)])  # two notes show no habit

    def meant(start: Ticks, length: Ticks) -> Ticks:
        full = scaled(length, usual_stretch)
        room = gaps[start] if legato(start, length) <= _MOST_LEGATO else None
        if room and full >= room:
            return room
        if is_written(start, full):
            return full
        if room and room <= _NO_REST_WITHIN:
            return room
        found = _to_near_onset(onsets, start, full) or _to_step(start, full, step)
        return min(found, room or found)

    return [note[1] if is_written(*note) else meant(*note) for note in notes]


def _to_near_onset(onsets: Sequence[Ticks], start: Ticks, length: Ticks) -> Ticks | None:
    """Return the length that ends a note at the onset nearest to its end, if one is near."""
    after = bisect_left(onsets, start + length)
    lengths = [onset - start for onset in onsets[max(0, after - 1) : after + 1] if onset > start]
    near = {
        each: distance
        for each in lengths
        if (distance := max(each - length, length - each)) < _NEAR
        and min(each, length) >= _LEAST_RATIO * max(each, length)
    }
    return min(near, key=near.__getitem__, default=None)


def _to_step(start: Ticks, length: Ticks, step: Ticks) -> Ticks:
    """Return the length that ends a note on the nearest multiple of `step` after its start."""
    return max(round((start + length) / step) * step, next_multiple(start, step)) - start
