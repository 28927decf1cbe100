"""Moves the notes that notation cannot hold to the nearest places that it can."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from perform.files.notation.content import Measure, WrittenNote, by_bar
from perform.files.notation.spans import BarDivision, bar_span
from perform.files.notation.tuplets import tuplets_in
from perform.music.beat import TICKS_PER_BEAT
from perform.music.lengths import meant_lengths

_BEAT = TICKS_PER_BEAT
# Each grid's step, and how much nearer to a pulse's notes it must come, in all, than sixteenths.
_GRIDS = {_BEAT // 4: 0, _BEAT // 3: _BEAT // 24, _BEAT // 6: _BEAT // 5, _BEAT // 8: _BEAT // 3}
_TOGETHER = _BEAT // 14  # notes this close were meant as a chord
_PLAYED = 0.2  # a bar with this share of odd notes has the others only by luck


class Pulses:
    """The pulses (counted beats) of a piece. Each is rounded on a grid of its own."""

    def __init__(self, measures: Sequence[Measure]) -> None:
        self._measures = measures
        meters = {each.meter for each in measures}
        starts = {meter: [pulse.start for pulse in bar_span(meter).pulses] for meter in meters}
        self._edges = [each.start + start for each in measures for start in starts[each.meter]]
        self._edges.append(measures[-1].end)

    def around(self, time: int) -> tuple[int, int]:
        """Return the start and end of the pulse that holds `time`."""
        after = bisect_right(self._edges, time, hi=len(self._edges) - 1)
        return self._edges[after - 1], self._edges[after]

    def _holds(self, time: int) -> bool:
        start, end = self.around(time)
        return _is_writable(end - start, (time - start,))

    def tidied(self, notes: list[WrittenNote]) -> list[WrittenNote]:
        """Return a voice in which the bars that seem played by hand are rounded as a whole."""
        exact: list[WrittenNote] = []
        played: list[WrittenNote] = []
        for bar in by_bar(notes, self._measures):
            odd = sum(not (self._holds(each.start) and self._holds(each.end)) for each in bar)
            (played if odd > _PLAYED * len(bar) else exact).extend(bar)
        return sorted(exact + self.rounded(_as_intended(played), always=True)) if played else notes

    def rounded(self, notes: list[WrittenNote], always: bool = False) -> list[WrittenNote]:
        """Round the notes in each pulse that needs it, or `always`.

        A note lasts a step at least.
        """
        times, onsets = defaultdict(set), {each.start for each in notes}
        for time in onsets.union(each.end for each in notes):
            times[self.around(time)].add(time)
        places: set[int] = set()
        moves: dict[int, int] = {}
        for (start, end), inside in times.items():
            cuts = tuple(sorted(time - start for time in inside))
            if not always and _is_writable(end - start, cuts):
                places.update(inside, (start, end))
                continue
            step = _best_step(end - start, [time - start for time in inside & onsets])
            places.update(range(start, end + 1, step))
            moves |= {start + cut: start + _nearest(cut, step) for cut in cuts}
        if not moves:
            return notes
        allowed = sorted(places.union(self.around(time)[1] for time in moves.values()))
        moved = []
        for each in notes:
            start = min(moves.get(each.start, each.start), allowed[-2])
            shortest = allowed[bisect_right(allowed, start)]
            end = moves.get(each.end, each.end)
            moved.append(each._replace(start=start, end=end if end > start else shortest))
        return sorted(moved)


@lru_cache(maxsize=4096)
def _is_writable(length: int, cuts: tuple[int, ...]) -> bool:
    return tuplets_in(BarDivision(0, length), cuts) is not None


def _nearest(time: int, step: int) -> int:
    return (time + step // 2) // step * step


def _best_step(length: int, onsets: list[int]) -> int:
    def misfit(step: int) -> int:
        places = [_nearest(onset, step) for onset in onsets]
        moved = sum(abs(onset - place) for onset, place in zip(onsets, places, strict=True))
        return moved + _GRIDS[step] + _BEAT * (len(places) - len(set(places)))

    return min((step for step in _GRIDS if length % step == 0), key=misfit, default=length)


def _as_intended(notes: list[WrittenNote]) -> list[WrittenNote]:
    """Return the notes with each chord starting together, and with the lengths that were meant."""
    starts = [notes[0].start]
    for each in notes[1:]:
        starts.append(each.start if each.start - starts[-1] > _TOGETHER else starts[-1])
    times = [(start, each.end - start) for each, start in zip(notes, starts, strict=True)]
    return [
        each._replace(start=start, end=start + int(length))
        for each, start, length in zip(notes, starts, meant_lengths(times), strict=True)
    ]
