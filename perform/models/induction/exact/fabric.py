"""All the strands end to end, spelled so that a figure reads the same at any pitch or speed.

Each note and rest is a cell of three numbers: what it is, how the length and loudness change on
the way to the next cell, and the interval to that. A passage is its cells less the last two numbers.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, count, pairwise
from math import gcd, lcm

import numpy as np

from perform.models.induction.exact.strands import Event, Strand
from perform.models.sequence import Ints
from perform.music.pitch import MIDDLE_C

WIDTH = 3
_NUMBER = np.dtype(">u4")
_CELL, _TAIL = WIDTH * _NUMBER.itemsize, (WIDTH - 1) * _NUMBER.itemsize
_SORTED_BY = 24 * _CELL
_WIDEST = 1024  # added to each interval, so that none is below 0
_MOST_OPENINGS = 12  # on either side of a passage in the index
_SEAM = Event((), Fraction(0), 0)


class Fabric:
    """A place is the number of an event. No passage crosses the seam between two strands."""

    def __init__(self, strands: Sequence[Strand]) -> None:
        self.events: list[Event] = []
        self.beats: list[Fraction] = []
        self.spans: list[tuple[int, int]] = []
        for _, events in strands:
            self.spans.append((len(self.events), len(self.events) + len(events)))
            self.events += [*events, _SEAM]
            self.beats += accumulate((event.length for event in events), initial=Fraction(0))
        grid = lcm(*{event.length.denominator for event in self.events})
        self.ticks = [
            event.length.numerator * grid // event.length.denominator for event in self.events
        ]
        self.first_cells = [0, *accumulate(len(event.pitches) or 1 for event in self.events)]

        self._numbers: dict[Hashable, int] = defaultdict(count(1).__next__)
        everything = range(len(self.events))
        self._frames = self._frame(everything), self._frame(everything[::-1])
        self.pitches: list[int] = self.pitches_of(everything).tolist()
        self._text = self.spelled(everything, np.array([self.pitches]))[0]
        starts = [(self._at(place, _SORTED_BY), place) for place in everything]
        self._index, self._places = zip(*sorted(starts), strict=True)

    def frame_of(self, places: range) -> Ints:
        """The first two numbers of each cell. `places` may run backwards."""
        low, high = sorted((places[0], places[-1]))
        first, last = self.first_cells[low], self.first_cells[high + 1]
        if places.step > 0:
            return self._frames[0][first:last]
        return self._frames[1][self.first_cells[-1] - last : self.first_cells[-1] - first]

    def pitches_of(self, places: range, from_the_top: bool = False) -> Ints:
        """The pitch of each cell. A rest or a drum stays on the pitch before it."""
        pitches = [MIDDLE_C]
        for place in places:
            event = self.events[place]
            if event.is_drum:
                pitches += [MIDDLE_C] * len(event.pitches)
            else:
                pitches += (event.pitches[::-1] if from_the_top else event.pitches) or pitches[-1:]
        return np.array(pitches[1:])

    def spelled(self, places: range, pitches: Ints) -> list[bytes]:
        """The passage at `places`, with each row of `pitches` in turn for its own."""
        cells = np.zeros((*pitches.shape, WIDTH), _NUMBER)
        cells[:, :, :2] = self.frame_of(places)
        cells[:, :-1, 2] = pitches[:, 1:] - pitches[:, :-1] + _WIDEST
        rows, size = cells.tobytes(), pitches.shape[1] * _CELL
        return [rows[start : start + size - _TAIL] for start in range(0, len(rows), size)]

    def ends_of(self, places: range) -> list[int]:
        """How long the spelling of the passage is after each of its events."""
        cells = accumulate(len(self.events[place].pitches) or 1 for place in places)
        return [each * _CELL - _TAIL for each in cells]

    def find(self, passage: bytes, ends: Sequence[int], least: int) -> Iterator[tuple[int, int]]:
        """Where the passage comes, or `least` events of it or more; and how many come there."""
        low, high = self._range(passage[: ends[least - 1]])
        if low == high:
            return
        first, last = self._range(passage)
        for place in self._places[
            max(low, first - _MOST_OPENINGS) : min(high, last + _MOST_OPENINGS)
        ]:
            start = self.first_cells[place] * _CELL
            if self._text.startswith(passage, start):
                yield place, len(ends)
                continue
            shared = bisect_left(
                ends,
                True,
                key=lambda end: not self._text.startswith(passage[:end], start),
            )
            if shared >= least:
                yield place, shared

    def _range(self, passage: bytes) -> tuple[int, int]:
        opening = passage[:_SORTED_BY]
        low = bisect_left(self._index, opening)
        return low, bisect_left(self._index, opening + b"\xff", low)

    def _at(self, place: int, size: int) -> bytes:
        start = self.first_cells[place] * _CELL
        return self._text[start : start + size]

    def _frame(self, places: range) -> Ints:
        numbers, cells = self._numbers, []
        for place, following in pairwise([*places, places[-1]]):
            event, ticks = self.events[place], self.ticks[place]
            drums = event.pitches if event.is_drum else None
            kind = numbers[len(event.pitches), drums, event.legato, not ticks]
            shared = gcd(ticks, self.ticks[following]) or 1
            louder = self.events[following].velocity - event.velocity
            change = numbers[ticks // shared, self.ticks[following] // shared, louder]
            cells += [(kind, 0)] * (len(event.pitches) - 1) + [(kind, change)]
        return np.array(cells)
