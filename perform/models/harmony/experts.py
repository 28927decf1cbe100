"""The model of harmony, a product of experts: each scores every pitch, and the scores are added.

Most experts are tables. One is a small network that sees all the voices and scores in every view.
"""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from perform.models.harmony.chorale import HIGHEST, VOICES
from perform.models.harmony.features import CHOICES, INPUTS, TABLES, VIEW_STARTS, VIEWS, ModelInput
from perform.models.numeric import Ints, Singles, dropout, log_softmax

_HIDDEN, _DEEPER, _SCORES = 192, 128, sum(VIEWS.values())
_DROPOUT, _INPUT_DROPOUT = 0.1, 0.3  # the shares of hidden units and of inputs dropped
_FORBIDDEN = np.where(np.greater(CHOICES, HIGHEST[:, None]), -np.inf, 0).astype(np.float32)

# The tables lie end to end. A row of each is fetched at once, and then added to its view's scores.
_WIDTHS = np.array([VIEWS[view] for view, _ in TABLES.values()])
_SIZES = len(VOICES) * _WIDTHS * [contexts for _, contexts in TABLES.values()]
_TABLE_STARTS = np.cumsum(_SIZES) - _SIZES
_COLUMNS = np.concatenate([np.arange(width) for width in _WIDTHS])
_INTO_VIEWS = np.eye(_SCORES, dtype=np.float32)[
    np.repeat([VIEW_STARTS[view] for view, _ in TABLES.values()], _WIDTHS) + _COLUMNS
]
_SHAPES = (
    (INPUTS, _HIDDEN),
    (_HIDDEN, _DEEPER),
    (_DEEPER,),
    (_DEEPER, _SCORES),
    (int(_SIZES.sum()),),
)
WEIGHTS = sum(map(prod, _SHAPES))


class _Layers(NamedTuple):
    """The weights by layer, as views of the flat array."""

    first: Singles
    second: Singles
    bias: Singles
    last: Singles
    tables: Singles

    @staticmethod
    def within(weights: Singles) -> "_Layers":
        pieces = np.split(weights, np.cumsum([prod(shape) for shape in _SHAPES])[:-1])
        return _Layers(*map(np.reshape, pieces, _SHAPES))


class HarmonyExperts:
    """The model that predicts a voice's next pitch. All its `weights` are in one flat array."""

    def __init__(self, weights: Singles) -> None:
        self.weights = weights
        self._layers = _Layers.within(weights)

    @staticmethod
    def untrained(random: Generator) -> "HarmonyExperts":
        """Return a model with empty tables and small random weights in its network."""
        weights = np.zeros(WEIGHTS, np.float32)
        layers = _Layers.within(weights)
        for layer, spread in (layers.first, 0.04), (layers.second, 0.1), (layers.last, 0.02):
            layer[:] = random.normal(0, spread, layer.shape)
        return HarmonyExperts(weights)

    def log_chances(self, voice: int, features: ModelInput) -> Singles:
        """Return, for each row of features, the log probability of the voice's `CHOICES`."""
        return self._forward(voice, features, (1, 1))[0]

    def gradient(
        self, voices: Ints, features: ModelInput, sung: Ints, shares: Singles, random: Generator
    ) -> Singles:
        """Return the gradient of the negative log likelihood of `sung`, under dropout.

        Each row is weighted by its entry in `shares`.
        """
        hidden_mask = dropout(random, (len(sung), _HIDDEN), _DROPOUT)
        input_mask = dropout(random, features.inputs.shape, _INPUT_DROPOUT)
        log_chances, backwards = self._forward(voices, features, (input_mask, hidden_mask))
        errors = np.exp(log_chances)
        errors[np.arange(len(sung)), sung] -= 1
        return backwards(errors * shares[:, None])

    def _forward(
        self, voices: Ints | int, features: ModelInput, masks: tuple[Singles | int, Singles | int]
    ) -> tuple[Singles, Callable[[Singles], Singles]]:
        """Return the log probabilities, and a function that backpropagates their errors."""
        input_mask, hidden_mask = masks
        layers, count = self._layers, len(features.inputs)
        rows = np.arange(count)[:, None]
        inputs = np.zeros((count, INPUTS), np.float32)
        inputs.ravel()[features.inputs + INPUTS * rows] = input_mask
        hidden = np.maximum(inputs @ layers.first, 0) * hidden_mask
        deeper = np.maximum(hidden @ layers.second + layers.bias, 0)
        cells = (_TABLE_STARTS + features.contexts * _WIDTHS).repeat(_WIDTHS, axis=1) + _COLUMNS
        by_view = deeper @ layers.last + layers.tables.take(cells) @ _INTO_VIEWS
        described = features.views + _SCORES * rows[:, None]
        scores = by_view.take(described).sum(axis=1) + _FORBIDDEN[voices]

        def backwards(errors: Singles) -> Singles:
            gradient = np.empty(WEIGHTS, np.float32)
            of = _Layers.within(gradient)
            in_views = _summed(described, errors[:, None], by_view.size).reshape(by_view.shape)
            in_deeper = in_views @ layers.last.T * (deeper > 0)
            in_hidden = in_deeper @ layers.second.T * (hidden > 0) * hidden_mask
            np.matmul(inputs.T, in_hidden, out=of.first)
            np.matmul(hidden.T, in_deeper, out=of.second)
            np.matmul(deeper.T, in_views, out=of.last)
            of.bias[:] = in_deeper.sum(axis=0)
            of.tables[:] = _summed(cells, in_views @ _INTO_VIEWS.T, len(layers.tables))
            return gradient

        return log_softmax(scores), backwards


def _summed(places: Ints, amounts: Singles, size: int) -> Singles:
    spread = np.broadcast_to(amounts, places.shape)
    return np.bincount(places.ravel(), spread.ravel(), size).astype(np.float32)
