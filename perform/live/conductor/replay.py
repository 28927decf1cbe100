"""Plays a take on stage, in the place of a derivation."""

from bisect import bisect_left
from collections.abc import Sequence
from operator import itemgetter

from perform.language.source import GrammarError
from perform.midi.swing import swung
from perform.music.beat import Ticks
from perform.music.score import Passage

_START = itemgetter(0)


class Replay:
    is_waiting = False

    def __init__(self, passages: Sequence[Passage]) -> None:
        sounding = [swung(passage) for passage in passages]
        self._events = sorted((event for each in sounding for event in each.events), key=_START)
        self._changes = sorted((change for each in sounding for change in each.changes), key=_START)
        self._length = passages[-1].end
        self.reached: Ticks = 0

    @property
    def end(self) -> Ticks | None:
        return self._length if self.reached >= self._length else None

    @property
    def next_time(self) -> Ticks:
        return self.reached

    def pass_over(self, until: Ticks, is_catching_up: bool = False) -> None:
        """A take has no tracing to save."""

    def advance(self, until: Ticks, steps: int | None = None) -> Passage:
        events, changes = (
            each[bisect_left(each, self.reached, key=_START) : bisect_left(each, until, key=_START)]
            for each in (self._events, self._changes)
        )
        self.reached = max(self.reached, until)
        return Passage(events, changes, until)  # type: ignore[arg-type]

    def take_faults(self) -> list[GrammarError]:
        return []
