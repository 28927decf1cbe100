"""Builds an answer on the beat, a phrase of about four bars at a time."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise
from math import ceil
from random import Random

import numpy as np

from perform.models.continuator.answer import Answer, AnswerConstraint, Manner
from perform.models.continuator.articulation import DrawnChord, articulated
from perform.models.continuator.beat_grid import SLOTS_PER_BEAT, GridMaterial, SlotMeter
from perform.models.continuator.chord_fit import CLASS_OF_PITCH, ChordFit
from perform.models.continuator.copy_limit import CopyLimit, copy_veto
from perform.models.continuator.phrase_plan import PhrasePlan
from perform.models.continuator.recall import MemoryRecall, RecalledPassage
from perform.models.continuator.rows import NoteRows, intervals, last_chords
from perform.models.continuator.sampler import Path, PathStep, Sampler, Veto
from perform.models.continuator.variant_model import VariantModel
from perform.models.continuator.variants import Variants
from perform.music.beat import Exact
from perform.music.harmony import HarmonySpan, counted_from
from perform.music.notes import FigureNote, Meter

_CALL_CHORDS, _EARLIER_CHORDS, _MOST_PASSAGES = 72, 72, 6
_EARLIER_SHARE = 0.4  # of the call's weight
_PHRASE_BARS, _PHRASE_SLOTS = 4, (12 * SLOTS_PER_BEAT, 20 * SLOTS_PER_BEAT)
_MOST_KEYS = 2
_QUOTED_SHARE, _QUOTED_OVER_SAME_CHORDS, _FEWEST_QUOTED = 0.15, 0.36, 4
_DEVELOP_QUOTES = 12  # how many times longer a quote may be at develop 0 than at 1
_SEQUENCE_QUOTES = 1.2  # how many times longer a quote may be if its intervals change
_DRAFT_CHORDS, _CHORDS_PER_DRAFT = 128, 8  # the work for all drafts, and that of starting one
_LOOP_SHARE = 0.8


class BeatAnswerBuilder:
    """The builder of one answer to `call` on a grid of sixteenths and triplets."""

    def __init__(
        self, recall: MemoryRecall, call: NoteRows, manner: Manner, random: Random
    ) -> None:
        self._recall, self._manner, self._random = recall, manner, random
        self._call = call
        self._played: list[int] = []
        self._relaxed: tuple[AnswerConstraint, ...] = ()

    def answer(
        self,
        beats: Exact,
        tempo: float,
        harmony: Sequence[HarmonySpan],
        meter: Meter,
        into_bar: Exact,
    ) -> Answer[FigureNote]:
        """Return notes within `beats`, which begin `into_bar` beats after a barline."""
        grid, scale = SlotMeter.of(meter), self._recall.scale
        first = round(into_bar * SLOTS_PER_BEAT) % grid.bar
        changes = [span.beat for span in harmony]
        notes: list[FigureNote] = []
        for start, end in _phrase_slots(first, first + ceil(beats * SLOTS_PER_BEAT), grid):
            # A long answer takes its motifs from all of a recording, and not from its end alone.
            call = self._recall.present_passage(self._random) if notes else self._call
            material = GridMaterial(self._passages(call), tempo, grid.pulse, scale)
            barline = start - start % grid.bar
            plan = PhrasePlan(
                material, grid, start - barline, end - barline, self._manner, self._random
            )
            if plan.entry >= plan.end:
                continue
            origin, until = (Fraction(slot - first, SLOTS_PER_BEAT) for slot in (barline, end))
            since = max(0, bisect_right(changes, origin) - 1)
            under = counted_from(origin, harmony[since : bisect_right(changes, until)])
            fit = ChordFit(material, under, scale, plan.end, grid)
            chords = self._draw(material, plan, fit)
            for note in articulated(chords, material, plan, fit):
                beat = origin + note.beat
                notes.append(note._replace(beat=beat, length=min(note.length, beats - beat)))
        return Answer(tuple(notes), self._relaxed)

    def _passages(self, call: NoteRows) -> list[RecalledPassage]:
        """Return the call, and a few other passages, which together weigh less than it."""
        call, room = last_chords(call, _CALL_CHORDS), _EARLIER_CHORDS
        own = call["pitch"].astype(np.uint8).tobytes()
        earlier = []
        for rows, weight in self._recall.passages(self._random, (), most_notes=8 * room):
            if rows["pitch"].astype(np.uint8).tobytes() not in own:
                kept = last_chords(rows, min(room, _EARLIER_CHORDS // 2))
                earlier.append(RecalledPassage(kept, weight))
                room -= int(kept["lowest"].sum())
            if room <= 0 or len(earlier) == _MOST_PASSAGES:
                break
        total = sum(len(rows) * weight for rows, weight in earlier)
        share = _EARLIER_SHARE * 4 ** (self._manner.daring - 0.3)
        # A call of a few notes has too little in it to make a whole answer.
        scale = min(1, share * max(len(call), 256 / len(call)) / total) if total else 0
        return [
            RecalledPassage(call, 1.0),
            *(RecalledPassage(rows, weight * scale) for rows, weight in earlier),
        ]

    def _draw(self, material: GridMaterial, plan: PhrasePlan, fit: ChordFit) -> list[DrawnChord]:
        """Draw a few drafts of a phrase, and return one that is near to the plan."""
        drumming, pulse = self._recall.drumming, plan.meter.pulse
        scales = list(dict.fromkeys(fit.scales[plan.entry :].tolist()))[:_MOST_KEYS]
        variants = Variants(material, scales, self._manner.develop)
        dissonant = fit.dissonant[:, CLASS_OF_PITCH] & (not drumming)
        model = VariantModel(material, variants, plan.jumps(), dissonant, pulse)
        sampler = Sampler(model, plan.span(model.chords_by_place, variants, fit))

        @cache
        def pitches_of(step: PathStep) -> list[int]:
            chord, variant = model.chord_of(step)
            head = material.heads[chord]
            pitches: list[int] = variants.pitches[
                head : head + material.sizes[chord], variant
            ].tolist()
            return pitches if drumming else _voiced(pitches, int(fit.chords[step.time]))

        top_of = cache(lambda step: max(pitches_of(step)))
        tops = material.top[material.in_call]
        before = self._played[-1] if self._played else int(tops[-1])
        opening = model.jumping_from(before, plan.entry)
        opening += model.jumping_from(int(tops[0]), plan.entry)
        limit = self._quote_limit(material, plan.likeness_of_chords(fit))
        copies = copy_veto(pitches_of, self._played, [limit])
        loops = _loop_veto(top_of, tops.tolist())
        longest_run = ceil(_SEQUENCE_QUOTES * limit.most_notes / material.sizes.mean())
        runs_on = _run_veto(model, longest_run)

        def spoils(path: Path) -> bool:
            # A groove is made of repeats.
            return not drumming and (runs_on(path) or loops(path) or copies(path))

        def shortfall(path: Path) -> float:
            return plan.shortfall([step.time for step in path], [*map(top_of, path)])

        drafts: list[Path] = []
        while sum(len(draft) + _CHORDS_PER_DRAFT for draft in drafts) < _DRAFT_CHORDS:
            if not (draft := sampler.search(opening, self._random, spoils)):
                break
            drafts.append(draft)
        if not drafts:
            self._relaxed = ("copy limit",)
            draft = sampler.draw(opening, self._random)
            assert draft, "any chord that reaches the end may close a phrase"
            drafts.append(draft)
        # A line that was drawn twice gets no second chance.
        drafts = [*{tuple((s.time, top_of(s)) for s in each): each for each in drafts}.values()]
        path = drafts[plan.choose([*map(shortfall, drafts)], self._random)]

        self._played += [pitch for step in path for pitch in pitches_of(step)]
        return [DrawnChord(step.time, *model.chord_of(step), pitches_of(step)) for step in path]

    def _quote_limit(self, material: GridMaterial, same_chords: float) -> CopyLimit:
        """Return the limit on quoting, which is longer where the call's chords come again."""
        longer = _DEVELOP_QUOTES ** (0.5 - self._manner.develop)
        share = min(0.8, longer * (_QUOTED_SHARE + _QUOTED_OVER_SAME_CHORDS * same_chords))
        fewest = _FEWEST_QUOTED * longer**0.3
        call_notes = material.sizes[material.in_call].sum()
        most = round(max(fewest * round(material.sizes.mean()), share * call_notes))
        return CopyLimit(intervals(material.rows["pitch"]), min(most, self._manner.copy_limit))


