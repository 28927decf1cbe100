"""Groups played notes into chords, by how close together they start."""

from collections.abc import Iterable
from math import inf

_WIDEST_STEP = 0.035  # seconds; the notes of even a very fast run are further apart
_WIDEST_SPREAD = 0.08  # so that a glissando is not one great chord


class ChordFinder:
    """A detector of where each chord begins, which is given each note's start in turn."""

    def __init__(self) -> None:
        self._first = self._latest = -inf

    def opens_chord(self, start: float) -> bool:
        """Take the next note's start, in seconds, and return whether it begins a new chord."""
        opens = start - self._latest > _WIDEST_STEP or start - self._first > _WIDEST_SPREAD
        self._latest = start
        if opens:
            self._first = start
        return opens


def chord_openings(starts: Iterable[float]) -> list[bool]:
    """Return whether each start, in order, begins a new chord. A lone note is a chord of one."""
    return list(map(ChordFinder().opens_chord, starts))
