"""Classifiers of melodies. Each gives every class's bits for every melody: the fewest wins."""

from collections.abc import Callable, Sequence
from functools import partial
from math import log2
from typing import TypeAlias

import numpy as np

from perform.models.analysis.melody import Learner, Melody
from perform.models.evaluation.folds import alphabet_of, pitch_bits, split_fold
from perform.models.evaluation.markov import chain_bits
from perform.models.evaluation.registry import MODELS
from perform.models.numeric import Floats, Ints
from perform.models.style.melody_arrays import PULSES, MelodyArrays, bar_of, previous

Classes: TypeAlias = Sequence[Sequence[Melody]]
Classifier: TypeAlias = Callable[[Classes, Sequence[Melody]], Floats]

_START = 128  # no interval is so wide
_WEIGHT_OF_A_FACT = 5  # each note is counted in several views, and a fact only once
_ORDERS = {
    "interval": 4,
    "pitch": 3,
    "from the final": 2,
    "interval and gap": 2,
    "interval and change of pace": 2,
    "place in the bar and gap": 3,
}


def _views(melody: Melody) -> dict[str, Ints]:
    """Return the melody as several sequences of symbols, by the names in `_ORDERS`."""
    line = MelodyArrays.of(melody)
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
    """Pack two symbols into one."""
    return (first << 20) + second


def _facts(melody: Melody) -> dict[str, Ints]:
    """Return facts about the whole melody, each as a sequence of one."""
    pitches, bar = melody.pitches, bar_of(melody.meter)
    facts = {
        "meter": 256 * melody.meter.top + melody.meter.bottom,
        "pickup": (int(PULSES * melody.in_bar[0]) << 20) + bar,
        "length": round(3 * log2(len(melody))),
        "range": max(pitches) - min(pitches),
        "tones": len(set(pitches)),
        "final": pitches[-1],
        "first over the final": pitches[0] - pitches[-1],
        "lowest under the final": pitches[-1] - min(pitches),
    }
    return {name: np.array([value]) for name, value in facts.items()}


def _chains(
    describe: Callable[[Melody], dict[str, Ints]],
    orders: dict[str, int],
    classes: Classes,
    melodies: Sequence[Melody],
    *,
    repeats: bool = False,
) -> Floats:
    """Return the bits by melody and class, summed over a Markov chain for each view."""
    known = [list(map(describe, members)) for members in classes]
    asked, bits = list(map(describe, melodies)), np.zeros((len(melodies), len(classes)))
    for view, order in orders.items():
        learned = [[each[view] for each in members] for members in known]
        bits += chain_bits(learned, [each[view] for each in asked], order, repeats)
    return bits


def _by_viewpoints(classes: Classes, melodies: Sequence[Melody]) -> Floats:
    facts = _chains(_facts, dict.fromkeys(_facts(melodies[0]), 0), classes, melodies)
    return _chains(_views, _ORDERS, classes, melodies) + _WEIGHT_OF_A_FACT * facts


def _by_predictors(learn: Learner, classes: Classes, melodies: Sequence[Melody]) -> Floats:
    alphabet = alphabet_of(melody for members in (*classes, melodies) for melody in members)
    return np.column_stack([pitch_bits(learn(members, alphabet), melodies) for members in classes])


CLASSIFIERS: dict[str, Classifier] = {
    "viewpoints": _by_viewpoints,
    "intervals": partial(_chains, _views, {"interval": 2}, repeats=True),
    **{name: partial(_by_predictors, model.learn) for name, model in MODELS.items()},
}


def held_out_classes(
    classifier: Classifier, classes: Classes, folds_of: Sequence[Ints], fold: int
) -> Ints:
    """Return the class chosen for each melody of one fold, after learning the other folds."""
    parts = [split_fold(*each, fold) for each in zip(classes, folds_of, strict=True)]
    held_out = [melody for _, members in parts for melody in members]
    chosen: Ints = classifier([learned for learned, _ in parts], held_out).argmin(axis=1)
    return chosen
