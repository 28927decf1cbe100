"""The small network that combines the experts' predictions, with weights that suit each note.

A pitch's score is a weighted sum of its features, which is a product of the experts' chances, plus
what one small hidden layer makes of those features.
"""

from typing import NamedTuple

import numpy as np

from perform.models.numeric import Adam, Ints, Singles, descend, dropout, log_softmax
from perform.models.style.features import LEAP, PER_NOTE, PER_PITCH, PREDICTIONS, Features

_UNITS, _EPOCHS, _RATE, _DECAY = 24, 9, 0.006, 0.5
_DROPPED = 0.1
_FLOOR = -30  # in nats: fainter chances would turn subnormal, which is slow
_GATING = np.float32(0.1)  # so that the many weights of the gates learn more slowly


class Weights(NamedTuple):
    """The parameters of the network: a gated linear part, and one hidden layer."""

    plain: Singles
    gates: Singles
    """How the moment changes the plain weights."""
    pitch_to_unit: Singles
    note_to_unit: Singles
    biases: Singles
    unit_to_score: Singles


def initial_weights() -> Weights:
    """Return the starting weights: equal trust in each expert, and a liking for small intervals."""
    random = np.random.default_rng(0)
    plain = np.zeros(PER_PITCH)
    plain[:PREDICTIONS], plain[LEAP] = 3 / PREDICTIONS, -1.2
    arrays = (
        plain,
        np.zeros((PER_NOTE, PER_PITCH)),
        random.normal(0, 0.5 / PER_PITCH**0.5, (PER_PITCH, _UNITS)),
        random.normal(0, 0.3 / PER_NOTE**0.5, (PER_NOTE, _UNITS)),
        np.zeros(_UNITS),
        random.normal(0, 0.05, _UNITS),
    )
    return Weights(*(each.astype(np.float32) for each in arrays))


def product(weights: Weights, features: Features) -> Singles:
    """Run the network, and return a row for each note: the chance of each pitch."""
    return _forward(weights, features)[0]


def learn_weights(features: Features, answers: Ints, score_offsets: Singles) -> Weights:
    """Train the network. `answers` says which of its candidate pitches each note had.

    `score_offsets` are added to the scores, so that a sample of the pitches can stand for them all.
    """
    weights, random = initial_weights(), np.random.default_rng(0)

    def gradients(batch: Ints) -> Weights:
        pitches, notes = features.pitches[batch], features.notes[batch]
        pitches *= dropout(random, (len(batch), 1, PER_PITCH), _DROPPED)
        notes *= dropout(random, notes.shape, 2 * _DROPPED)
        errors, units = _forward(weights, Features(pitches, notes), score_offsets[batch])
        errors[np.arange(len(batch)), answers[batch]] -= 1
        errors /= len(batch)
        by_note = (errors[:, None] @ pitches)[:, 0]
        by_unit = (units > 0) * errors[..., None]
        by_moment = (np.ones_like(errors)[:, None] @ by_unit)[:, 0] * weights.unit_to_score
        return Weights(
            by_note.sum(axis=0),
            notes.T @ by_note,
            _flat(pitches).T @ _flat(by_unit) * weights.unit_to_score,
            notes.T @ by_moment,
            by_moment.sum(axis=0),
            errors.ravel() @ _flat(units),
        )

    optimizers = list(map(Adam, weights, (0, _DECAY, _DECAY, _DECAY, 0, 0)))
    descend(optimizers, gradients, len(answers), epochs=_EPOCHS, rate=_RATE)
    return weights


def _forward(
    weights: Weights, features: Features, score_offsets: Singles | float = 0
) -> tuple[Singles, Singles]:
    pitches, notes = features
    units = (_flat(pitches) @ weights.pitch_to_unit).reshape(*pitches.shape[:2], -1)
    units += (notes @ weights.note_to_unit + weights.biases)[:, None]
    np.maximum(units, 0, out=units)
    gated = weights.plain + _GATING * notes @ weights.gates
    scores = (pitches @ gated[..., None])[..., 0] + units @ weights.unit_to_score + score_offsets
    return np.exp(np.maximum(log_softmax(scores), _FLOOR)), units


def _flat(values: Singles) -> Singles:
    return values.reshape(-1, values.shape[-1])
