"""Draws a path through a model of events, given that it fills a span and obeys constraints.

A backward pass finds, for each time and event, the weight of all the ways to go on to the end.
Weighting each step by it draws whole paths with just their conditional probability.
"""

from collections.abc import Callable, Mapping
from random import Random
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from perform.models.numeric import Flags, Floats


class PathStep(NamedTuple):
    """An event of a path: when it starts, and its index among those that may start then."""

    time: int
    event: int


Path: TypeAlias = list[PathStep]
Veto: TypeAlias = Callable[[Path], bool]
"""Whether the newest event spoils a path that was good without it."""

_TINY = 1e-100
_MOST_RESTARTS = 24
_SEARCH_STEPS_PER_EVENT = 4


class PathModel(Protocol):
    """The chances with which events follow each other. Time is in notes, or in grid slots."""

    width: int
    """The most numbers in a summary."""
    reach: int
    """The most time that an event takes."""

    def summary(self, time: int, values: Floats) -> Floats:
        """Reduce a value for each event at `time` to what `expected` needs of them."""

    def expected(self, time: int, summaries: Floats) -> Floats:
        """Return the mean value of what follows each event at `time`. Row 0 is for `time`."""

    def following(self, step: PathStep) -> tuple[int, Floats]:
        """Return when the event after `step` starts, and the chance of each event then."""


class PathSpan(NamedTuple):
    """What a path may do at each time. A weight of 0 forbids, and any other only leans."""

    weights: Mapping[int, Floats | Flags]
    """The times when an event may start, and each event's weight. A path starts at the first."""
    closing: Mapping[int, Floats | Flags]
    """The times when the last event may start, and each event's weight as the last."""


class Sampler:
    """A sampler of the paths through `model` that fill `span`."""

    def __init__(self, model: PathModel, span: PathSpan) -> None:
        self._model = model
        self._start = min(span.weights)
        # By time, for each event that might start then: the weight of completing the span.
        self._completion: dict[int, Floats] = {}
        self._chance_to_close: dict[int, Floats] = {}
        summaries = np.zeros((max(span.weights) + model.reach + 1, model.width))
        for time in sorted(span.weights, reverse=True):
            onward = model.expected(time, summaries[time:])
            if time in span.closing:
                onward = onward + span.closing[time]
                self._chance_to_close[time] = span.closing[time] / np.where(onward > 0, onward, 1)
            self._completion[time] = onward * span.weights[time]
            summary = model.summary(time, self._completion[time])
            summaries[time, : len(summary)] = summary
            # Only ratios matter, so weights that near the smallest float are all scaled up.
            in_reach = summaries[time : time + model.reach]
            if 0 < summary[0] < _TINY and in_reach.max() < _TINY:
                in_reach /= _TINY

    def can_follow(self, opening: Floats) -> bool:
        """Return whether any path fits, if its first event has the chances in `opening`."""
        return bool(opening @ self._completion[self._start] > 0)

    def draw(self, opening: Floats, random: Random, veto: Veto | None = None) -> Path | None:
        """Draw a path with its exact probability, or return None after too many vetoes.

        A vetoed path is begun afresh, which keeps the draw exact.
        """
        for _ in range(_MOST_RESTARTS):
            path: Path = []
            time, chances = self._start, opening
            while (event := _pick(chances * self._completion[time], random)) is not None:
                path.append(PathStep(time, event))
                if veto and veto(path):
                    break
                if self._closes(path[-1], random):
                    return path
                time, chances = self._model.following(path[-1])
        return None

    def search(self, opening: Floats, random: Random, veto: Veto) -> Path | None:
        """Find a path by backtracking round vetoes, or return None. The odds are not exact."""
        path: Path = []
        forks = [(self._start, opening * self._completion[self._start])]
        for _ in range(_SEARCH_STEPS_PER_EVENT * (len(self._completion) + 8)):
            time, chances = forks[-1]
            event = _pick(chances, random)
            if event is None:
                if not path:
                    break
                del forks[-1], path[-1]
                continue
            chances[event] = 0
            step = PathStep(time, event)
            if veto([*path, step]):
                continue
            path.append(step)
            if self._closes(step, random):
                return path
            time, chances = self._model.following(step)
            forks.append((time, chances * self._completion[time]))
        return None

    def _closes(self, step: PathStep, random: Random) -> bool:
        if step.time not in self._chance_to_close:
            return False
        chance = float(self._chance_to_close[step.time][step.event])
        return chance >= 1 or (chance > 0 and random.random() < chance)


def _pick(chances: Floats, random: Random) -> int | None:
    running = chances.cumsum()
    if not running[-1] > 0:
        return None
    return int((running / running[-1]).searchsorted(random.random(), side="right"))
