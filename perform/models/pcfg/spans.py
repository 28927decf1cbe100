"""Builds a binary tree over a melody from its rhythm: phrases, then bars, beats and notes."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from perform.models.analysis.melody import Melody
from perform.music.beat import TICKS_PER_BEAT, Ticks, to_ticks

LONGEST = 32
"""Notes in a span that one rule can give whole."""

_BARLINE, _FERMATA = 5, 10


class Split(NamedTuple):
    """A node of the tree: the notes from `first` up to `stop`, divided before `middle`."""

    first: int
    middle: int
    stop: int
    rhythm: tuple[Ticks, ...]
    """The gaps between its onsets; none if it is longer than any rule."""


class Tree(NamedTuple):
    """A melody's binary tree of spans, and the metrical accent of each note."""

    splits: list[Split]
    """Each comes after those within it and those before it."""
    accents: list[int]
    """For each note: 3 on a downbeat, 2 on the half bar, 1 on another beat, or else 0."""


def tree_of(melody: Melody) -> Tree:
    """Return the melody's tree, which splits each span at its strongest note. Pitch is ignored."""
    onsets = [to_ticks(onset) for onset in melody.onsets]
    places = [to_ticks(place) for place in melody.in_bar]
    gaps = tuple(after - before for before, after in pairwise(onsets))
    bar, beat = melody.meter.bar, melody.meter.pulse
    pulses = (bar, bar // 2 if bar % (2 * beat) == 0 else bar, beat, TICKS_PER_BEAT // 2)
    weights = [next((4 - n for n, p in enumerate(pulses) if not at % p), 0) for at in places]
    strengths = list(map(max, weights, _breaks(melody, onsets, places)))

    def splits(first: int, stop: int) -> Iterator[Split]:
        if stop - first > 1:
            centre = (first + stop) / 2
            middle = max(range(first + 1, stop), key=lambda n: (strengths[n], -abs(n - centre)))
            yield from splits(first, middle)
            yield from splits(middle, stop)
            rhythm = gaps[first : stop - 1] if stop - first <= LONGEST else ()
            yield Split(first, middle, stop, rhythm)

    return Tree(list(splits(0, len(melody))), [max(0, weight - 1) for weight in weights])


def _breaks(melody: Melody, onsets: list[Ticks], places: list[Ticks]) -> Iterator[int]:
    """How large a group each note opens. Bars are counted from the upbeat of their phrase."""
    bar = melody.meter.bar
    origin, reached = 0, 0
    for index, onset in enumerate(onsets):
        if index == 0 or melody.fermatas[index - 1]:
            is_upbeat = 2 * places[index] >= bar
            origin, reached = int(onset if is_upbeat else onset - places[index]), 0
            yield _FERMATA
        elif (bars := int((onset - origin) // bar)) > reached:
            reached = bars
            yield _BARLINE + min(4, (bars & -bars).bit_length() - 1)
        else:
            yield 0
