"""An index of all the lines end to end, in which a figure is found at any pitch or speed.

Each note and rest is a cell of three numbers: what it is, how the length and loudness change on
the way to the next cell, and the interval to that. A passage leaves off its last two numbers.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, count, pairwise, repeat
from math import gcd, lcm
from statistics import mode

import numpy as np

from perform.models.induction.exact.lines import LineEvent, MonoLine
from perform.models.numeric import Ints
from perform.music.pitch import MIDDLE_C
from perform.music.work import ScoreBars

WIDTH = 3
_NUMBER = np.dtype(">u4")
_CELL, _TAIL = WIDTH * _NUMBER.itemsize, (WIDTH - 1) * _NUMBER.itemsize
_SORTED_BY = 24 * _CELL
_WIDEST = 1024  # added to each interval, so that none is below 0
_SHORTEST_OPENING = 4  # events
_MOST_OPENINGS = 12  # places on either side of a passage in the index
_LONGEST_PERIOD = 32
_SEPARATOR = LineEvent((), Fraction(0), 0)


class SearchIndex:
    """A suffix array over the events of all lines, with each event's time and pitches.

    A place is the number of an event. No passage crosses the separator between two lines.
    """

    def __init__(self, lines: Sequence[MonoLine], bars: ScoreBars) -> None:
        self.lines = lines
        self.events: list[LineEvent] = []
        self.beats: list[Fraction] = []
        self.spans: list[tuple[int, int]] = []
        for _, events, _ in lines:
            self.spans.append((len(self.events), len(self.events) + len(events)))
            self.events += [*events, _SEPARATOR]
            self.beats += accumulate((event.length for event in events), initial=Fraction(0))
        grid = lcm(*{event.length.denominator for event in self.events})
        self.ticks = [
            event.length.numerator * grid // event.length.denominator for event in self.events
        ]
        self.onsets = [beat.numerator * grid // beat.denominator for beat in self.beats]
        self.bar_numbers, self.weakness = zip(*bars.placed(self.beats), strict=True)
        self.legato = mode([event.legato for event in self.events if event.pitches] or [1])
        self.first_cells = [0, *accumulate(len(event.pitches) or 1 for event in self.events)]

        self._numbers: dict[Hashable, int] = defaultdict(count(1).__next__)
        everything = range(len(self.events))
        self._frames = self._frame(everything), self._frame(everything[::-1])
        self.pitches: list[int] = self.pitches_of(everything).tolist()
        self._text = self.encoded(everything, np.array([self.pitches]))[0]
        starts = [(self._at(place, _SORTED_BY), place) for place in everything]
        self._prefixes, self._places = zip(*sorted(starts), strict=True)

    def first_note(self, place: int) -> int:
        """Return the place itself, or after a rest the next one."""
        return place if self.events[place].pitches else place + 1

    def period(self, start: int, size: int) -> int:
        """Return the size of a short figure that the passage only repeats; else its own size."""
        events = self.events[start : start + size]
        sizes = range(1, min(size // 2, _LONGEST_PERIOD) + 1)
        return next(
            (n for n in sizes if events[n] == events[0] and events[n:] == events[:-n]), size
        )

    def frame_of(self, places: range) -> Ints:
        """Return the first two numbers of each cell. `places` may run backwards."""
        low, high = sorted((places[0], places[-1]))
        first, last = self.first_cells[low], self.first_cells[high + 1]
        if places.step > 0:
            return self._frames[0][first:last]
        return self._frames[1][self.first_cells[-1] - last : self.first_cells[-1] - first]

    def pitches_of(self, places: range, from_the_top: bool = False) -> Ints:
        """Return the pitch of each cell. A rest keeps the pitch before it; a drum is middle C."""
        pitches = [MIDDLE_C]
        for place in places:
            event = self.events[place]
            if event.is_drum:
                pitches += [MIDDLE_C] * len(event.pitches)
            else:
                pitches += (event.pitches[::-1] if from_the_top else event.pitches) or pitches[-1:]
        return np.array(pitches[1:])

    def encoded(self, places: range, pitches: Ints) -> list[bytes]:
        """Encode the passage at `places` once for each row of `pitches`, in place of its own."""
        cells = np.zeros((*pitches.shape, WIDTH), _NUMBER)
        cells[:, :, :2] = self.frame_of(places)
        cells[:, :-1, 2] = pitches[:, 1:] - pitches[:, :-1] + _WIDEST
        rows, size = cells.tobytes(), pitches.shape[1] * _CELL
        return [rows[start : start + size - _TAIL] for start in range(0, len(rows), size)]

    def find(self, passage: bytes, places: range) -> Iterator[tuple[int, int]]:
        """Yield each place where the passage, or enough of its start, occurs, and how much."""
        least = min(len(places), max(_SHORTEST_OPENING, len(places) // 3))
        low, high = self._range(passage[: self._extent(places, least)])
        if low == high:
            return
        first, last = self._range(passage)
        near = self._places[max(low, first - _MOST_OPENINGS) : min(high, last + _MOST_OPENINGS)]
        if least == len(places) and len(passage) <= _SORTED_BY:  # the index has compared it all
            yield from zip(near, repeat(least))
            return
        for place in near:
            if (shared := self._shared(passage, places, place)) >= least:
                yield place, shared

    def _shared(self, passage: bytes, places: range, place: int) -> int:
        text, start = self._text, self.first_cells[place] * _CELL

        def differs(events: int) -> bool:
            return not text.startswith(passage[: self._extent(places, events)], start)

        if text.startswith(passage, start):
            return len(places)
        return bisect_left(range(1, len(places)), True, key=differs)

    def _extent(self, places: range, events: int) -> int:
        """Return how many bytes encode the first `events` of the places."""
        start = places.start + (places.step < 0)
        cells = self.first_cells[start + events * places.step] - self.first_cells[start]
        return abs(cells) * _CELL - _TAIL

    def _range(self, passage: bytes) -> tuple[int, int]:
        opening = passage[:_SORTED_BY]
        low = bisect_left(self._prefixes, opening)
        return low, bisect_left(self._prefixes, opening + b"\xff", low)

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
