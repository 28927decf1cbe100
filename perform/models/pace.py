"""How long a silence must be to end a phrase, judged by the pace of the phrase itself."""

from collections import deque

from perform.models.chords import ChordFinder

_RECENT = 12
_LEAST_WAIT, _WAIT_PER_GAP, _LONGEST_WAIT = 0.2, 1.3, 2.5
_WAIT_PER_REST = 1.25
_OPENING_WAITS = (1.0, 0.7)  # after one chord, and after two: too few to show a pace
_SLOWEST_GAP = 3.0


class Pace:
    def __init__(self) -> None:
        self._chords = ChordFinder()
        self._latest: float | None = None
        self._gaps: deque[float] = deque(maxlen=_RECENT)
        self._rests: deque[float] = deque(maxlen=_RECENT)

    def strike(self, time: float, rest: float) -> None:
        """Count a note that came after `rest` seconds with no key down."""
        if not self._chords.opens_chord(time):
            return
        if self._latest is not None and time - self._latest < _SLOWEST_GAP:
            self._gaps.append(time - self._latest)
            self._rests.append(rest)
        self._latest = time

    def end_phrase(self) -> None:
        # A lone chord may have been the start of something very slow, so the next gap counts.
        if self._gaps:
            self._latest = None
        self._gaps.clear()
        self._rests.clear()

    @property
    def wait(self) -> float:
        """Seconds of silence after the last release that end the phrase."""
        gaps = sorted(self._gaps)
        wait = _OPENING_WAITS[len(gaps)] if len(gaps) < len(_OPENING_WAITS) else 0.0
        if gaps:
            # The longer gaps set the pace, so that ornaments and swing do not hurry it.
            by_pace = _LEAST_WAIT + _WAIT_PER_GAP * gaps[(len(gaps) - 1) * 3 // 4]
            wait = max(wait, by_pace, _WAIT_PER_REST * max(self._rests))
        return min(wait, _LONGEST_WAIT)
