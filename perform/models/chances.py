"""Distributions, each along the last axis of an array."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from perform.models.sequence import Floats

_Real = TypeVar("_Real", bound=np.floating[Any])


def normalized(weights: Floats) -> Floats:
    chances: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return chances


def log_softmax(scores: NDArray[_Real]) -> NDArray[_Real]:
    """The natural logs of chances that are in proportion to e to the power of each score."""
    logs: NDArray[_Real] = scores - scores.max(axis=-1, keepdims=True)
    logs -= np.log(np.exp(logs).sum(axis=-1, keepdims=True))
    return logs


def entropy(chances: Floats) -> Floats:
    """In bits. No chance may be 0."""
    bits: Floats = -(chances * np.log2(chances)).sum(axis=-1)
    return bits
