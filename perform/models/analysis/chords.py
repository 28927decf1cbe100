"""Which played notes were meant as one chord."""

from collections.abc import Iterable
from math import inf

_WIDEST_STEP = 0.035  # seconds; the notes of even a very fast run are further apart
_WIDEST_SPREAD = 0.08  # so that a glissando is not one great chord


class ChordFinder:
    """Is told each note's start in turn."""

    def __init__(self) -> None:
        self._first = self._latest = -inf

    def opens_chord(self, start: float) -> bool:
        opens = start - self._latest > _WIDEST_STEP or start - self._first > _WIDEST_SPREAD
        self._latest = start
        if opens:
            self._first = start
        return opens


def chord_openings(starts: Iterable[float]) -> list[bool]:
    """For each start, in order, whether it begins a new chord. A lone note is a chord of one."""
    return list(map(ChordFinder().opens_chord, starts))
