"""Counts a corpus of melodies, and computes the experts' features for a passage of any melody."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from perform.models.numeric import Ints, Singles
from perform.models.style.context_counts import LongTermMemory, observations, short_term_predictions
from perform.models.style.echoes import echo_predictions, pairs_of
from perform.models.style.experts_table import (
    EXPERTS,
    MODULI,
    ORDERS,
    SHORT_TERM,
    contexts_of,
    origins_of,
)
from perform.models.style.features import Features, features_of
from perform.models.style.key_finder import KeyFinder
from perform.models.style.melody_arrays import PASSAGE, MelodyArrays
from perform.models.style.viewpoints import Viewpoints, viewpoints
from perform.progress import Progress

_FEWEST_PIECES, _SHORTEST_PIECE = 8, 24


class MelodyPassage(NamedTuple):
    """The notes of `line` from `start` on. Those before are the only context that is used."""

    line: MelodyArrays
    views: Viewpoints
    start: int

    @property
    def pitches(self) -> Ints:
        """The pitches from `start` on."""
        return self.line.pitches[self.start :]

    def observations(self) -> Ints:
        """Return the passage's distinct pairs of context and next symbol, for counting."""
        symbols = (self.pitches - origins_of(self.views, self.start)) % MODULI
        return observations(contexts_of(*self), symbols)


class Corpus:
    """The training melodies, with the counts and the key finder that are learned from them."""

    def __init__(
        self, lines: Sequence[MelodyArrays], keys: Sequence[int], progress: Progress | None = None
    ) -> None:
        self.key_finder = KeyFinder(lines, keys)
        notes = sum(line.size for line in lines)
        longest = max(_SHORTEST_PIECE, notes // _FEWEST_PIECES)
        self.pieces = [
            line.cut(slice(start, start + longest))
            for line in lines
            for start in range(0, line.size, longest)
        ]
        """The melodies. Where they are few they are cut up, so that each part can test the rest."""
        self.memory = LongTermMemory(
            self._observations(progress), notes * len(EXPERTS) * len(ORDERS)
        )

    def passages(self, line: MelodyArrays) -> Iterator[MelodyPassage]:
        """Yield a melody a passage at a time, each with the one before it as context."""
        for start in range(0, line.size, PASSAGE):
            yield self.passage(line, start)

    def passage(self, line: MelodyArrays, start: int) -> MelodyPassage:
        """Return the notes from `start` to the end of its passage."""
        opening = start - start % PASSAGE
        first = max(0, opening - PASSAGE)
        line = line.cut(slice(first, opening + PASSAGE))
        views = viewpoints(line, self.key_finder.keys_before(line))
        return MelodyPassage(line, views, start - first)

    def features(self, passage: MelodyPassage, echoes: Singles, pitches: Ints) -> Features:
        """Return the features of each of `pitches` at each note of the passage."""
        line, views, start = passage
        contexts, origins, few = contexts_of(line, views, 0), origins_of(views, 0), len(SHORT_TERM)
        predictions = (
            self.memory.predictions(contexts[..., start:], origins[:, start:], pitches),
            short_term_predictions(contexts[:few], origins[:few], line.pitches, start, pitches),
            echo_predictions(echoes, pairs_of(*passage), pitches),
        )
        chances, guessing = (
            np.concatenate(each, dtype=np.float32) for each in zip(*predictions, strict=True)
        )
        return features_of(line, views, pitches, chances, guessing)

    def _observations(self, progress: Progress | None) -> Iterator[Ints]:
        for done, piece in enumerate(self.pieces):
            if progress:
                progress(done, len(self.pieces), "counting")
            yield from map(MelodyPassage.observations, self.passages(piece))
