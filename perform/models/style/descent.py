"""Gradient descent by Adam, in small batches, for the weights that the experts learn."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from perform.models.sequence import Ints

Singles: TypeAlias = NDArray[np.float32]

_BATCH, _WARMING_STEPS = 64, 20


def descend(
    weights: Sequence[Singles],
    gradients: Callable[[Ints], Sequence[Singles]],
    examples: int,
    *,
    epochs: int,
    rate: float,
    decays: Sequence[float],
) -> None:
    """Change `weights` in place. `gradients` is given the numbers of a batch of the examples."""
    random = np.random.default_rng(0)
    batches = [
        batch
        for _ in range(epochs)
        for batch in np.array_split(random.permutation(examples), -(-examples // _BATCH))
    ]
    means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
    for step, batch in enumerate(batches, 1):
        pace = rate * min(step / _WARMING_STEPS, 1 - (step - 1) / len(batches))
        for each, gradient, mean, square, decay in zip(
            weights, gradients(batch), means, squares, decays, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            each[...] -= pace * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-7) + decay * each)
