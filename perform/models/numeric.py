"""Array types, probability distributions and gradient descent, shared by all the models.

A distribution lies along the last axis of its array.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
_Real = TypeVar("_Real", bound=np.floating[Any])

_BETA_1, _BETA_2 = 0.9, 0.99  # how slowly the means of the gradient and its square forget
_BATCH, _WARM_UP_STEPS = 64, 20


def normalized(weights: Floats) -> Floats:
    """Return the weights, scaled so that each distribution sums to 1."""
    chances: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return chances


def log_softmax(scores: NDArray[_Real]) -> NDArray[_Real]:
    """Return the natural logs of chances that are in proportion to e to the power of each score."""
    logs: NDArray[_Real] = scores - scores.max(axis=-1, keepdims=True)
    logs -= np.log(np.exp(logs).sum(axis=-1, keepdims=True))
    return logs


def entropy(chances: Floats) -> Floats:
    """Return the entropy of each distribution, in bits. No chance may be 0."""
    bits: Floats = -(chances * np.log2(chances)).sum(axis=-1)
    return bits


class Adam:
    """The Adam optimizer (Kingma and Ba), with weight decay. It changes `weights` in place."""

    def __init__(self, weights: Singles, decay: float = 0) -> None:
        self._weights, self._decay, self._steps = weights, decay, 0
        self._mean, self._square = np.zeros_like(weights), np.zeros_like(weights)

    def step(self, gradient: Singles, rate: float) -> None:
        """Move the weights one step against `gradient`, whose array is overwritten."""
        self._steps += 1
        gradient += 1e-12  # keeps idle weights' averages from turning subnormal, which is slow
        self._mean *= _BETA_1
        self._mean += gradient
        self._square *= _BETA_2
        self._square += np.square(gradient, out=gradient)
        spread = np.sqrt(self._square, out=gradient)
        spread += 1e-5
        move = np.divide(self._mean, spread, out=gradient)
        unbiased = ((1 - _BETA_2**self._steps) / (1 - _BETA_2)) ** 0.5
        move *= rate * (1 - _BETA_1) * unbiased
        self._weights *= 1 - rate * self._decay
        self._weights -= move


def descend(
    optimizers: Sequence[Adam],
    gradients: Callable[[Ints], Sequence[Singles]],
    examples: int,
    *,
    epochs: int,
    rate: float,
) -> None:
    """Run mini-batch gradient descent, at a learning rate that rises and then falls.

    `gradients` is given the indexes of a batch's examples, and returns an array for each optimizer.
    """
    random = np.random.default_rng(0)
    batches = [
        batch
        for _ in range(epochs)
        for batch in np.array_split(random.permutation(examples), -(-examples // _BATCH))
    ]
    for step, batch in enumerate(batches, 1):
        step_rate = rate * min(step / _WARM_UP_STEPS, 1 - (step - 1) / len(batches))
        for optimizer, gradient in zip(optimizers, gradients(batch), strict=True):
            optimizer.step(gradient, step_rate)


def dropout(random: "np.random.Generator", shape: tuple[int, ...], dropped: float) -> Singles:
    """Return factors that zero a random share of some values, and scale up the rest to match."""
    return np.divide(random.random(shape, np.float32) >= dropped, 1 - dropped, dtype=np.float32)
