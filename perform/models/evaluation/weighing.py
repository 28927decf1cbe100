"""Learns how far to trust each view of a melody, and how to offset a class that wins too often."""

import numpy as np

from perform.models.sequence import Floats, Ints

_ROUNDS, _LONGEST_STEP = 12, 2.0
_USUAL_TRUST = 0.15  # the views overlap, so each counts for a fraction of its bits


def weighed(bits: Floats, notes: Ints, truth: Ints) -> Floats:
    """Bits by view, melody and class become one cost for each melody and class.

    The first melodies' classes are in `truth`. A logistic regression is fitted to them, by Newton's
    method, and the costs of the others are returned.
    """
    views, count, classes = bits.shape
    evidence = (bits.mean(axis=2, keepdims=True) - bits) / np.sqrt(notes)[:, None]
    length = np.log(notes) - np.log(notes[: len(truth)]).mean()
    offsets = [np.eye(classes) * each[:, None, None] for each in (np.ones(count), length)]
    features = np.concatenate([evidence.transpose(1, 2, 0), *offsets], axis=2)
    known, asked = np.split(features, [len(truth)])
    weights = usual = np.repeat([_USUAL_TRUST, 0], [views, 2 * classes])
    for _ in range(_ROUNDS):
        scores = known @ weights
        chances = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))[..., None]
        surprises = known - (chances * known).sum(axis=1, keepdims=True)
        slope = surprises[np.arange(len(truth)), truth].sum(axis=0) - (weights - usual)
        spread = (np.sqrt(chances) * surprises).reshape(-1, len(weights))
        step = np.linalg.solve(spread.T @ spread + np.eye(len(weights)), slope)
        weights = weights + step / max(1, np.linalg.norm(step) / _LONGEST_STEP)
    costs: Floats = -asked @ weights
    return costs
