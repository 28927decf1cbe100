"""Selects the passages that one answer is made from, and moves them into the current key.

The sampler's work grows with what it is given, so a large memory is not handed over whole.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import log2
from random import Random
from typing import NamedTuple

import numpy as np

from perform.models.analysis import keys
from perform.models.continuator.memory import PASSAGE_NOTES, Memory
from perform.models.continuator.rows import (
    NoteRows,
    is_drumming,
    last_chords,
    playable,
    textures,
    without_unisons,
)
from perform.models.numeric import Ints
from perform.music.notes import PitchClasses

_NEWEST, _PRESENT_NOTES = 3, 8192
_MATCH_LENGTHS = (16, 10, 6, 4)  # in notes
_SURE_MATCH = 6  # a shorter one may be chance, so it must also suit the key
_SUITS_KEY = 0.75
_MOST_MATCHES, _MOST_LOOKS = 4, 16
_SNAPPED_CHORDS, _SNAPPED_WEIGHT = 24, 0.05
_LEAST_FOR_PACE, _LEAST_FOR_TEXTURE = 0.1, 0.001
_STEERING, _STEERING_CHORDS, _MOST_STEER = 0.15, 1000, 3


class RecalledPassage(NamedTuple):
    """A passage from memory, perhaps transposed, and its weight in sampling."""

    rows: NoteRows
    weight: float


class MemoryRecall:
    """A selector of passages that suit the last batch in key, pace and texture, or as drums."""

    def __init__(
        self,
        memory: Memory,
        half_life: float | None,
        key: PitchClasses | None,
        most_notes: int,
        on_beats: bool = False,
    ) -> None:
        self._memory = memory
        self._most_notes, self._on_beats = most_notes, on_beats
        self._weights = memory.weights(half_life)
        present = memory.last_batch[-_PRESENT_NOTES:]
        batch_start = memory.batches[-1].first_row
        earlier = memory.rows[:batch_start][-PASSAGE_NOTES:]
        self.drumming = is_drumming(present)
        self.scale = key or keys.scale_in_use(
            keys.profile(present["pitch"]),
            keys.profile((earlier if len(earlier) else present)["pitch"]),
        )
        self._first_present = first = memory.passage_at(batch_start)
        self._keeps_from = len(memory.passages) if key else first
        self._pace = _pace(present)
        apart = memory.textures[:first] - textures(present, np.zeros(1, np.int64))
        if not self.drumming:
            self._weights[:first] *= np.maximum(_LEAST_FOR_TEXTURE, 2.0 ** -(apart**2).sum(axis=1))
        self._weights *= memory.are_drums == self.drumming

    def passages(
        self, random: Random, gaps: Sequence[float], most_notes: int | None = None
    ) -> Iterator[RecalledPassage]:
        """Yield every passage; or of a large memory the newest, and others drawn by weight.

        If the answer's `gaps` so far have run ahead of the player's pace, slower passages weigh
        more, and the other way about.
        """
        memory, room = self._memory, min(self._most_notes, most_notes or self._most_notes)
        drag = sum(log2(gap) - self._pace for gap in gaps[-_STEERING_CHORDS:]) * _STEERING
        numbers: Iterable[int] = range(len(memory.passages) - 1, -1, -1)
        if memory.size > room:
            running = self._weights.cumsum()
            draws = [random.random() * running[-1] for _ in range(room // 8)]
            numbers = dict.fromkeys([*islice(numbers, _NEWEST), *running.searchsorted(draws)])
        for number in numbers:
            rows, weight = memory.passage(number), float(self._weights[number])
            if not weight:
                continue
            slower = _pace(rows) - self._pace
            weight *= 2.0 ** min(max(-drag * slower, -_MOST_STEER), _MOST_STEER)
            # What was just played sets the key and the pace, so it stays as it is.
            if number < self._keeps_from:
                weight *= max(_LEAST_FOR_PACE, 2.0 ** -(slower**2))
                rows = self._moved(rows, self._shift(rows))
            yield RecalledPassage(rows, weight)
            if (room := room - len(rows)) <= 0:
                return

    def present_passage(self, random: Random) -> NoteRows:
        """Return any one passage of the last batch."""
        memory = self._memory
        numbers = self._first_present + np.flatnonzero(self._weights[self._first_present :])
        return memory.passage(random.choice(numbers.tolist()))

    def matches(self, pitches: Ints, transposed: bool) -> list[RecalledPassage]:
        """Return passages that hold the longest match for the end of `pitches`, and go on."""
        memory = self._memory
        for length in (length for length in _MATCH_LENGTHS if length <= len(pitches)):
            matches = []
            for end in islice(memory.ends_of(pitches[-length:]), _MOST_LOOKS):
                row, number = memory.rows[end], memory.passage_at(end)
                rows, shift = memory.passage(number), int(pitches[-1] - row["pitch"])
                if row["closes"] or is_drumming(rows) != self.drumming:
                    continue
                if shift and (self.drumming or not transposed):
                    continue
                rows = self._moved(rows, shift)
                in_key = keys.members(self.scale)[rows["pitch"] % 12].mean()
                if length >= _SURE_MATCH or in_key >= _SUITS_KEY:
                    matches.append(RecalledPassage(rows, float(self._weights[number])))
            if matches:
                return matches[:_MOST_MATCHES]
        return []

    def snapped_to(self, tones: PitchClasses) -> RecalledPassage:
        """Return the end of the last phrase moved onto `tones`, so that something always fits."""
        rows = last_chords(self._memory.last_phrase, _SNAPPED_CHORDS).copy()
        rows["pitch"] = playable(keys.snapped(rows["pitch"], tones))
        return RecalledPassage(without_unisons(rows), _SNAPPED_WEIGHT)

    def _shift(self, rows: NoteRows) -> int:
        # Where the key that it was played in is known, its variants move it better.
        if self.drumming or (self._on_beats and rows["scale"][0]):
            return 0
        return keys.shift_into(self.scale, keys.profile(rows["pitch"]))

    @staticmethod
    def _moved(rows: NoteRows, shift: int) -> NoteRows:
        if shift:
            rows = rows.copy()
            rows["pitch"] = playable(rows["pitch"] + shift)
            rows["scale"] = rows["chord"] = 0  # what was under it no longer is
        return rows


def _pace(rows: NoteRows) -> float:
    """Return the mean of the base-2 logs of the gaps between chords."""
    gaps = rows["gap"][rows["lowest"]]
    return float(np.log2(gaps).sum()) / len(gaps)
