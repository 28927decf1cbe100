"""Classifiers. Each gives a cost, such as bits, for each melody in each class: the least wins."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from perform.models.evaluation.catalogue import MODELS
from perform.models.evaluation.folds import parted
from perform.models.evaluation.held_out import alphabet_of, pitch_bits
from perform.models.evaluation.markov import chain_bits
from perform.models.evaluation.weighing import weighed
from perform.models.melody import Melody
from perform.models.predictor import Learner
from perform.models.sequence import Floats, Ints
from perform.models.style.line import Line, bar_of, previous

Classes: TypeAlias = Sequence[Sequence[Melody]]
Classifier: TypeAlias = Callable[[Classes, Sequence[Melody]], Floats]
_Views: TypeAlias = dict[str, Ints]

_TRIALS = 4
_START = 128  # no interval is so wide
_ORDERS = {
    "interval": 4,
    "pitch": 3,
    "from the final": 2,
    "interval and gap": 2,
    "interval and change of pace": 2,
    "place in the bar and gap": 3,
}


def _views(melody: Melody) -> _Views:
    line = Line.of(melody)
    intervals = np.diff(line.pitches, prepend=line.pitches[0] - _START)
    gaps = np.maximum(np.diff(line.onsets, append=line.onsets[-1] + line.lengths[-1]), 1)
    change_of_pace = np.rint(4 * np.log2(gaps / previous(gaps, gaps[0]))).astype(np.int64)
    return {
        "interval": intervals,
        "pitch": line.pitches,
        "from the final": line.pitches - line.pitches[-1],
        "interval and gap": _linked(intervals, gaps),
        "interval and change of pace": _linked(intervals, change_of_pace),
        "place in the bar and gap": _linked(_linked(line.in_bar, bar_of(line.meter)), gaps),
    }


def _linked(first: Ints, second: Ints | int) -> Ints:
    return (first << 20) + second


def _chains(
    known: Sequence[Sequence[_Views]],
    asked: Sequence[_Views],
    view: str,
    order: int,
    repeats: bool = False,
) -> Floats:
    learned = [[each[view] for each in members] for members in known]
    return chain_bits(learned, [each[view] for each in asked], order, repeats)


def _by_intervals(classes: Classes, melodies: Sequence[Melody]) -> Floats:
    known = [list(map(_views, members)) for members in classes]
    return _chains(known, list(map(_views, melodies)), "interval", 2, repeats=True)


def _by_viewpoints(classes: Classes, melodies: Sequence[Melody]) -> Floats:
    """The views are weighed by trials on the known melodies, each left out of its class in turn."""
    known, asked = [list(map(_views, members)) for members in classes], list(map(_views, melodies))
    rounds, truth = [], []
    for trial in range(_TRIALS if min(map(len, known)) >= 2 * _TRIALS else 0):
        rest = [[v for i, v in enumerate(members) if i % _TRIALS != trial] for members in known]
        rounds.append((rest, [each for members in known for each in members[trial::_TRIALS]]))
        truth += [number for number, members in enumerate(known) for _ in members[trial::_TRIALS]]
    rounds.append((known, asked))
    bits = np.hstack([[_chains(*each, *chain) for chain in _ORDERS.items()] for each in rounds])
    if not truth:
        return np.asarray(bits.sum(axis=0))
    notes = np.array([len(each["pitch"]) for _, tried in rounds for each in tried])
    return weighed(bits, notes, np.array(truth))


def _by_predictors(learn: Learner, classes: Classes, melodies: Sequence[Melody]) -> Floats:
    alphabet = alphabet_of(melody for members in (*classes, melodies) for melody in members)
    return np.column_stack([pitch_bits(learn(members, alphabet), melodies) for members in classes])


CLASSIFIERS: dict[str, Classifier] = {
    "viewpoints": _by_viewpoints,
    "intervals": _by_intervals,
    **{name: partial(_by_predictors, model.learn) for name, model in MODELS.items()},
}


def held_out_verdicts(
    classifier: Classifier, classes: Classes, folds_of: Sequence[Ints], fold: int
) -> Ints:
    """The class that is chosen for each melody of one fold, after learning all the others."""
    parts = [parted(*each, fold) for each in zip(classes, folds_of, strict=True)]
    held_out = [melody for _, members in parts for melody in members]
    verdicts: Ints = classifier([learned for learned, _ in parts], held_out).argmin(axis=1)
    return verdicts
