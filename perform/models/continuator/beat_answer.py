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
_QUOTED_SHARE, _QUOTED_OVER_SAME_CHORDS, _FEWEST_QUOTED = 0.19, 0.3, 4
_DRAFTS = 4
_LOOP_SHARE = 0.8
_SWELL = 0.15


class BeatAnswerBuilder:
    """The builder of one answer to `call` on a grid of sixteenths and triplets."""

    def __init__(
        self, recall: MemoryRecall, call: NoteRows, manner: Manner, random: Random
    ) -> None:
        self._recall, self._manner, self._random = recall, manner, random
        self._call = last_chords(call, _CALL_CHORDS)
        self._played: list[int] = []
        self._relaxed: tuple[AnswerConstraint, ...] = ()

    def answer(
        self,
        beats: Exact,
        tempo: float,
        harmony: Sequence[HarmonySpan],
        meter: Meter,
        into_bar: Exact,
        lands: bool,
    ) -> Answer[FigureNote]:
        """Return notes within `beats`, which begin `into_bar` beats after a barline."""
        grid = SlotMeter.of(meter)
        bars = min(
            max(_PHRASE_BARS, ceil(_PHRASE_SLOTS[0] / grid.bar)), _PHRASE_SLOTS[1] // grid.bar
        )
        stretch = bars * grid.bar or _PHRASE_SLOTS[1] // grid.pulse * grid.pulse
        first = round(into_bar * SLOTS_PER_BEAT) % grid.bar
        last = first + ceil(beats * SLOTS_PER_BEAT)
        cuts = [first, *range(first + stretch, last - stretch // 2 + 1, stretch), last]
        changes = [span.beat for span in harmony]
        notes: list[FigureNote] = []
        for start, end in pairwise(cuts if beats > 0 else ()):
            barline = start - start % grid.bar
            origin, until = (Fraction(slot - first, SLOTS_PER_BEAT) for slot in (barline, end))
            under = harmony[
                max(0, bisect_right(changes, origin) - 1) : bisect_right(changes, until)
            ]
            material = GridMaterial(self._passages(), tempo, grid.pulse)
            plan = PhrasePlan(
                material,
                grid,
                start - barline,
                end - barline,
                lands and not self._recall.drumming,
                self._random,
            )
            if plan.entry >= plan.end:
                continue
            under = counted_from(origin, under)
            fit = ChordFit(material, under, self._recall.scale, plan.end, grid.pulse)
            for slot, slots, pitch, velocity in self._phrase(material, plan, fit, grid.pulse):
                beat = Fraction(slot + barline - first, SLOTS_PER_BEAT)
                length = Fraction(slots, SLOTS_PER_BEAT)
                if slot % 3 == 0:  # swing would take a note of any other length for a triplet
                    length = Fraction(slots * 16 // SLOTS_PER_BEAT, 16)
                length = min(length, beats - beat)
                notes.append(FigureNote(beat, length, pitch, velocity, self._recall.drumming))
        return Answer(tuple(notes), self._relaxed)

    def _passages(self) -> list[RecalledPassage]:
        """Return the call, and a few other passages, which together weigh less than it."""
        call, room = self._call, _EARLIER_CHORDS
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

    def _phrase(
        self, material: GridMaterial, plan: PhrasePlan, fit: ChordFit, pulse: int
    ) -> list[tuple[int, int, int, int]]:
        """Draw a phrase, and return each note's slot, length in slots, pitch and velocity."""
        drumming = self._recall.drumming
        scales = list(dict.fromkeys(fit.scales))[:_MOST_KEYS]
        variants = Variants(material, scales, self._manner.develop)
        dissonant = fit.dissonant[:, CLASS_OF_PITCH] & (not drumming)
        model = VariantModel(material, variants, plan.jumps(self._manner), dissonant, pulse)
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
        opening = model.jumping_from(before, plan.entry) + model.jumping_from(
            int(tops[0]), plan.entry
        )
        limit = self._quote_limit(material, plan.likeness_of_chords(fit))
        copies = copy_veto(pitches_of, self._played, [limit])
        loops = _loop_veto(top_of, tops.tolist())

        def spoils(path: Path) -> bool:
            return not drumming and (loops(path) or copies(path))  # a groove is made of repeats

        def shortfall(path: Path) -> float:
            return plan.shortfall([step.time for step in path], [*map(top_of, path)])

        # Long drafts take longer, and differ less.
        drafts: list[Path] = []
        while sum(len(draft) + 8 for draft in drafts) < 32 * _DRAFTS:
            if not (draft := sampler.search(opening, self._random, spoils)):
                break
            drafts.append(draft)
        path = min(drafts, key=shortfall) if drafts else sampler.draw(opening, self._random)
        assert path, "any chord that reaches the end may close a phrase"
        if not drafts:
            self._relaxed = ("copy limit",)

        notes: list[tuple[int, int, int, int]] = []
        splice = plan.end
        chords = [model.chord_of(step) for step in path]
        for index in reversed(range(len(path))):
            (chord, variant), time = chords[index], path[index].time
            is_last = index == len(path) - 1
            if not is_last and chords[index + 1] != (chord + 1, variant):
                splice = path[index + 1].time  # a note that is held over it could clash
            most, least = splice - time, 1
            if is_last and plan.lands:
                most = max(1, most - min(pulse, most // 3))
                least = min(most, 2 * pulse)
            elif plan.breath and time <= plan.breath <= time + (takes := material.takes[chord]) - 1:
                most = max(1, int(takes - min(pulse // 2, takes // 3)))
                splice = time + most
            head, struck = material.heads[chord], {}
            for row, pitch in enumerate(pitches_of(path[index]), head):
                slots = min(max(round(material.lengths[row]), least), most)
                if not drumming:
                    slots = _until_clash(fit, time, slots, pitch, pulse)
                velocity = round(material.rows["velocity"][row] * (1 + _SWELL * plan.arch[time]))
                struck[pitch] = time, slots, pitch, min(max(velocity, 1), 127)
            notes += struck.values()
        self._played += [pitch for step in path for pitch in pitches_of(step)]
        return _without_overlaps(sorted(notes))

    def _quote_limit(self, material: GridMaterial, same_chords: float) -> CopyLimit:
        """Return the limit on quoting, which is longer where the call's chords come again."""
        share = _QUOTED_SHARE + _QUOTED_OVER_SAME_CHORDS * same_chords
        share = min(0.8, share * 4 ** (0.5 - self._manner.develop))
        most = max(_FEWEST_QUOTED * round(material.sizes.mean()), round(share * len(self._call)))
        return CopyLimit(intervals(material.rows["pitch"]), min(most, self._manner.copy_limit))


def _voiced(pitches: list[int], chord: int) -> list[int]:
    """Move the notes below the top to the nearest tones of a chord, which is given as bits."""
    top = max(pitches)
    if not chord or len(pitches) == 1:
        return pitches

    def nearest(pitch: int) -> int:
        tones = (each for each in range(max(0, pitch - 6), top - 1) if chord >> each % 12 & 1)
        return min(tones, key=lambda tone: abs(tone - pitch), default=top)

    return [top if pitch == top else nearest(pitch) for pitch in pitches]


def _until_clash(fit: ChordFit, time: int, slots: int, pitch: int, pulse: int) -> int:
    """Return a note's length, cut short where it would hang on into a chord that lacks it."""
    if slots > pulse:
        for later in range(time + pulse // 2, time + slots - pulse // 2):
            if fit.chords[later] != fit.chords[time] and fit.dissonant[later, pitch % 12]:
                return later - time
    return slots


def _without_overlaps(notes: list[tuple[int, int, int, int]]) -> list[tuple[int, int, int, int]]:
    """End each note no later than the next of its pitch starts."""
    kept, again = [], dict[int, int]()
    for time, slots, pitch, velocity in reversed(notes):
        kept.append((time, min(slots, again.get(pitch, time + slots) - time), pitch, velocity))
        again[pitch] = time
    return kept[::-1]


def _loop_veto(top_of: Callable[[PathStep], int], call: list[int]) -> Veto:
    """Return a test of whether a path comes back to its three-note cells more than the call did."""

    def repeats(line: list[int]) -> int:
        cells = list(zip(line, line[1:], line[2:], strict=False))
        return len(cells) - len(set(cells))

    share = _LOOP_SHARE * repeats(call) / len(call)

    def loops(path: Path) -> bool:
        return repeats([*map(top_of, path)]) > 1 + share * max(len(path), len(call))

    return loops
