"""Learns how far to trust each expert, from how it does on melodies that it has not counted."""

from collections.abc import Iterator
from itertools import count, cycle
from math import ceil
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from perform.models.numeric import Floats, Ints, Singles
from perform.models.style.combiner import Weights, initial_weights, learn_weights
from perform.models.style.corpus import Corpus, MelodyPassage
from perform.models.style.echoes import INITIAL_ECHO_WEIGHTS, learn_echoes, pairs_of
from perform.models.style.features import PER_NOTE, PER_PITCH, Features
from perform.models.style.melody_arrays import PASSAGE, PITCHES, MelodyArrays
from perform.progress import Progress

# The weights are few, so a sample of a large corpus teaches them as well as the whole would.
_MOST_CHOICES, _MOST_ECHO_NOTES = 600_000, 2500
_NEGATIVES, _MOVED_EVERY, _FURTHEST_MOVE = 8, 8, 18


class TrainedWeights(NamedTuple):
    """All the weights that are learned by gradient descent."""

    echoes: Singles
    weights: Weights


class _TrainingItem(NamedTuple):
    """Passages to train on, the candidate pitches, and the piece to leave out of the counts."""

    passages: list[MelodyPassage]
    choices: Ints
    stands_for: Floats
    piece: MelodyArrays


def train(
    corpus: Corpus, alphabet: Ints | None, progress: Progress | None = None
) -> TrainedWeights:
    """Learn the weights of the echo experts, and of the network that combines all the experts.

    With no `alphabet`, it gets ready for any pitch, and for melodies in any key or register.
    """
    items = list(_training_items(corpus, alphabet))
    if not items:
        return TrainedWeights(INITIAL_ECHO_WEIGHTS, initial_weights())
    passages = [passage for item in items for passage in item.passages]
    ends = np.cumsum([len(passage.pitches) for passage in passages])
    some = passages[:: ceil(ends[-1] / _MOST_ECHO_NOTES)]
    echoes = learn_echoes([(pairs_of(*passage), passage.pitches) for passage in some])

    features = Features(
        np.empty((ends[-1], len(items[0].choices), PER_PITCH), np.float32),
        np.empty((ends[-1], PER_NOTE), np.float32),
    )
    score_offsets = np.empty(features.pitches.shape[:2], np.float32)
    answers, done = np.empty(ends[-1], np.int64), 0
    for passages, choices, stands_for, piece in items:
        if progress:
            progress(done, len(answers), "weighing the experts")
        with corpus.memory.without(map(MelodyPassage.observations, corpus.passages(piece))):
            for passage in passages:
                rows = slice(done, done := done + len(passage.pitches))
                found = corpus.features(passage, echoes, choices)
                features.pitches[rows], features.notes[rows] = found
                score_offsets[rows] = np.log(stands_for)
                answers[rows] = choices.searchsorted(passage.pitches)
    with threadpool_limits(1):  # the batches are too small to share out
        return TrainedWeights(echoes, learn_weights(features, answers, score_offsets))


def _training_items(corpus: Corpus, alphabet: Ints | None) -> Iterator[_TrainingItem]:
    if not corpus.pieces:
        return
    random = np.random.default_rng(0)
    used = np.unique(np.concatenate([piece.pitches for piece in corpus.pieces]))
    width = len(used) + _NEGATIVES if alphabet is None else len(alphabet)
    notes = sum(piece.size for piece in corpus.pieces)
    every, turns = ceil(width * notes / _MOST_CHOICES), count()
    is_moved = cycle([False] * (_MOVED_EVERY - 1) + [True])
    for piece in corpus.pieces:
        starts = [start for start in range(0, piece.size, PASSAGE) if next(turns) % every == 0]
        if not starts:
            continue
        line, choices, stands_for = piece, alphabet, np.ones(width)
        if choices is None:
            move = random.integers(-_FURTHEST_MOVE, _FURTHEST_MOVE) * next(is_moved)
            move = np.clip(move, -used[0], PITCHES[-1] - used[-1])
            line = piece._replace(pitches=piece.pitches + move)
            choices, stands_for = _with_negatives(used + move, random)
        passages = [corpus.passage(line, start) for start in starts]
        yield _TrainingItem(passages, choices, stands_for, piece)


def _with_negatives(pitches: Ints, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Add a sample of the other pitches, and return how many pitches each one stands for too."""
    stands_for = np.ones(len(PITCHES))
    if (others := np.setdiff1d(PITCHES, pitches)).size:
        nearness = 1 / (np.abs(others[:, None] - pitches).min(axis=1) + 4)
        shares = nearness / nearness.sum()
        stands_for[others] = np.maximum(1, 1 / (_NEGATIVES * shares))
        negatives = random.choice(others, min(_NEGATIVES, len(others)), replace=False, p=shares)
        pitches = np.union1d(pitches, negatives)
    return pitches, stands_for[pitches]
