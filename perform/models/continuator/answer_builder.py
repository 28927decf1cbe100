"""Builds one answer of the continuator, giving up constraints only where it must."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from random import Random
from typing import Literal, TypeAlias, get_args

import numpy as np

from perform.models.continuator.copy_limit import CopyLimit, copy_veto
from perform.models.continuator.material import Material
from perform.models.continuator.recall import MemoryRecall
from perform.models.continuator.rows import NoteRows, last_chords
from perform.models.continuator.sampler import Path, PathSpan, Sampler, Veto
from perform.models.continuator.timing import FreeTime, OnBeats, TimedChord
from perform.models.numeric import Flags, Ints
from perform.music.notes import PitchClasses

AnswerConstraint: TypeAlias = Literal[
    "exact odds", "carry on", "ending", "the beat", "whole chords", "copy limit"
]
RELAXATION_ORDER: tuple[AnswerConstraint, ...] = get_args(AnswerConstraint)
"""The first is given up first. The length, the key and the chords always hold."""

_HISTORY_CHORDS = 32


class AnswerBuilder:
    """The builder of one answer, which samples it a stretch at a time.

    Afterwards, `relaxed` has the constraints that were given up.
    """

    def __init__(
        self,
        recall: MemoryRecall,
        timing: FreeTime | OnBeats,
        originals: Sequence[CopyLimit],
        key: PitchClasses | None,
        daring: float,
        random: Random,
    ) -> None:
        self._recall = recall
        self._timing = timing
        self._originals = originals
        self._key = key
        self._daring = daring
        self._random = random
        self.relaxed: set[AnswerConstraint] = set()

    def steps(self, history: NoteRows, own_history: bool, ending: bool) -> list[TimedChord]:
        """Return the chords that follow `history`: the player's notes, or else our own."""
        timing = self._timing
        steps: list[TimedChord] = []
        played: list[int] = history["pitch"].tolist() if own_history else []
        gaps: list[float] = []
        time = 0
        while time < timing.length:
            is_last = timing.length - time <= timing.stretch * 3 // 2
            end = timing.length if is_last else time + timing.stretch
            harmony = {
                each - time: self._tones_at(each)
                for each in range(time, end)
                if timing.is_on_grid(each)
            }
            history = last_chords(history, _HISTORY_CHORDS)
            answers_player = not (steps or own_history)
            material = self._material(history, gaps, list(harmony.values()), answers_player)
            takes = timing.takes(material)
            path = self._draw(
                material,
                self._samplers(material, takes, harmony, end - time),
                copy_veto(material, played, self._originals),
                carry_on=answers_player,
                ending=is_last and ending,
                whole_chords=is_last and not timing.on_beats,
            )
            for before, place in zip([None, *path], path, strict=False):
                spliced = before is None or material.is_splice(before, place)
                steps.append(TimedChord(material.chord(place).copy(), time, spliced))
                played += steps[-1].rows["pitch"].tolist()
                gaps.append(float(material.chords["gap"][place]))
                time += int(takes[place])
            history = np.concatenate([history, *(step.rows for step in steps[-len(path) :])])
            if is_last or timing.on_beats:
                time = end
        return steps

    def _tones_at(self, time: int) -> PitchClasses | None:
        return None if self._recall.drumming else self._timing.chord_at(time) or self._key

    def _material(
        self,
        history: NoteRows,
        gaps: list[float],
        harmony: list[PitchClasses | None],
        answers_player: bool,
    ) -> Material:
        recalled = [
            *self._recall.passages(self._random, gaps),
            # Following our own notes into other keys would wander off from the player.
            *self._recall.matches(history["pitch"], transposed=answers_player),
            *(self._recall.snapped_to(tones) for tones in dict.fromkeys(harmony) if tones),
        ]
        return Material(recalled, history, self._daring)

    def _samplers(
        self, material: Material, takes: Ints, harmony: dict[int, PitchClasses | None], length: int
    ) -> Callable[[bool, bool, bool], Sampler]:
        """Return a function that makes, once only, the sampler for a choice of constraints."""
        timing, within = self._timing, cache(material.within)
        accents = timing.accents(material, takes)

        @cache
        def fitting(tones: PitchClasses | None, accent: int | None) -> Flags:
            """A chord that moved to a weaker place in the beat would pull the rest off it."""
            return within(tones) if accent is None else within(tones) & (accents <= accent)

        @cache
        def sampler(ending: bool, on_the_beat: bool, whole_chords: bool) -> Sampler:
            allowed = {
                time: fitting(tones, timing.accent_at(time) if on_the_beat else None)
                for time, tones in harmony.items()
            }
            least, most = np.ones_like(takes), takes
            if whole_chords or (ending and timing.on_beats):
                least, most = timing.closing_range(takes)
            if ending:
                most = most * material.chords["closes"]
            return Sampler(material.model, PathSpan(length, takes, allowed, least, most))

        return sampler

    def _draw(
        self,
        material: Material,
        samplers: Callable[[bool, bool, bool], Sampler],
        veto: Veto,
        *,
        carry_on: bool,
        ending: bool,
        whole_chords: bool,
    ) -> Path:
        """Draw a path under the most important constraints that can be met."""
        applies = carry_on, ending, self._timing.on_beats, whole_chords, True
        wanted = dict(zip(RELAXATION_ORDER[1:], applies, strict=True))
        model = material.model
        # Counting down in binary keeps each constraint at the cost of all the lesser ones.
        for kept in product(
            *([True, False] if on else [False] for on in reversed(wanted.values()))
        ):
            limits_copying, whole_chords, on_the_beat, ending, carry_on = kept
            sampler = samplers(ending, on_the_beat, whole_chords)
            opening = (model.closest_following if carry_on else model.following)(material.last)
            if not sampler.can_follow(opening):
                continue
            path = sampler.draw(opening, self._random, veto if limits_copying else None)
            if path is None and (path := sampler.search(opening, self._random, veto)):
                self.relaxed.add("exact odds")
            if path:
                held = zip(wanted, reversed(kept), strict=True)
                self.relaxed.update(name for name, holds in held if wanted[name] and not holds)
                return path
        raise AssertionError("a snapped passage fits any harmony, and a cut chord any length")
