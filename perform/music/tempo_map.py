"""Turns positions in a piece into seconds, through its changes of tempo."""

from bisect import bisect_right
from collections.abc import Iterable
from fractions import Fraction

from perform.music.beat import Exact, exact
from perform.music.notes import FASTEST_TEMPO, SLOWEST_TEMPO


def playable_tempo(beats_a_minute: float) -> Exact:
    """Round a tempo to the hundredth, within the range that a MIDI file can hold."""
    return exact(Fraction(round(100 * min(max(beats_a_minute, SLOWEST_TEMPO), FASTEST_TEMPO)), 100))


def measured_tempo(beats_a_minute: float) -> Exact:
    """Return a tempo that was played as a fraction, so near to it that the beats do not drift."""
    return Fraction(min(max(beats_a_minute, SLOWEST_TEMPO), FASTEST_TEMPO)).limit_denominator(1000)


class TempoMap:
    """A map from positions to seconds. Positions are in any unit, such as beats or pulses."""

    def __init__(self, opening: float, changes: Iterable[tuple[float, float]]) -> None:
        """Take the seconds that a unit lasts at first, and from each position on, in order."""
        self._positions, self._seconds, self._paces = [0.0], [0.0], [opening]
        for position, pace in changes:
            self._seconds.append(self.seconds(position))
            self._positions.append(position)
            self._paces.append(pace)

    def seconds(self, position: float) -> float:
        """Return the time from the start to `position`."""
        index = bisect_right(self._positions, position) - 1
        return self._seconds[index] + (position - self._positions[index]) * self._paces[index]
