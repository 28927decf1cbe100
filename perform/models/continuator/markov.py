"""A variable-order Markov model over several views of one run of events.

Its states are places in the run. From a place it picks a level, which is a view and an order,
and goes on to an event that was led into by the same context at that level. So whatever is drawn
is a real event, with all that the views leave out.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from perform.models.continuator.sampler import PathStep
from perform.models.counts import number_contexts
from perform.models.numeric import Flags, Floats, Ints, normalized


class Level(NamedTuple):
    """A back-off level: the last `order` symbols of a view, and the chance of skipping it."""

    view: str
    order: int
    escape: float


class Transition(NamedTuple):
    """A back-off level with no context: from any place in `sources` to any event in `targets`."""

    sources: Flags
    targets: Flags
    escape: float


class SequenceModel:
    """A Markov model that backs off through `levels`, finest first, and lastly to any event.

    So it never reaches a dead end.

    An event is drawn in proportion to its weight, and one of weight 0 serves only as a context.
    A level whose events weigh less than 1 in all is trusted that much less.
    """

    def __init__(
        self,
        views: Mapping[str, Ints],
        opens: Flags,
        weights: Floats,
        levels: Sequence[Level | Transition],
    ) -> None:
        orders = sorted((each.view, each.order) for each in levels if isinstance(each, Level))
        contexts = {
            view: number_contexts(views[view], opens, highest)
            for view, highest in dict(orders).items()
        }
        self.size = len(weights)
        self._weights = weights
        # Each level has its own range of groups. Its first two match nothing, nor each other.
        leaving, entering = np.zeros((2, len(levels), self.size), np.int64)
        for row, level in enumerate(levels):
            if isinstance(level, Transition):
                leaving[row], entering[row] = 1 + level.sources, 2 * level.targets
            else:
                leaving[row] = contexts[level.view][level.order] + 2
                before = np.roll(leaving[row], 1)
                entering[row] = np.where(opens | (before == 1), 0, before)
        ranges = np.arange(len(levels))[:, None] * (self.size + 2)
        self._leaving, self._entering = leaving + ranges, entering + ranges
        self._groups = len(levels) * (self.size + 2)

        masses = self._gather(weights)
        trust = np.array([[1 - level.escape] for level in levels]) * np.minimum(masses, 1)
        left = np.cumprod(np.vstack([np.ones(self.size), 1 - trust]), axis=0)
        self._shares = left[:-1] * trust / np.where(masses > 0, masses, 1)
        self._share_of_any = left[-1] / weights.sum()

    def _gather(self, values: Floats) -> Floats:
        """Sum `values` over the events that may come next, for each level and place."""
        repeated = np.tile(values, len(self._entering))
        sums = np.bincount(self._entering.ravel(), repeated, self._groups)
        return cast(Floats, sums[self._leaving])

    def following(self, place: int) -> Floats:
        """Return the chance of each event coming after `place`."""
        matches = self._entering == self._leaving[:, place, None]
        chances: Floats = self._shares[:, place] @ matches + self._share_of_any[place]
        return chances * self._weights

    def closest_following(self, place: int) -> Floats:
        """Return chances like `following`, from only the finest level that knows the context."""
        levels = np.flatnonzero(self._shares[:, place])
        if not levels.size:
            return self.following(place)
        matches = self._entering[levels[0]] == self._leaving[levels[0], place]
        return normalized(self._weights * matches)

    def expected(self, values: Floats) -> Floats:
        """Return, for every place at once, the mean of `values` over the event that comes next."""
        weighted = values * self._weights
        by_level = np.einsum("lp,lp->p", self._shares, self._gather(weighted))
        return cast(Floats, by_level + self._share_of_any * weighted.sum())


class TimedSequenceModel:
    """A `SequenceModel` as the sampler's `PathModel`, given the time that each event `takes`."""

    def __init__(self, model: SequenceModel, takes: Ints) -> None:
        self.width, self.reach = model.size, int(takes.max())
        self._model, self._takes, self._places = model, takes, np.arange(model.size)

    def summary(self, time: int, values: Floats) -> Floats:
        """Return, for every place, the mean of `values` over the event that comes next."""
        return self._model.expected(values)

    def expected(self, time: int, summaries: Floats) -> Floats:
        """Return each event's summary from the time when it ends."""
        return summaries[self._takes, self._places]

    def following(self, step: PathStep) -> tuple[int, Floats]:
        """Return when the event after `step` starts, and the chance of each event then."""
        return step.time + int(self._takes[step.event]), self._model.following(step.event)
