"""The continuator: it learns phrases as they come, and answers in their style."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from random import Random

from perform.models.continuator.answer import Answer
from perform.models.continuator.answer import Manner as Manner
from perform.models.continuator.beat_answer import BeatAnswerBuilder
from perform.models.continuator.copy_limit import CopyLimit
from perform.models.continuator.free_answer import FreeAnswerBuilder
from perform.models.continuator.memory import Memory
from perform.models.continuator.recall import MemoryRecall
from perform.models.continuator.rows import intervals
from perform.music.beat import Exact
from perform.music.harmony import HarmonySpan, Placement
from perform.music.notes import FigureNote, Meter, Phrase, PitchClasses, PlayedNote

_FEWEST_NOTES, _MOST_NOTES = 3, 96  # of an answer whose length follows the phrase
_FEWEST_COPIED = 4
_COMMON_TIME = Meter()


class Continuator:
    """A model that learns a player's phrases, and answers the last one in their style.

    With nothing learned, an answer has no notes.
    """

    def __init__(self, manner: Manner | None = None) -> None:
        self.manner = manner or Manner()
        self._memory = Memory()

    @property
    def notes_learned(self) -> int:
        """The number of notes in memory."""
        return self._memory.size

    @property
    def phrases(self) -> list[Phrase]:
        """All the phrases in memory, the oldest first: what a style file keeps."""
        return [phrase for batch in self._memory.batches for phrase in batch.phrases]

    def learn(
        self, *phrases: Phrase, lasting: bool = False, placement: Placement | None = None
    ) -> None:
        """Learn phrases as one batch. A `lasting` one, such as a style, never fades or goes.

        `placement` says where the notes lay in the band's music, if there was a band.
        """
        if heard := [phrase for phrase in phrases if phrase.notes]:
            self._memory.learn(heard, lasting, placement)

    def forget_last(self) -> bool:
        """Forget the last batch unless it is lasting, and return whether one was forgotten."""
        if not self._memory.batches or self._memory.batches[-1].lasting:
            return False
        self._memory.forget_from(-1)
        return True

    def forget_all(self) -> bool:
        """Forget every batch that is not lasting, and return whether there was one."""
        batches = self._memory.batches
        if all(batch.lasting for batch in batches):
            return False
        lasting = [batch.phrases for batch in batches if batch.lasting]
        # What was loaded before the first phrase need not be learned again.
        kept = next(index for index, batch in enumerate(batches) if not batch.lasting)
        self._memory.forget_from(kept)
        for phrases in lasting[kept:]:
            self.learn(*phrases, lasting=True)
        return True

    @contextmanager
    def with_unfinished(
        self, so_far: Phrase | None, placement: Placement | None = None
    ) -> Iterator[None]:
        """Learn an unfinished phrase for the length of a `with` block only."""
        if not (so_far and so_far.notes):
            yield
            return
        self.learn(so_far, placement=placement)
        try:
            yield
        finally:
            self._memory.forget_from(-1)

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
        phrase, limit = self._memory.last_phrase, self.manner.copy_limit
        # The limit alone would let a short phrase come straight back.
        of_phrase = min(limit, max(_FEWEST_COPIED, len(phrase) * 2 // 3))
        originals = [
            CopyLimit(intervals(phrase["pitch"]), of_phrase),
            CopyLimit(self._memory.steps, limit),
        ]
        recall = self._recall(key, on_beats=False)
        builder = FreeAnswerBuilder(recall, originals, key, self.manner.daring, Random(seed))
        return builder.answer(phrase, notes)

    def answer_on_beats(
        self,
        seed: int,
        beats: Exact,
        tempo: float,
        *,
        harmony: Sequence[HarmonySpan] = (),
        meter: Meter = _COMMON_TIME,
        into_bar: Exact = 0,
    ) -> Answer[FigureNote]:
        """Answer with notes on a grid within `beats`, which begin `into_bar` beats into a bar.

        The beats of `harmony` are counted from the answer's start.
        """
        if not self._memory.size:
            return Answer(())
        harmony = sorted(harmony, key=lambda span: span.beat)
        key = next((span.key.pitch_classes for span in harmony if span.key), None)
        recall = self._recall(key, on_beats=True)
        builder = BeatAnswerBuilder(recall, self._memory.last_phrase, self.manner, Random(seed))
        return builder.answer(beats, tempo, harmony, meter, into_bar)

    def _recall(self, key: PitchClasses | None, on_beats: bool) -> MemoryRecall:
        return MemoryRecall(self._memory, self.manner.half_life, key, self.manner.recall, on_beats)
