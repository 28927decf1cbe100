"""Stores all that the continuator has learned, and searches the whole of it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from perform.models.continuator.rows import ROW, NoteRows, intervals, rows_of, textures
from perform.models.numeric import Flags, Floats, Ints
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.harmony import Placement
from perform.music.notes import Phrase

PASSAGE_NOTES = 96
_LEAST_WEIGHT = 1e-9


class PhraseBatch(NamedTuple):
    """Phrases that were learned together, and so fade and are forgotten together."""

    phrases: Sequence[Phrase]
    first_row: int
    last_opening: int
    lasting: bool


class Memory:
    """A table of every learned note, cut into passages: whole phrases, or pieces of long ones."""

    def __init__(self) -> None:
        self.batches: list[PhraseBatch] = []
        self.size = 0
        self.passages: Ints = np.zeros(0, np.int64)
        """The first row of each passage."""
        self.textures: Floats = np.zeros((0, 2))
        """The texture of each passage."""
        self.steps = bytearray()
        """The interval that leads to each row from the one before."""
        self._batch_of_passage: Ints = np.zeros(0, np.int64)
        self._buffer: NoteRows = np.zeros(0, ROW)  # grown by doubling; the first `size` are in use

    @property
    def rows(self) -> NoteRows:
        """All the notes, the oldest first."""
        return self._buffer[: self.size]

    @property
    def last_batch(self) -> NoteRows:
        """The notes of the batch that was learned last."""
        return self.rows[self.batches[-1].first_row :]

    @property
    def last_phrase(self) -> NoteRows:
        """The notes of the phrase that was learned last."""
        return self.rows[self.batches[-1].last_opening :]

    @property
    def are_drums(self) -> Flags:
        """For each passage, whether it is drums, judging by its last note."""
        last_rows = np.append(self.passages[1:], self.size) - 1
        flags: Flags = self.rows["channel"][last_rows] == DRUM_CHANNEL
        return flags

    def learn(self, phrases: Sequence[Phrase], lasting: bool, placement: Placement | None) -> None:
        """Add phrases, none of them empty, as one batch."""
        rows = rows_of(phrases, placement)
        start, self.size = self.size, self.size + len(rows)
        if self.size > len(self._buffer):
            buffer = np.zeros(2 * self.size, ROW)
            buffer[:start] = self._buffer[:start]
            self._buffer = buffer
        self._buffer[start : self.size] = rows
        self.steps += intervals(np.append(self._buffer["pitch"][max(0, start - 1)], rows["pitch"]))

        heads = np.flatnonzero(rows["lowest"])
        opens = rows["opens"][heads]
        into_phrase = heads - np.maximum.accumulate(np.where(opens, heads, 0))
        cuts = heads[opens | (np.diff(into_phrase // PASSAGE_NOTES, prepend=0) != 0)]
        self.passages = np.append(self.passages, start + cuts)
        self.textures = np.vstack([self.textures, textures(rows, cuts)])
        batch = np.full(len(cuts), len(self.batches))
        self._batch_of_passage = np.append(self._batch_of_passage, batch)
        self.batches.append(PhraseBatch(phrases, start, start + int(heads[opens][-1]), lasting))

    def forget_from(self, batch: int) -> None:
        """Remove the batch with this index and all later ones, even if they are lasting."""
        self.size = self.batches[batch].first_row
        del self.batches[batch:]
        del self.steps[self.size :]
        kept = self.passages < self.size
        self.passages, self._batch_of_passage = self.passages[kept], self._batch_of_passage[kept]
        self.textures = self.textures[kept]

    def passage(self, number: int) -> NoteRows:
        """Return the rows of the passage with this index."""
        end = self.passages[number + 1] if number + 1 < len(self.passages) else self.size
        return self._buffer[self.passages[number] : end]

    def passage_at(self, row: int) -> int:
        """Return the index of the passage that holds `row`."""
        return int(self.passages.searchsorted(row, side="right")) - 1

    def weights(self, half_life: float | None) -> Floats:
        """Return each passage's weight, which halves with every `half_life` later batches."""
        if half_life is None:
            return np.ones(len(self.passages))
        ages = np.arange(len(self.batches))[::-1] * [not each.lasting for each in self.batches]
        faded: Floats = np.maximum(0.5 ** (ages / half_life), _LEAST_WEIGHT)
        return faded[self._batch_of_passage]

    def ends_of(self, pitches: Ints) -> Iterator[int]:
        """Yield the rows where this run of notes ends, in any transposition, the newest first."""
        run, before = intervals(pitches), self.size
        while (found := self.steps.rfind(run, 1, before)) >= 0:
            before = found + len(run) - 1
            yield before