def _phrase_slots(first: int, last: int, meter: SlotMeter) -> list[tuple[int, int]]:
    """Divide the slots from `first` to `last` into phrases of about four bars."""
    shortest, longest = _PHRASE_SLOTS
    bars = min(max(_PHRASE_BARS, ceil(shortest / meter.bar)), longest // meter.bar)
    length = bars * meter.bar or longest // meter.pulse * meter.pulse
    cuts = [first, *range(first + length, last - length // 2 + 1, length), last]
    return list(pairwise(cuts)) if last > first else []


def _voiced(pitches: list[int], chord: int) -> list[int]:
    """Move the notes below the top to the nearest tones of a chord, which is given as bits."""
    top = max(pitches)
    if not chord or len(pitches) == 1:
        return pitches

    def nearest(pitch: int) -> int:
        tones = (each for each in range(max(0, pitch - 6), top - 1) if chord >> each % 12 & 1)
        return min(tones, key=lambda tone: abs(tone - pitch), default=top)

    return [top if pitch == top else nearest(pitch) for pitch in pitches]


def _run_veto(model: VariantModel, most: int) -> Veto:
    """Return a test of whether a path has followed one variant for more than `most` chords.

    A sequence in the key changes a few intervals, so the copy limit does not see it.
    """

    def runs_on(path: Path) -> bool:
        last = pairwise(map(model.chord_of, path[-most - 1 :]))
        return len(path) > most and all(b == (a[0] + 1, a[1]) for a, b in last)

    return runs_on


def _loop_veto(top_of: Callable[[PathStep], int], call: list[int]) -> Veto:
    """Return a test of whether a path comes back to its three-note cells more than the call did."""

    def repeats(line: list[int]) -> int:
        cells = list(zip(line, line[1:], line[2:], strict=False))
        return len(cells) - len(set(cells))

    share = _LOOP_SHARE * repeats(call) / len(call)

    def loops(path: Path) -> bool:
        return repeats([*map(top_of, path)]) > 1 + share * max(len(path), len(call))

    return loops
