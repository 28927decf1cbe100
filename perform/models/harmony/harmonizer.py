"""Writes alto, tenor and bass under a melody, by a beam search through the experts' scores."""

from collections.abc import Collection, Sequence

import numpy as np
from threadpoolctl import ThreadpoolController

from perform.models.harmony import rules
from perform.models.harmony.choir import ALTO, BASS, REST, SOPRANO, VOICES
from perform.models.harmony.experts import HarmonyExperts
from perform.models.harmony.outline import Outliner, top_line
from perform.models.harmony.tune import ChordSlot, SopranoGrid
from perform.models.harmony.views import CHOICES, MEMORY, look
from perform.models.numeric import Ints
from perform.music.beat import Exact, exact, to_beats
from perform.music.key import MusicalKey
from perform.music.notes import Figure, FigureNote, Meter
from perform.music.work import ScoreBars
from perform.progress import Progress

_STAGE_BREADTH = 16
_WHIM = 0.2  # nats: how far a seed sways the scores
_SOFTER = 0.85
_LOWER = range(ALTO, BASS + 1)


class Harmonizer:
    def __init__(self, experts: HarmonyExperts) -> None:
        self.experts = experts
        self._threads = ThreadpoolController()

    def harmonize(
        self,
        seed: int,
        melody: Figure,
        key: MusicalKey,
        meter: Meter,
        in_bar: Exact = 0,
        *,
        fermatas: Collection[Exact] = (),
        bars: ScoreBars | None = None,
        picardy: bool = False,
        breadth: int = _STAGE_BREADTH,
        progress: Progress | None = None,
    ) -> tuple[tuple[FigureNote, ...], ...]:
        """Alto, tenor and bass for a melody whose beat 0 is `in_bar` beats after a barline.

        `fermatas` are the beats of the notes that end phrases. `bars` replaces the meter's even
        bars. `picardy` lets a minor tune end in major. `breadth` settings are kept in hand.
        """
        line = top_line(melody)
        if not line:
            return ((),) * len(_LOWER)
        bars = bars or ScoreBars([exact(-in_bar)], exact(to_beats(meter.bar)))
        tune = SopranoGrid.of(Outliner(line, meter, bars, fermatas).pulses(), key)
        # On a busy machine, threads that wait for one another make this a hundred times slower.
        with self._threads.limit(limits=1):
            chords = self._search(seed, tune, key, picardy, breadth, progress)
        return tuple(_part(voice, tune.slots, chords[:, voice].tolist()) for voice in _LOWER)

    def _search(
        self,
        seed: int,
        tune: SopranoGrid,
        key: MusicalKey,
        picardy: bool,
        breadth: int,
        progress: Progress | None,
    ) -> Ints:
        """The four pitches at each slot."""
        random = np.random.default_rng(seed % 2**64)
        tone_costs = rules.tone_costs(tune, key, picardy)
        # A whim is the same for every past, or the search would select for luck.
        likings = _WHIM * random.gumbel(size=tone_costs.shape) - tone_costs
        past, totals = np.full((1, MEMORY, len(VOICES)), REST), np.zeros(1)
        trail, step = [], -1
        for done, slot in enumerate(tune.slots):
            if progress:
                progress(done, len(tune.slots), "harmonizing")
            past = _advanced(past, tune.melody[step + 1 : slot.step + 1])
            step, origins = slot.step, np.arange(len(past))
            cues = tune.cues.at(slice(step, step + 1))
            for voice in _LOWER:
                choices = CHOICES[voice, :-1] - cues.sunk
                scores = self.experts.log_chances(voice, look(voice, past, cues))[:, :-1]
                ways = totals[:, None] + scores - rules.costs(voice, past, choices, slot)
                ways += likings[done, choices % 12]
                best = np.argsort(-ways, axis=None)[: breadth * (2 if voice == BASS else 1)]
                rows, chosen = np.divmod(best, len(choices))
                past, totals, origins = past[rows], ways.take(best), origins[rows]
                past[:, 0, voice] = choices[chosen]
            distinct = _distinct(past)[:breadth]
            past, totals = past[distinct], totals[distinct]
            trail.append((origins[distinct], past[:, 0].copy()))
        chords, row = [], 0
        for origins, pitches in reversed(trail):
            chords.append(pitches[row])
            row = origins[row]
        return np.array(chords[::-1])


def _advanced(past: Ints, melody: Ints) -> Ints:
    """The pasts after the melody has gone on so, over held notes."""
    later = np.concatenate([past[:, :1].repeat(len(melody), axis=1), past[:, : -len(melody)]], 1)
    later[:, : len(melody), SOPRANO] = melody[::-1]
    return later


def _distinct(past: Ints) -> list[int]:
    """The first of each group of pasts that end alike: the others could hardly overtake it."""
    firsts: dict[bytes, int] = {}
    for row, ending in enumerate(past[:, 0:3:2]):
        firsts.setdefault(ending.tobytes(), row)
    return list(firsts.values())


def _part(voice: int, slots: Sequence[ChordSlot], pitches: list[int]) -> tuple[FigureNote, ...]:
    """A voice strikes its note again on a pulse with the melody, unless it is a suspension."""
    notes: list[FigureNote] = []
    for index, (slot, pitch) in enumerate(zip(slots, pitches, strict=True)):
        start, end = slot.half.start, slot.half.end
        if notes and notes[-1].pitch == pitch and slots[index - 1].half.end == start:
            resolves = index + 1 < len(slots) and not slots[index + 1].is_on_pulse
            is_suspended = resolves and voice != BASS and 0 < pitch - pitches[index + 1] <= 2
            if is_suspended or not (slot.is_on_pulse and slot.half.is_struck):
                notes[-1] = notes[-1]._replace(length=exact(end - notes[-1].beat))
                continue
        velocity = max(1, round(_SOFTER * slot.half.velocity))
        notes.append(FigureNote(exact(start), exact(end - start), pitch, velocity))
    return tuple(notes)
