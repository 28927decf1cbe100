"""The chord chart of a piece: the chords that its uses of `changes` name, in order of time."""

from bisect import insort
from collections.abc import Iterator

from perform.derive.operators.chords import harmony_at
from perform.derive.operators.held import held_steps
from perform.derive.runtime.context import Binding
from perform.derive.runtime.tone import Tone
from perform.music.beat import TICKS_PER_BEAT, Ticks
from perform.music.notes import HELD_CHORD, START, ChordChange

_SHORTEST_CHORD = TICKS_PER_BEAT // 4
_LONGEST_STRETCH = 4_096 * TICKS_PER_BEAT  # so that a vast rest costs no more than this


class ChartReader:
    """A reader of the tones that `changes` has emitted, a stretch of time after another."""

    def __init__(self, start: Ticks) -> None:
        self._coming: list[Tone] = []
        self._in_force: Tone | None = None
        self._reached, self._last = start, ChordChange(start, "")

    def add(self, tone: Tone) -> None:
        """Take a use of `changes`. Of two at one time, the later counts."""
        insort(self._coming, tone, key=START)

    def advance(self, since: Ticks, until: Ticks) -> list[ChordChange]:
        """Return the changes of chord from `since` and before `until` that were not yet given."""
        changes = []
        self._reached = max(self._reached, min(since, until))
        while self._coming and self._coming[0][0] <= self._reached:
            self._in_force = self._coming.pop(0)
        while self._reached < until and (self._coming or self._in_force):
            start = self._reached
            while self._coming and self._coming[0][0] <= start:
                self._in_force = self._coming.pop(0)
            self._reached = min(until, self._coming[0][0]) if self._coming else until
            for change in _chords(self._in_force, start, self._reached) if self._in_force else ():
                if change[1:] != self._last[1:]:
                    changes.append(change)
                    self._last = change
        self._reached = max(self._reached, until)
        return changes


def _chords(tone: Tone, start: Ticks, end: Ticks) -> Iterator[ChordChange]:
    """Yield the chords of one use of `changes`. Its pitch is how far it has been transposed."""
    began, _, shift, mark, _ = tone
    assert mark.traits.chart
    motif, age = mark.traits.chart
    if held_steps(motif) is not None:
        yield ChordChange(start, HELD_CHORD)
        return
    chords, end = Binding(motif, began - age), min(end, start + _LONGEST_STRETCH)
    while start < end:
        harmony, lasts = harmony_at(chords, mark.key, start)
        yield harmony.change(start, mark.key, shift) if harmony else ChordChange(start, "")
        start += max(lasts, _SHORTEST_CHORD)
