"""Decides how long a silence ends a phrase, from what was played before it. Times are in seconds.

`benchmarks/partner/fit_wait.py` fits `WEIGHTS` to the phrase ends that are marked in the Weimar
Jazz Database (Pfleiderer, Frieler, Abeßer and Zaddach; the Jazzomat Research Project).
"""

from collections import deque
from math import exp, inf, log
from operator import mul
from statistics import median_low

from perform.models.analysis.chords import ChordFinder

WEIGHTS = (0.55, -0.2, -0.12, 0.14, -0.27, 0.17, 0.22)
"""The weight of each of `PhraseWait.features` in the logarithm of the wait."""

_RECENT = 12  # gaps between chords
_SLOWEST_GAP = 3.0
_BREATH = 0.25  # a silence this long ends a run of notes
_LONGEST_RUN = 40
_SHORTEST_LENGTH, _LONGEST_LENGTH = 0.1, 1.0
_NEWEST_RUN_SHARE, _NEWEST_PITCH_SHARE = 0.25, 0.1  # in the running means

_OPENING_WAITS = (1.0, 0.7)  # after one chord, and after two: too few to show a pace
_LONGEST_PREDICTION, _LONGEST_WAIT = 0.64, 2.5
_WAIT_PER_REST = 1.25
_LINE_WAIT, _LINE_WAIT_PER_GAP = -0.3, 2.4
_STEADY_WAIT, _STEADY_WAIT_PER_GAP = 0.2, 1.3
_PEDAL_PATIENCE = 0.5  # a player who lets notes ring is more likely to go on
_PROMPT = 0.4  # but a quick phrase gets a prompt answer, pedal or not


class PhraseWait:
    """The silence that would end the phrase, kept up to date as notes are played.

    It is a learned prediction, or else the least that the phrase's pace calls for.
    """

    def __init__(self) -> None:
        self._chords = ChordFinder()
        self._latest = -inf
        self._gaps: deque[float] = deque(maxlen=_RECENT)
        self._rests: deque[float] = deque(maxlen=_RECENT)
        self._run = 0  # chords since the last breath
        self._usual_run, self._usual_breath = 12.0, 0.8
        self._pitch, self._usual_pitch = 60, 60.0
        self._single_notes = _RECENT  # in a row, since a chord or a drum

    def strike(self, time: float, pitch: int, rest: float, *, is_drum: bool = False) -> None:
        """Count a note that came after `rest` seconds with no key down."""
        if not self._chords.opens_chord(time):
            self._single_notes = 0
            return
        if rest > _BREATH and self._run:
            self._breathe(time, rest)
        if time - self._latest < _SLOWEST_GAP:
            self._gaps.append(time - self._latest)
            self._rests.append(rest)
        self._usual_pitch += (pitch - self._usual_pitch) * _NEWEST_PITCH_SHARE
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

    def seconds(self, released: float, *, pedalled: bool = False) -> float:
        """Return how long a silence ends the phrase, if its last key came up at `released`."""
        least, most = self.limits()
        if pedalled:
            least += max(0.0, least - _PROMPT) * _PEDAL_PATIENCE
        return max(least, min(exp(sum(map(mul, self.features(released), WEIGHTS))), most))

    def features(self, released: float) -> tuple[float, ...]:
        """Return what the wait is predicted from."""
        length = min(max(released - self._latest, _SHORTEST_LENGTH), _LONGEST_LENGTH)
        pace = median_low(self._gaps or [_BREATH])
        factors = max(1, self._run), length, pace, self._usual_run, self._usual_breath
        octaves_up = (self._pitch - self._usual_pitch) / 12 if self._is_line else 0.0
        return 1.0, *map(log, factors), octaves_up

    def limits(self) -> tuple[float, float]:
        """Return the least and the most that the prediction may be. The least prevails."""
        gaps = sorted(self._gaps)
        least = _OPENING_WAITS[len(gaps)] if len(gaps) < len(_OPENING_WAITS) else 0.0
        if gaps:
            if self._is_line:
                by_pace = _LINE_WAIT + _LINE_WAIT_PER_GAP * median_low(gaps)
            else:
                # Chords and drums keep time and do not breathe, so a long run is no sign of an
                # end. The longer gaps set the pace, so that ornaments and swing do not hurry it.
                by_pace = _STEADY_WAIT + _STEADY_WAIT_PER_GAP * gaps[(len(gaps) - 1) * 3 // 4]
            least = max(least, by_pace, _WAIT_PER_REST * max(self._rests))
        return min(least, _LONGEST_WAIT), _LONGEST_PREDICTION

    @property
    def _is_line(self) -> bool:
        return self._single_notes >= _RECENT

    def _breathe(self, time: float, rest: float) -> None:
        # Judged by the plain wait, so that a patient listener's long rests do not add to it.
        if rest > self.seconds(time - rest):
            self.end_phrase()
        self._usual_run += (self._run - self._usual_run) * _NEWEST_RUN_SHARE
        self._usual_breath += (min(rest, _SLOWEST_GAP) - self._usual_breath) * _NEWEST_RUN_SHARE
        self._run = 0
