"""Deals melodies into folds, and finds the near-duplicates that should share one."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, pairwise

import numpy as np

from perform.models.melody import Melody
from perform.models.sequence import Ints

_RUN = 5  # intervals
_SHARED = 0.4


def families(melodies: Sequence[Melody]) -> Ints:
    """A number for each melody, from 0 in order of appearance, that its near-duplicates share.

    Two melodies are near-duplicates if, with repeated notes left out, the distinct runs of five
    intervals that they share are at least two fifths of their mean number. A family holds
    the near-duplicates of each of its members.
    """
    runs = [_runs(melody) for melody in melodies]
    sizes, family = np.array([len(each) for each in runs]), np.arange(len(melodies))
    holders: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    for index, own in enumerate(runs):
        earlier = np.array([holder for run in own for holder in holders[run]], np.int64)
        others, shared = np.unique(earlier, return_counts=True)
        kin = family[others[2 * shared >= _SHARED * (sizes[others] + len(own))]]
        if len(kin):
            family[np.isin(family, [*kin, index])] = kin.min()
        for run in own:
            holders[run].append(index)
    return np.unique(family, return_inverse=True)[1]


def _runs(melody: Melody) -> set[tuple[int, ...]]:
    steps = tuple(after - before for before, after in pairwise(melody.pitches) if after != before)
    return {steps[at : at + _RUN] for at in range(max(1, len(steps) - _RUN + 1))}


def parted(
    melodies: Sequence[Melody], fold_of: Ints, fold: int
) -> tuple[list[Melody], list[Melody]]:
    """The melodies to learn from, and those that are held out."""
    return list(compress(melodies, fold_of != fold)), list(compress(melodies, fold_of == fold))
