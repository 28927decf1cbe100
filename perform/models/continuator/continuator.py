"""The continuator: it learns phrases as they come, and answers in their style."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from random import Random
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from perform.errors import PerformError
from perform.models.analysis.keys import agreeing_with
from perform.models.continuator.answer_builder import (
    RELAXATION_ORDER,
    AnswerBuilder,
    AnswerConstraint,
)
from perform.models.continuator.copy_limit import CopyLimit
from perform.models.continuator.memory import Memory
from perform.models.continuator.recall import MemoryRecall
from perform.models.continuator.rows import NoteRows, intervals, last_chords
from perform.models.continuator.timing import FreeTime, OnBeats, TimedChord
from perform.music.beat import Exact
from perform.music.notes import FigureNote, Phrase, PitchClasses, PlayedNote

AnyNote = TypeVar("AnyNote", PlayedNote, FigureNote)

_FEWEST_NOTES, _MOST_NOTES = 3, 96  # of an answer whose length follows the phrase
_FEWEST_COPIED = 4
_ACCOMPANIED_CHORDS = 32


@dataclass(frozen=True)
class Manner:
    """The continuator's controls. Change one with `dataclasses.replace`."""

    daring: float = 0.3
    """From 0, which keeps to long contexts, to 1, which takes any likeness as a way on."""
    length: float = 1.0
    """An answer's notes for each note of the phrase, unless a number is asked for."""
    copy_limit: int = 24
    half_life: float | None = None
    """The number of later phrases that halves a phrase's weight. With `None`, nothing fades."""
    recall: int = 2048
    """The most notes of the memory that one stretch of an answer is drawn from."""

    def __post_init__(self) -> None:
        for name, value, least, most in (
            ("daring", self.daring, 0, 1),
            ("length", self.length, 0, 16),
            ("copy limit", self.copy_limit, 2, 1000),
            ("half life", 1 if self.half_life is None else self.half_life, 0.1, inf),
            ("recall", self.recall, 16, inf),
        ):
            if not least <= value <= most:
                bounds = f"at least {least}" if most == inf else f"from {least} to {most}"
                raise PerformError(f"the continuator's {name} must be {bounds}, not {value}")


class Answer(NamedTuple, Generic[AnyNote]):
    """The notes of an answer, in order from time 0, and the constraints given up to find them."""

    notes: tuple[AnyNote, ...]
    relaxed: tuple[AnswerConstraint, ...] = ()


class Continuator:
    """A model that learns a player's phrases, and answers the last one in their style.

    With nothing learned, an answer has no notes.
    """

    def __init__(self, manner: Manner | None = None) -> None:
        self.manner = manner or Manner()
        self._memory = Memory()
        self._accompanied: NoteRows | None = None  # the last chords that `accompany` played

    @property
    def notes_learned(self) -> int:
        """The number of notes in memory."""
        return self._memory.size

    @property
    def phrases(self) -> list[Phrase]:
        """All the phrases in memory, the oldest first: what a style file keeps."""
        return [phrase for batch in self._memory.batches for phrase in batch.phrases]

    def learn(self, *phrases: Phrase, lasting: bool = False) -> None:
        """Learn phrases as one batch. A `lasting` one, such as a style, never fades or goes."""
        if heard := [phrase for phrase in phrases if phrase.notes]:
            self._memory.learn(heard, lasting)

    def forget_last(self) -> bool:
        """Forget the last batch unless it is lasting, and return whether one was forgotten."""
        if not self._memory.batches or self._memory.batches[-1].lasting:
            return False
        self._memory.forget_last()
        self._accompanied = None
        return True

    @contextmanager
    def with_unfinished(self, so_far: Phrase | None) -> Iterator[None]:
        """Learn an unfinished phrase for the length of a `with` block only."""
        if not (so_far and so_far.notes):
            yield
            return
        self.learn(so_far)
        try:
            yield
        finally:
            self._memory.forget_last()

    def answer(
        self, seed: int, notes: int | None = None, *, key: PitchClasses | None = None
    ) -> Answer[PlayedNote]:
        """Answer with exactly so many `notes` in free time, within `key`.

        `key` is a scale's tones or a chord's. With no number, the length follows the last phrase.
        """
        if not self._memory.size:
            return Answer(())
        if notes is None:
            notes = round(len(self._memory.last_phrase) * self.manner.length)
            notes = min(max(notes, _FEWEST_NOTES), _MOST_NOTES)
        timing = FreeTime(notes)
        steps, relaxed = self._build(self._recall(key), timing, key, seed)
        return Answer(timing.notes(steps), relaxed)

    def answer_on_beats(
        self,
        seed: int,
        beats: Exact,
        tempo: float,
        *,
        key: PitchClasses | None = None,
        chords: Sequence[tuple[Exact, PitchClasses | None]] = (),
    ) -> Answer[FigureNote]:
        """Answer with notes on a grid that fill `beats`.

        Each of `chords` is a beat, and the tones that replace `key` from there.
        """
        if not self._memory.size:
            return Answer(())
        timing = OnBeats(beats, tempo, chords)
        steps, relaxed = self._build(self._recall(key), timing, key, seed)
        return Answer(timing.notes(steps), relaxed)

    def accompany(
        self,
        seed: int,
        beats: Exact,
        tempo: float,
        held: Iterable[int],
        *,
        key: PitchClasses | None = None,
        so_far: Phrase | None = None,
    ) -> Answer[FigureNote]:
        """Return the next `beats` of a line that runs from call to call, and agrees with `held`.

        `so_far` is the unfinished phrase, which is drawn on but not kept.
        """
        with self.with_unfinished(so_far):
            if not self._memory.size:
                return Answer(())
            recall = self._recall(key)
            tones = frozenset(pitch % 12 for pitch in held)
            chord = agreeing_with(tones, recall.scale) if tones else None
            timing = OnBeats(beats, tempo, [(Fraction(0), chord)])
            steps, relaxed = self._build(recall, timing, key, seed, self._accompanied, ending=False)
        if steps:
            earlier = [] if self._accompanied is None else [self._accompanied]
            self._accompanied = np.concatenate([*earlier, *(step.rows for step in steps)])
            self._accompanied = last_chords(self._accompanied, _ACCOMPANIED_CHORDS)
        return Answer(timing.notes(steps), relaxed)

    def _recall(self, key: PitchClasses | None) -> MemoryRecall:
        return MemoryRecall(self._memory, self.manner.half_life, key, self.manner.recall)

    def _build(
        self,
        recall: MemoryRecall,
        timing: FreeTime | OnBeats,
        key: PitchClasses | None,
        seed: int,
        accompanied: NoteRows | None = None,
        ending: bool = True,
    ) -> tuple[list[TimedChord], tuple[AnswerConstraint, ...]]:
        phrase, limit = self._memory.last_phrase, self.manner.copy_limit
        # The limit alone would let a short phrase come straight back.
        of_phrase = min(limit, max(_FEWEST_COPIED, len(phrase) * 2 // 3))
        originals = [
            CopyLimit(intervals(phrase["pitch"]), of_phrase),
            CopyLimit(self._memory.steps, limit),
        ]
        builder = AnswerBuilder(recall, timing, originals, key, self.manner.daring, Random(seed))
        steps = builder.steps(
            phrase if accompanied is None else accompanied, accompanied is not None, ending
        )
        return steps, tuple(name for name in RELAXATION_ORDER if name in builder.relaxed)
