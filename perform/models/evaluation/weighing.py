"""Learns how far to trust each view of a melody, and how to offset a class that wins too often."""

import numpy as np

from perform.models.sequence import Floats, Ints

_ROUNDS = 12
_USUAL_TRUST = 0.15  # the views overlap, so each counts for a fraction of its bits


def weighed(bits: Floats, notes: Ints, truth: Ints) -> Floats:
    """Bits by view, melody and class become one cost for each melody and class.

    The first melodies' classes are in `truth`. A logistic regression is fitted to them, and the
    costs of the others are returned.
    """
    views, count, classes = bits.shape
    evidence = (bits.mean(axis=2, keepdims=True) - bits) / np.sqrt(notes)[:, None]
    length = np.log(notes) - np.log(notes[: len(truth)]).mean()
    offsets = [np.eye(classes) * each[:, None, None] for each in (np.ones(count), length)]
    features = np.concatenate([evidence.transpose(1, 2, 0), *offsets], axis=2)
    known, asked = np.split(features, [len(truth)])
    usual = np.repeat([_USUAL_TRUST, 0], [views, 2 * classes])
    costs: Floats = -asked @ _fitted(known, truth, usual)
    return costs


def _fitted(features: Floats, truth: Ints, usual: Floats) -> Floats:
    """Newton's method. A normal prior keeps the weights near the `usual` ones."""
    right = np.arange(len(truth)), truth

    def log_chances(weights: Floats) -> Floats:
        scores = features @ weights
        logs: Floats = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        return logs

    def fit(weights: Floats) -> float:
        return float(log_chances(weights)[right].sum() - ((weights - usual) ** 2).sum() / 2)

    weights = np.zeros_like(usual)
    for _ in range(_ROUNDS):
        chances = np.exp(log_chances(weights))[..., None]
        surprises = features - (chances * features).sum(axis=1, keepdims=True)
        slope = surprises[right].sum(axis=0) - (weights - usual)
        spread = (np.sqrt(chances) * surprises).reshape(-1, len(weights))
        step = np.linalg.solve(spread.T @ spread + np.eye(len(weights)), slope)
        weights = max((weights + step / 2**halvings for halvings in range(5)), key=fit)
    return weights
