"""A product of experts: each scores every pitch that a voice could sing, and the scores are added.

Most are tables. One is a small network that hears all the voices and scores in every view.
"""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from perform.models.harmony.choir import HIGHEST, VOICES
from perform.models.harmony.views import CHOICES, INPUTS, TABLES, VIEW_STARTS, VIEWS, Sight
from perform.models.numeric import Ints, Singles, dropout, log_softmax

_HIDDEN, _DEEPER, _SCORES = 192, 128, sum(VIEWS.values())
_DROPOUT, _DEAFNESS = 0.1, 0.3  # the shares of its units and inputs that it learns without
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
    def __init__(self, weights: Singles) -> None:
        self.weights = weights
        self._layers = _Layers.within(weights)

    @staticmethod
    def untrained(random: np.random.Generator) -> "HarmonyExperts":
        weights = np.zeros(WEIGHTS, np.float32)
        layers = _Layers.within(weights)
        for layer, spread in (layers.first, 0.04), (layers.second, 0.1), (layers.last, 0.02):
            layer[:] = random.normal(0, spread, layer.shape)
        return HarmonyExperts(weights)

    def log_chances(self, voice: int, sight: Sight) -> Singles:
        """For each row of the sight, the log probability of each of the voice's `CHOICES`."""
        return self._judge(voice, sight, 1, 1)[0]

    def gradient(
        self, voices: Ints, sight: Sight, sung: Ints, shares: Singles, random: np.random.Generator
    ) -> Singles:
        """Of the surprise at what was sung, each row counting by its share, under dropout."""
        kept = dropout(random, (len(sung), _HIDDEN), _DROPOUT)
        heard = dropout(random, sight.inputs.shape, _DEAFNESS)
        log_chances, backwards = self._judge(voices, sight, heard, kept)
        errors = np.exp(log_chances)
        errors[np.arange(len(sung)), sung] -= 1
        return backwards(errors * shares[:, None])

    def _judge(
        self, voices: Ints | int, sight: Sight, heard: Singles | int, kept: Singles | int
    ) -> tuple[Singles, Callable[[Singles], Singles]]:
        """The log probabilities, and what carries an error in the scores back to the weights."""
        layers, count = self._layers, len(sight.inputs)
        rows = np.arange(count)[:, None]
        inputs = np.zeros((count, INPUTS), np.float32)
        inputs.ravel()[sight.inputs + INPUTS * rows] = heard
        hidden = np.maximum(inputs @ layers.first, 0) * kept
        deeper = np.maximum(hidden @ layers.second + layers.bias, 0)
        cells = (_TABLE_STARTS + sight.contexts * _WIDTHS).repeat(_WIDTHS, axis=1) + _COLUMNS
        by_view = deeper @ layers.last + layers.tables.take(cells) @ _INTO_VIEWS
        described = sight.views + _SCORES * rows[:, None]
        scores = by_view.take(described).sum(axis=1) + _FORBIDDEN[voices]

        def backwards(errors: Singles) -> Singles:
            gradient = np.empty(WEIGHTS, np.float32)
            of = _Layers.within(gradient)
            in_views = _summed(described, errors[:, None], by_view.size).reshape(by_view.shape)
            in_deeper = in_views @ layers.last.T * (deeper > 0)
            in_hidden = in_deeper @ layers.second.T * (hidden > 0) * kept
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
