"""How far ahead of the music choices are made."""

from math import inf

AHEAD_SECONDS = 0.09
"""So long, at most, does a knob move wait to be heard."""

THINKING_SECONDS, LONGEST_THINKING = 0.35, 3.0
"""The same, for a piece in which a model has a say."""

_SAFETY = 2.0
_HALF_LIFE_SECONDS = 120.0


class Lookahead:
    """Gives models twice the time that they have lately needed. The opening shows how much."""

    def __init__(self) -> None:
        self._busy_since = inf
        self._longest = self._longest_at = 0.0

    def note(self, is_busy: bool, now: float) -> None:
        if is_busy:
            self._busy_since = min(self._busy_since, now)
            return
        if (spell := now - self._busy_since) > self._lately(now):
            self._longest, self._longest_at = spell, now
        self._busy_since = inf

    def _lately(self, now: float) -> float:
        fading: float = 0.5 ** ((now - self._longest_at) / _HALF_LIFE_SECONDS)
        return self._longest * fading

    def thinking(self, now: float) -> float:
        """The seconds to derive ahead by, over the usual."""
        needed = max(THINKING_SECONDS, _SAFETY * self._lately(now))
        return min(needed, LONGEST_THINKING) - AHEAD_SECONDS
