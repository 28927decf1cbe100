"""Classifiers of melodies. Each gives every class's bits for every melody: the fewest wins."""

from collections.abc import Callable, Sequence
from functools import partial
from math import log2
from typing import TypeAlias

import numpy as np

from perform.models.analysis.melody import Learner, Melody
from perform.models.counts import contexts_before, learned_counts, openings, within
from perform.models.evaluation.folds import alphabet_of, pitch_bits, split_fold
from perform.models.evaluation.registry import MODELS
from perform.models.numeric import Flags, Floats, Ints
from perform.models.style.melody_arrays import PULSES, MelodyArrays, bar_of, previous

_BACKOFF = 2  # times Witten and Bell's weight for the shorter context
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


def chain_bits(
    classes: Sequence[Sequence[Ints]], asked: Sequence[Ints], order: int, repeats: bool = True
) -> Floats:
    """Return the bits of each `asked` sequence (rows) under each class's chain (columns).

    The chains interpolate all orders up to `order`. Without `repeats`, an n-gram counts once in a
    sequence, since a refrain is no new evidence.
    """
    known = [sequence for members in classes for sequence in members]
    kinds, symbols = np.unique(np.concatenate([*known, *asked]), return_inverse=True)
    owner = np.repeat(np.arange(len(classes)), [sum(map(len, members)) for members in classes])
    opens = openings([len(sequence) for sequence in (*known, *asked)])
    learned, sequence_of = len(owner), np.cumsum(opens, dtype=np.int64)
    is_asked = np.arange(len(symbols)) >= learned
    chances, counted = np.full((1, 1), 1 / len(kinds)), np.ones(len(symbols), bool)
    for contexts in contexts_before(symbols, opens, order):
        grams = within(symbols, contexts)
        if not repeats:
            counted = _firsts(within(sequence_of, grams)) | (grams < 0)
        new_to_class = np.append(_firsts(within(owner, grams[:learned])), is_asked[learned:])
        # Counting classes in place of symbols gives a column for each class.
        own, total, followers = (
            learned_counts(np.where(kept | is_asked, numbers, -1), owner, len(classes), learned)
            for numbers, kept in ((grams, counted), (contexts, counted), (contexts, new_to_class))
        )
        backoff = _BACKOFF * np.maximum(followers, 1)
        chances = (own + backoff * chances) / (total + backoff)
    bits = -np.log2(chances) * counted[learned:, None]
    return np.add.reduceat(bits, np.flatnonzero(opens[learned:]))


def _firsts(numbers: Ints) -> Flags:
    """Mark the first occurrence of each number."""
    marks = np.zeros(len(numbers), bool)
    marks[np.unique(numbers, return_index=True)[1]] = True
    return marks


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
