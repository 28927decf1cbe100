"""Decides how long a silence ends a phrase, from what was played before it. Times are in seconds.

`benchmarks/partner/fit_wait.py` fits `WEIGHTS` to the phrase ends that are marked in the Weimar
Jazz Database (Pfleiderer, Frieler, Abeßer and Zaddach; the Jazzomat Research Project).
"""

from collections import deque
from math import e, inf, prod
from statistics import median_low

from perform.models.analysis.chords import ChordFinder

WEIGHTS = (0.85, -0.28, -0.13, 0.2, -0.26, -0.18)
"""The power of each of `PhraseWait.features`."""

_RECENT = 12  # gaps between chords
_SLOWEST_GAP = 3.0
_BREATH = 0.3  # a silence this long ends a run of notes
_LONGEST_RUN, _FIRST_USUAL_RUN, _NEWEST_RUN_SHARE = 40, 12.0, 0.25
_SHORTEST_LENGTH, _LONGEST_LENGTH = 0.1, 1.0
_FIRST_PACE = 0.25

_OPENING_WAITS = (1.0, 0.7)  # after one chord, and after two: too few to show a pace
_QUICK_WAIT, _MOST_PER_GAP, _LONGEST_WAIT = 0.66, 2.6, 2.5
_WAIT_PER_REST = 1.15
_SLOW_PER_GAP, _SLOW_OFFSET = 2.4, 0.3
_STEADY_WAIT, _STEADY_PER_GAP = 0.2, 1.3


class PhraseWait:
    """The silence that would end the phrase, kept up to date as notes are played."""

    def __init__(self) -> None:
        self._chords = ChordFinder()
        self._latest = -inf
        self._gaps: deque[float] = deque(maxlen=_RECENT)
        self._rests: deque[float] = deque(maxlen=_RECENT)
        self._run, self._usual_run = 0, _FIRST_USUAL_RUN
        self._pitch, self._fell = 0, False
        self._single_notes = _RECENT  # in a row, since a chord or a drum

    def strike(self, time: float, pitch: int, rest: float, *, is_drum: bool = False) -> None:
        """Count a note that came after `rest` seconds with no key down."""
        if not self._chords.opens_chord(time):
            self._single_notes = 0
            return
        # Judged by the plain wait, so that a patient listener's long rests do not add to it.
        if rest > _BREATH and rest > self.seconds(time - rest):
            self.end_phrase()
        if rest > _BREATH and self._run:
            self._usual_run += (self._run - self._usual_run) * _NEWEST_RUN_SHARE
            self._run = 0
        if time - self._latest < _SLOWEST_GAP:
            self._gaps.append(time - self._latest)
            self._rests.append(rest)
        self._fell = self._run > 0 and pitch < self._pitch
        self._run = min(self._run + 1, _LONGEST_RUN)
        self._single_notes = 0 if is_drum else self._single_notes + 1
        self._latest, self._pitch = time, pitch

    def end_phrase(self) -> None:
        """Forget the pace, so that the next phrase sets its own."""
        # A lone chord may have been the start of something very slow, so the next gap counts.
        if self._gaps:
            self._latest = -inf
        self._gaps.clear()
        self._rests.clear()

    def features(self, released: float) -> tuple[float, ...]:
        """Return the factors of the wait, for a last key that came up at `released`."""
        length = min(max(released - self._latest, _SHORTEST_LENGTH), _LONGEST_LENGTH)
        return e, max(1, self._run), length, self._pace, self._usual_run, e if self._fell else 1

    def limits(self) -> tuple[float, float]:
        """Return the least and the most that the wait may be. The least prevails."""
        gaps = sorted(self._gaps)
        if not gaps:
            return _OPENING_WAITS[0], _LONGEST_WAIT
        least = max(_WAIT_PER_REST * max(self._rests), _SLOW_PER_GAP * self._pace - _SLOW_OFFSET)
        if len(gaps) == 1:
            least = max(least, _OPENING_WAITS[1])
        if self._single_notes < _RECENT:
            # Chords and drums keep time and do not breathe, so a long run is no sign of an end.
            least = max(least, _STEADY_WAIT + _STEADY_PER_GAP * gaps[(len(gaps) - 1) * 3 // 4])
        most = max(_QUICK_WAIT, _MOST_PER_GAP * self._pace)
        return min(least, _LONGEST_WAIT), min(most, _LONGEST_WAIT)

    def seconds(self, released: float) -> float:
        """Return how long a silence from `released` ends the phrase."""
        least, most = self.limits()
        return max(least, min(prod(map(pow, self.features(released), WEIGHTS)), most))

    @property
    def _pace(self) -> float:
        return median_low(self._gaps) if self._gaps else _FIRST_PACE
