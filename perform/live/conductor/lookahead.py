"""The lookahead: how far ahead of the sound the music is derived."""

from math import inf

AHEAD_SECONDS = 0.09
"""So long, at most, does a knob move wait to be heard."""

_MODEL_SECONDS, _MOST_MODEL_SECONDS = 0.35, 3.0
"""The same, for a piece in which a model has a say."""

_SAFETY = 2.0
_HALF_LIFE_SECONDS = 120.0


class Lookahead:
    """The extra lookahead for a piece with models: twice the time that they recently needed.

    The opening shows how much that is.
    """

    def __init__(self) -> None:
        self._busy_since = inf
        self._longest = self._longest_at = 0.0

    def note(self, is_busy: bool, now: float) -> None:
        """Record whether the derivation is behind, to time how long such spells last."""
        if is_busy:
            self._busy_since = min(self._busy_since, now)
            return
        if (spell := now - self._busy_since) > self._recent_longest(now):
            self._longest, self._longest_at = spell, now
        self._busy_since = inf

    def _recent_longest(self, now: float) -> float:
        fading: float = 0.5 ** ((now - self._longest_at) / _HALF_LIFE_SECONDS)
        return self._longest * fading

    def extra_seconds(self, now: float) -> float:
        """Return the seconds to derive ahead by, over the usual."""
        needed = max(_MODEL_SECONDS, _SAFETY * self._recent_longest(now))
        return min(needed, _MOST_MODEL_SECONDS) - AHEAD_SECONDS
