"""Draws a path through a sequence model, given that it fills a span and obeys constraints.

A backward pass finds, for each time and place, the chance that the model would go on to satisfy
everything. Weighting each step by it draws whole paths with just their conditional probability.
"""

from collections.abc import Callable, Mapping
from random import Random
from typing import NamedTuple, TypeAlias

import numpy as np

from perform.models.continuator.markov import SequenceModel
from perform.models.numeric import Flags, Floats, Ints

Path: TypeAlias = list[int]
Veto: TypeAlias = Callable[[Path], bool]
"""Whether the newest event spoils a path that was good without it."""

_TINY = 1e-100
_MOST_RESTARTS = 24
_SEARCH_STEPS_PER_EVENT = 4


class PathSpan(NamedTuple):
    """The time that a path must fill, from 0 to `length`, and what may be played when.

    Time is in any whole unit: notes, or grid slots.
    """

    length: int
    takes: Ints
    """The time that each event takes; at least 1."""
    allowed: Mapping[int, Flags]
    """The times when an event may start, 0 among them, and the events that may start then."""
    closes_from: Ints
    closes_to: Ints
    """An event ends the path if the time left at its start is in this range. It may be empty."""


class Sampler:
    """A sampler of the paths through `model` that fill `span`."""

    def __init__(self, model: SequenceModel, span: PathSpan) -> None:
        self._model = model
        self._span = span
        # By time, for each event that might start then: the chance of completing the span.
        self._completion: dict[int, Floats] = {}
        onward = np.zeros((span.length + 1, model.size))
        places = np.arange(model.size)
        certainty, reach = 1.0, int(span.takes.max())
        for time in sorted(span.allowed, reverse=True):
            left = span.length - time
            closes = (span.closes_from <= left) & (left <= span.closes_to)
            goes_on = onward[np.minimum(time + span.takes, span.length), places]
            self._completion[time] = np.where(closes, certainty, goes_on) * span.allowed[time]
            onward[time] = model.expected(self._completion[time])
            # Only ratios matter, so chances that near the smallest float are all scaled up.
            if onward[time, 0] < _TINY and 0 < onward[time : time + reach].max() < _TINY:
                onward[time : time + reach] /= _TINY
                certainty /= _TINY

    def can_follow(self, opening: Floats) -> bool:
        """Return whether any path fits, if its first event has the chances in `opening`."""
        return bool(opening @ self._completion[0] > 0)

    def draw(self, opening: Floats, random: Random, veto: Veto | None = None) -> Path | None:
        """Draw a path with its exact probability, or return None after too many vetoes.

        A vetoed path is begun afresh, which keeps the draw exact.
        """
        for _ in range(_MOST_RESTARTS):
            path: Path = []
            time, chances = 0, opening
            while (place := _pick(chances * self._completion[time], random)) is not None:
                path.append(place)
                if veto and veto(path):
                    break
                if self._closes(place, time):
                    return path
                time += int(self._span.takes[place])
                chances = self._model.following(place)
        return None

    def search(self, opening: Floats, random: Random, veto: Veto) -> Path | None:
        """Find a path by backtracking round vetoes, or return None. The odds are not exact."""
        path: Path = []
        forks = [(0, opening * self._completion[0])]
        for _ in range(_SEARCH_STEPS_PER_EVENT * (len(self._completion) + 8)):
            time, chances = forks[-1]
            place = _pick(chances, random)
            if place is None:
                if not path:
                    break
                del forks[-1], path[-1]
                continue
            chances[place] = 0
            if veto([*path, place]):
                continue
            path.append(place)
            if self._closes(place, time):
                return path
            time += int(self._span.takes[place])
            forks.append((time, self._model.following(place) * self._completion[time]))
        return None

    def _closes(self, place: int, time: int) -> bool:
        span = self._span
        return bool(span.closes_from[place] <= span.length - time <= span.closes_to[place])


def _pick(chances: Floats, random: Random) -> int | None:
    running = chances.cumsum()
    if not running[-1] > 0:
        return None
    return int((running / running[-1]).searchsorted(random.random(), side="right"))
