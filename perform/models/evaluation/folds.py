"""Cross-validation: splits melodies into folds, keeps near-duplicates together, scores a fold."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perform.errors import PerformError
from perform.jobs import map_jobs
from perform.models.analysis.melody import Learner, Melody, Predictor
from perform.models.numeric import Floats, Ints

_RUN = 5  # intervals
_SHARED = 0.4


def families(melodies: Sequence[Melody]) -> Ints:
    """Return a number for each melody that its near-duplicates share, from 0 as they appear.

    Two melodies are near-duplicates if, with repeated notes left out, the distinct runs of five
    intervals that they share are at least two fifths of their mean number. A family holds the
    near-duplicates of each of its members.
    """
    runs = [_runs(melody) for melody in melodies]
    sizes, family = np.array([len(each) for each in runs]), np.arange(len(melodies))
    holders: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    for index, own in enumerate(runs):
        earlier = np.array([holder for run in own for holder in holders[run]], np.int64)
        others, shared = np.unique(earlier, return_counts=True)
        related = family[others[2 * shared >= _SHARED * (sizes[others] + len(own))]]
        if len(related):
            family[np.isin(family, [*related, index])] = related.min()
        for run in own:
            holders[run].append(index)
    return np.unique(family, return_inverse=True)[1]


def _runs(melody: Melody) -> set[tuple[int, ...]]:
    steps = tuple(after - before for before, after in pairwise(melody.pitches) if after != before)
    return {steps[at : at + _RUN] for at in range(max(1, len(steps) - _RUN + 1))}


def check_folds(folds: int) -> None:
    """Raise a `PerformError` if there are too few folds."""
    if folds < 2:
        raise PerformError(f"it takes at least 2 folds to hold one out, not {folds}")


def assign_folds(melodies: Sequence[Melody], folds: int, grouped: bool) -> Ints:
    """Return the fold of each melody: i % `folds` for melody i, or if `grouped`, for family i."""
    numbers = families(melodies) if grouped else np.arange(len(melodies))
    if not numbers.any():
        found = "all are near-duplicates" if len(melodies) > 1 else "there is one"
        raise PerformError(f"it takes two melodies to learn one and hold one out, and {found}")
    return numbers % min(folds, len(melodies))


def over_folds(work: Callable[[int], NDArray[Any]], fold_of: Ints, **how: Any) -> NDArray[Any]:
    """Do the work of each fold as a job, and put the results back in the melodies' order."""
    by_fold = np.concatenate(list(map_jobs(work, np.unique(fold_of).tolist(), **how)))
    return by_fold[fold_of.argsort(kind="stable").argsort()]


def split_fold(
    melodies: Sequence[Melody], fold_of: Ints, fold: int
) -> tuple[list[Melody], list[Melody]]:
    """Return the melodies to learn from, and those of `fold`, which are held out."""
    return list(compress(melodies, fold_of != fold)), list(compress(melodies, fold_of == fold))


def alphabet_of(melodies: Iterable[Melody]) -> Ints:
    """Return the distinct pitches of the melodies, in rising order."""
    return np.array(sorted({pitch for melody in melodies for pitch in melody.pitches}), np.int64)


def pitch_bits(predictor: Predictor, melodies: Sequence[Melody]) -> Floats:
    """Return the bits that the predictor needs for all the pitches of each melody."""
    chances = (
        rows[np.arange(len(melody)), predictor.alphabet.searchsorted(melody.pitches)]
        for melody, rows in zip(melodies, predictor.predict(melodies), strict=True)
    )
    return np.array([-np.log2(each).sum() for each in chances])


def held_out_bits(learn: Learner, melodies: Sequence[Melody], fold_of: Ints, fold: int) -> Floats:
    """Return the bits for each melody of one fold, after learning the other folds."""
    learned, held_out = split_fold(melodies, fold_of, fold)
    return pitch_bits(learn(learned, alphabet_of(melodies)), held_out)
