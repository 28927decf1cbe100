"""Prediction by partial matching on pitch, set up as IDyOM's default model is (Pearce, 2005).

A long-term model knows the corpus and goes on learning; a short-term one knows only the melody so
far. Each starts from its shortest context with one continuation, or else its longest (PPM*).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from perform.models.analysis.melody import Melody
from perform.models.counts import (
    contexts_before,
    learned_counts,
    openings,
    running_counts,
    split,
    sums_before,
    times_before,
    within,
)
from perform.models.numeric import Flags, Floats, Ints, entropy, normalized

_LONGEST_CONTEXT = 16
_BIAS = 7  # how strongly the surer of the two models is favoured


@dataclass(frozen=True)
class PartialMatcher:
    """A `Predictor` that combines a long-term and a short-term PPM* model."""

    alphabet: Ints
    corpus: Sequence[Melody]

    def predict(self, melodies: Sequence[Melody]) -> list[Floats]:
        """Return an array for each melody: the chance of each pitch, by note and pitch.

        The long-term model learns each of `melodies` before it comes to the next.
        """
        every = [*self.corpus, *melodies]
        pitches = np.array([pitch for melody in every for pitch in melody.pitches], np.int64)
        symbols, size = self.alphabet.searchsorted(pitches), len(self.alphabet)
        opens, learned = openings([len(each) for each in every]), sum(map(len, self.corpus))
        contexts = contexts_before(symbols, opens, _LONGEST_CONTEXT)
        melody = np.cumsum(opens[learned:], dtype=np.int64)
        own_contexts = [within(melody, each[learned:]) for each in contexts]
        chances = _geometric_mean(
            _long_term(contexts, symbols, size, learned),
            _short_term(own_contexts, symbols[learned:], size),
        )
        return split(chances, [len(each) for each in melodies])


def learn_ppm(melodies: Sequence[Melody], alphabet: Ints) -> PartialMatcher:
    """Return a PPM* model. `alphabet` must hold every pitch that is learned or predicted."""
    return PartialMatcher(alphabet, tuple(melodies))


def _long_term(contexts: list[Ints], symbols: Ints, size: int, learned: int) -> Floats:
    """Predict from the corpus and all since, with escape method C."""

    def counts_at(order: int) -> Floats:
        since = running_counts(contexts[order][learned:], symbols[learned:], size)
        return learned_counts(contexts[order], symbols, size, learned) + since

    novel = [times_before(each, symbols) == 0 for each in contexts]
    first = _first_orders(contexts, novel)[learned:]
    return _interpolated(first, size, counts_at, lambda counts: (counts > 0).sum(axis=1))


def _short_term(contexts: list[Ints], symbols: Ints, size: int) -> Floats:
    """Predict from the melody so far, with escape method X and update exclusion.

    Update exclusion: a note counts only where no longer context knew it.
    """
    novel = [times_before(each, symbols) == 0 for each in contexts]
    counted = [*novel[1:], None]

    def counts_at(order: int) -> Floats:
        return running_counts(contexts[order], symbols, size, counted[order])

    first = _first_orders(contexts, novel)
    return _interpolated(first, size, counts_at, lambda counts: (counts == 1).sum(axis=1) + 1)


def _first_orders(contexts: list[Ints], novel: list[Flags]) -> Ints:
    """Return the order to start from at each place: the number of contexts with several ways on."""
    orders = np.zeros(len(contexts[0]), np.int64)
    for each, is_novel in zip(contexts[:-1], novel, strict=False):
        orders += sums_before(each, is_novel.astype(float)) > 1
    return orders


def _interpolated(
    first: Ints, size: int, counts_at: Callable[[int], Floats], escapes: Callable[[Floats], Ints]
) -> Floats:
    chances, left = np.zeros((len(first), size)), np.ones(len(first))
    seen = np.zeros(chances.shape, bool)
    for order in range(first.max(initial=0), -1, -1):
        counts = counts_at(order) * (order <= first)[:, None]
        # Exclusion: what a longer context has predicted does not weigh against escaping this one.
        total = (counts * ~seen).sum(axis=1)
        share = np.where(total > 0, left / np.maximum(total + escapes(counts), 1), 0)
        chances += share[:, None] * counts
        left -= share * total
        seen |= counts > 0
    chances += (left / (size + 1 - seen.sum(axis=1)))[:, None]
    return normalized(chances)


def _geometric_mean(*models: Floats) -> Floats:
    weights = np.maximum(entropy(np.array(models)), 1e-9)[..., None] ** -_BIAS
    return normalized(np.exp((weights * np.log(models)).sum(axis=0) / weights.sum(axis=0)))
