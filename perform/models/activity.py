"""Running measures of how the player is playing, each from 0 to 1, fit to turn a knob."""

from math import exp
from typing import NamedTuple

_MEMORY_SECONDS = 2.0
_BUSIEST = 10.0  # notes a second
_LOWEST, _HIGHEST = 36, 96  # a five-octave keyboard


class Measures(NamedTuple):
    """In silence the density falls to 0, while loudness and register stay where they were."""

    density: float = 0.0
    loudness: float = 0.0
    register: float = 0.5


class Activity:
    def __init__(self) -> None:
        self._latest = 0.0
        self._notes = self._velocity = self._pitch = 0.0

    def _recent_notes(self, now: float) -> float:
        return self._notes * exp(min(0.0, self._latest - now) / _MEMORY_SECONDS)

    def strike(self, time: float, pitch: int, velocity: int) -> None:
        self._notes = self._recent_notes(time) + 1
        self._latest = time
        self._velocity += (velocity - self._velocity) / self._notes
        self._pitch += (pitch - self._pitch) / self._notes

    def measures(self, now: float) -> Measures:
        if not self._notes:
            return Measures()
        return Measures(
            min(1.0, self._recent_notes(now) / _MEMORY_SECONDS / _BUSIEST),
            self._velocity / 127,
            min(1.0, max(0.0, (self._pitch - _LOWEST) / (_HIGHEST - _LOWEST))),
        )
