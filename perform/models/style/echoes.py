"""The experts that predict that a melody will repeat, or echo, its own earlier notes.

Each note is paired with earlier ones, so many notes back or so many bars back. A partner votes for
its own pitch, or for its own interval, and the more alike the passages that led to the two notes,
the more its vote counts. What makes passages alike is learned.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perform.models.numeric import Adam, Flags, Ints, Singles, descend
from perform.models.style.context_counts import ExpertPredictions
from perform.models.style.melody_arrays import PASSAGE, MelodyArrays, bar_of, beat_of
from perform.models.style.viewpoints import Viewpoints

ECHOES = 8
"""By notes or by bars; at the same pitch or transposed; led by the best partner or by many."""
_NOTES_BACK, _HALF_BARS_BACK = 128, 32
_DECAYS, _RECALL = (0.0, 0.6, 0.9), 24
_BY_CHANCE = np.float32(0.6)  # a match counts for the rest of 1, and a mismatch this much against
_GUESS, _MILD = 1 / 24, 0.3

# Each sign of likeness, and what it counts for before learning: for the pitch and the interval.
_RECENT = {"pitch": (0.5, 0), "interval": (0.1, 0.3), "steps": (0, 0.3), "gap": (0.1, 0.1)}
_NOW = {
    "beat position": (1.5, 1.5),
    "duration": (0.5, 0.5),
    "gap": (0.5, 0.5),
    "phrase mark": (0.5, 0.5),
    "phrase position": (0.5, 0.5),
    "two bars apart": (0.5, 0.5),
    "four bars apart": (0.5, 0.5),
    "struck together": (0.5, 0.5),
    "distance": (-0.3, -0.3),
    "any partner": (-4, -4),
}
INITIAL_ECHO_WEIGHTS = np.array(
    [[*[*_RECENT.values()] * len(_DECAYS), *_NOW.values()]] * 2, np.float32
)
"""The weights, by way of pairing, sign of likeness, and what is voted for."""

_ROWS = np.arange(PASSAGE + _RECALL + 1)
_AGES = _ROWS[:, None] - _ROWS - 1
_FADED = np.array(
    [np.where((_AGES >= 0) & (_AGES < _RECALL), each ** np.abs(_AGES), 0) for each in _DECAYS],
    np.float32,
)


class EchoPairs(NamedTuple):
    """Notes paired with earlier ones: how alike each pair is, and what the partner votes for.

    Arrays are by sign of likeness (or by what is voted for), note and partner. `real` is by note
    and partner, and is false where there is no partner.
    """

    likeness: Singles
    votes: Ints
    real: Flags


def pairs_of(line: MelodyArrays, views: Viewpoints, start: int) -> tuple[EchoPairs, EchoPairs]:
    """Pair each note from `start` on with earlier ones, in two ways: by notes, and by bars."""
    places = np.arange(max(0, start - _RECALL - 1), line.size)[:, None]
    by_notes = places - np.arange(1, min(_NOTES_BACK, line.size) + 1)
    apart = line.onsets[start:, None] - line.onsets[by_notes[start - line.size :]]
    bar = bar_of(line.meter)
    step = bar if bar % (2 * beat_of(line.meter)) else bar // 2
    lags = step * np.arange(1, _HALF_BARS_BACK + 1)
    by_bars = line.onsets.searchsorted(line.onsets[places] - lags, "right") - 1
    return _pairs(line, views, by_notes, apart, start), _pairs(line, views, by_bars, lags, start)


def _pairs(
    line: MelodyArrays, views: Viewpoints, partners: Ints, lags: Ints, start: int
) -> EchoPairs:
    """`partners` has rows for some notes before `start` too, and is below 0 where there is none."""
    rows, asked = len(partners), line.size - start
    real, partners = partners >= 0, np.maximum(partners, 0)
    theirs = line.pitches[partners]
    offsets = line.pitches[-rows:, None] - theirs
    before = np.zeros_like(offsets)
    before[1:] = offsets[:-1] * real[:-1]
    slip, gap = np.abs(offsets - before), views["gap"]
    alike = np.array([offsets == 0, slip == 0, slip <= 1, gap[-rows:, None] == gap[partners]])
    recency = _FADED[:, None, rows - asked : rows, :rows] @ ((alike - _BY_CHANCE) * real)

    partners = partners[-asked:]
    likeness = np.empty((len(INITIAL_ECHO_WEIGHTS[0]), *partners.shape), np.float32)
    likeness[: -len(_NOW)] = recency.reshape(-1, *partners.shape)
    bars = (lags / bar_of(line.meter)).astype(np.float32)
    now = {
        "two bars apart": np.rint(bars / 2) == bars / 2,
        "four bars apart": np.rint(bars / 4) == bars / 4,
        "struck together": line.onsets[start:, None] - line.onsets[partners] == lags,
        "distance": np.log1p(np.abs(bars)),
        "any partner": 1,
    }
    for row, name in enumerate(_NOW, -len(_NOW)):
        is_view = name in views
        likeness[row] = views[name][start:, None] == views[name][partners] if is_view else now[name]
    votes = np.array([theirs[-asked:], (theirs + before)[-asked:].clip(0, 127)])
    return EchoPairs(likeness, votes, real[-asked:])


def echo_predictions(
    weights: Singles, pairings: Sequence[EchoPairs], pitches: Ints
) -> ExpertPredictions:
    """Return each echo expert's chances for `pitches`, from the partners' weighted votes."""
    tallies = []
    for each, (likeness, votes, real) in zip(weights, pairings, strict=True):
        rows = np.arange(2 * len(real)).reshape(2, -1, 1) * 128
        cells, strengths = (rows + votes).ravel(), _strengths(each, likeness, real).ravel()
        for counted in (strengths, _MILD * np.sqrt(strengths)):
            tallies.append(np.bincount(cells, counted, rows.size * 128))
    tally = np.concatenate(tallies).reshape(ECHOES, -1, 128)
    guessing = 1 / (tally.sum(axis=2) + 1)
    return ExpertPredictions((tally.take(pitches, axis=2) + _GUESS) * guessing[..., None], guessing)


def learn_echoes(items: Sequence[tuple[Sequence[EchoPairs], Ints]]) -> Singles:
    """Learn the weights under which the partners best predict the pitches that came."""
    weights = INITIAL_ECHO_WEIGHTS.copy()
    for way, each in enumerate(weights):
        _fit(each, [(pairings[way], pitches) for pairings, pitches in items])
    return weights


def _fit(weights: Singles, items: Sequence[tuple[EchoPairs, Ints]]) -> None:
    notes = sum(len(pitches) for _, pitches in items)
    width = max(pairs.real.shape[1] for pairs, _ in items)
    likeness = np.zeros((len(weights), notes, width), np.float32)
    right, real = np.zeros((2, notes, width), bool), np.zeros((notes, width), bool)
    end = 0
    for pairs, pitches in items:
        end += len(pitches)
        block = ..., slice(end - len(pitches), end), slice(pairs.real.shape[1])
        likeness[block], real[block] = pairs.likeness, pairs.real
        right[block] = pairs.votes == pitches[:, None]

    def gradients(batch: Ints) -> list[Singles]:
        signs = likeness[:, batch]
        strengths = _strengths(weights, signs, real[batch])
        hits = strengths * right[:, batch]
        errors = strengths / (strengths.sum(axis=2, keepdims=True) + 1)
        errors -= hits / (hits.sum(axis=2, keepdims=True) + _GUESS)
        return [signs.reshape(len(signs), -1) @ errors.reshape(2, -1).T / len(batch)]

    descend([Adam(weights)], gradients, notes, epochs=3, rate=0.08)


def _strengths(weights: Singles, likeness: Singles, real: Flags) -> Singles:
    scores = (weights.T @ likeness.reshape(len(likeness), -1)).reshape(2, *real.shape)
    strengths: Singles = np.exp(scores.clip(-30, 30)) * real
    return strengths
