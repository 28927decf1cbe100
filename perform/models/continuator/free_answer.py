"""Builds an answer in free time, giving up constraints only where it must."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from math import inf
from random import Random
from typing import NamedTuple

import numpy as np

from perform.models.continuator.answer import RELAXATION_ORDER, Answer, AnswerConstraint
from perform.models.continuator.copy_limit import CopyLimit, copy_veto
from perform.models.continuator.markov import TimedSequenceModel
from perform.models.continuator.material import Material
from perform.models.continuator.recall import MemoryRecall
from perform.models.continuator.rows import NoteRows, joined, last_chords
from perform.models.continuator.sampler import Path, PathSpan, Sampler, Veto
from perform.music.notes import PitchClasses, PlayedNote

_HISTORY_CHORDS = 32
_STRETCH = 40  # the most notes that are drawn at once, or half as many again at the end
_LEGATO = 0.03
_PLAYED = ["offset", "length", "pitch", "velocity", "channel"]


class _DrawnChord(NamedTuple):
    rows: NoteRows
    notes_before: int
    spliced: bool  # whether it breaks off from the chord before


class FreeAnswerBuilder:
    """The builder of one answer that is counted in notes, whose chords keep their played timing."""

    def __init__(
        self,
        recall: MemoryRecall,
        originals: Sequence[CopyLimit],
        key: PitchClasses | None,
        daring: float,
        random: Random,
    ) -> None:
        self._recall = recall
        self._originals = originals
        self._key = None if recall.drumming else key
        self._daring = daring
        self._random = random
        self._relaxed: set[AnswerConstraint] = set()

    def answer(self, history: NoteRows, notes: int) -> Answer[PlayedNote]:
        """Return so many `notes` that follow `history`, drawn a stretch at a time."""
        chords: list[_DrawnChord] = []
        played: list[int] = []
        gaps: list[float] = []
        while (left := notes - len(played)) > 0:
            is_last = left <= _STRETCH * 3 // 2
            history = last_chords(history, _HISTORY_CHORDS)
            material = self._material(history, gaps, answers_player=not chords)
            path = self._draw(
                material,
                left if is_last else _STRETCH,
                self._copy_veto(material, played),
                carry_on=not chords,
                is_last=is_last,
            )
            places = [step.event for step in path]
            for before, place in zip([None, *places], places, strict=False):
                spliced = before is None or material.is_splice(before, place)
                chords.append(_DrawnChord(material.chord(place).copy(), len(played), spliced))
                played += chords[-1].rows["pitch"].tolist()
                gaps.append(float(material.chords["gap"][place]))
            history = joined([history, *(chord.rows for chord in chords[-len(path) :])])
        relaxed = tuple(name for name in RELAXATION_ORDER if name in self._relaxed)
        return Answer(_notes_of(chords, notes), relaxed)

    def _material(self, history: NoteRows, gaps: list[float], answers_player: bool) -> Material:
        recalled = [
            *self._recall.passages(self._random, gaps),
            # Following our own notes into other keys would wander off from the player.
            *self._recall.matches(history["pitch"], transposed=answers_player),
        ]
        if self._key:
            recalled.append(self._recall.snapped_to(self._key))
        return Material(recalled, history, self._daring)

    def _copy_veto(self, material: Material, played: list[int]) -> Veto:
        pitches = material.rows["pitch"].tolist()
        heads = [*material.heads.tolist(), len(pitches)]
        return copy_veto(
            lambda step: pitches[heads[step.event] : heads[step.event + 1]], played, self._originals
        )

    def _draw(
        self, material: Material, length: int, veto: Veto, *, carry_on: bool, is_last: bool
    ) -> Path:
        """Draw a path under the most important constraints that can be met."""
        model, sizes = material.model, material.sizes
        timed = TimedSequenceModel(model, sizes)
        allowed = dict.fromkeys(range(length), material.within(self._key))

        @cache
        def sampler_for(ending: bool, whole_chords: bool) -> Sampler:
            closing = {}
            for left in range(1, min(length, timed.reach) + 1):
                fills = sizes == left if whole_chords else sizes >= left
                closing[length - left] = fills & material.chords["closes"] if ending else fills
            return Sampler(timed, PathSpan(allowed, closing))

        wanted = dict(zip(RELAXATION_ORDER[1:], (carry_on, is_last, is_last, True), strict=True))
        # Counting down in binary keeps each constraint at the cost of all the lesser ones.
        for kept in product(
            *([True, False] if on else [False] for on in reversed(wanted.values()))
        ):
            limits_copying, whole_chords, ending, carry_on = kept
            sampler = sampler_for(ending, whole_chords)
            opening = (model.closest_following if carry_on else model.following)(material.last)
            if not sampler.can_follow(opening):
                continue
            path = sampler.draw(opening, self._random, veto if limits_copying else None)
            if path is None and (path := sampler.search(opening, self._random, veto)):
                self._relaxed.add("exact odds")
            if path:
                held = zip(wanted, reversed(kept), strict=True)
                self._relaxed.update(name for name, holds in held if wanted[name] and not holds)
                return path
        raise AssertionError("a snapped passage fits any key, and a cut chord any length")


def _notes_of(chords: Sequence[_DrawnChord], count: int) -> tuple[PlayedNote, ...]:
    """Return the first `count` notes of the chords, in seconds from 0."""
    onsets = np.cumsum([0.0, *(chord.rows["gap"][0] for chord in chords[:-1])]).tolist()
    notes, splice = [], inf  # a note that is held over the next splice could clash
    for chord, onset in reversed(list(zip(chords, onsets, strict=False))):
        # A chord with more notes than there is room for keeps its top ones.
        rows = chord.rows[max(0, chord.notes_before + len(chord.rows) - count) :]
        for offset, length, pitch, velocity, channel in rows[_PLAYED].tolist():
            held = min(length, max(0.0, splice - onset - offset) + _LEGATO)
            notes.append(PlayedNote(onset + offset, held, pitch, velocity, channel))
        if chord.spliced:
            splice = onset
    return tuple(sorted(notes, key=lambda note: (note.start, note.pitch)))
