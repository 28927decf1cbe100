"""Writes alto, tenor and bass under a melody, by a beam search through the model's scores."""

from collections.abc import Collection, Sequence

import numpy as np
from threadpoolctl import ThreadpoolController

from perform.models.harmony import rules
from perform.models.harmony.chorale import ALTO, BASS, REST, SOPRANO, VOICES
from perform.models.harmony.experts import HarmonyExperts
from perform.models.harmony.features import CHOICES, MEMORY, features_of
from perform.models.harmony.pulses import PulseFinder, top_line
from perform.models.harmony.soprano_grid import ChordSlot, SopranoGrid
from perform.models.numeric import Ints
from perform.music.beat import Exact, exact, to_beats
from perform.music.key import MusicalKey
from perform.music.notes import Figure, FigureNote, Meter
from perform.music.work import ScoreBars
from perform.progress import Progress

_STAGE_BREADTH = 16
_NOISE = 0.2  # nats: the scale of the noise that a seed adds to the scores
_SOFTER = 0.85  # the lower voices' velocity, as a share of the melody's
_LOWER = range(ALTO, BASS + 1)


class Harmonizer:
    """A writer of three lower voices for any melody, from a trained model and the rules."""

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
        """Return alto, tenor and bass for a melody that starts `in_bar` beats after a barline.

        `fermatas` are the beats of the notes that end phrases. `bars` replaces the meter's even
        bars. `picardy` lets a minor tune end in major. `breadth` is the width of the beam.
        """
        line = top_line(melody)
        if not line:
            return ((),) * len(_LOWER)
        bars = bars or ScoreBars([exact(-in_bar)], exact(to_beats(meter.bar)))
        tune = SopranoGrid.of(PulseFinder(line, meter, bars, fermatas).pulses(), key)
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
        """Return the four pitches at each slot."""
        random = np.random.default_rng(seed % 2**64)
        tone_costs = rules.tone_costs(tune, key, picardy)
        # The noise is the same for every past, or the search would select for luck.
        biases = _NOISE * random.gumbel(size=tone_costs.shape) - tone_costs
        past, totals = np.full((1, MEMORY, len(VOICES)), REST), np.zeros(1)
        backpointers, step = [], -1
        for done, slot in enumerate(tune.slots):
            if progress:
                progress(done, len(tune.slots), "harmonizing")
            past = _advanced(past, tune.melody[step + 1 : slot.step + 1])
            step, origins = slot.step, np.arange(len(past))
            info = tune.info.at(slice(step, step + 1))
            for voice in _LOWER:
                choices = CHOICES[voice, :-1] - info.lowered
                scores = self.experts.log_chances(voice, features_of(voice, past, info))[:, :-1]
                extended = totals[:, None] + scores - rules.costs(voice, past, choices, slot)
                extended += biases[done, choices % 12]
                best = np.argsort(-extended, axis=None)[: breadth * (2 if voice == BASS else 1)]
                rows, chosen = np.divmod(best, len(choices))
                past, totals, origins = past[rows], extended.take(best), origins[rows]
                past[:, 0, voice] = choices[chosen]
            distinct = _distinct(past)[:breadth]
            past, totals = past[distinct], totals[distinct]
            backpointers.append((origins[distinct], past[:, 0].copy()))
        chords, row = [], 0
        for origins, pitches in reversed(backpointers):
            chords.append(pitches[row])
            row = origins[row]
        return np.array(chords[::-1])


def _advanced(past: Ints, melody: Ints) -> Ints:
    """Return the pasts after the soprano has sung `melody` and the other voices have held."""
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
    """Turn a voice's pitch at each slot into notes.

    A voice strikes its note again on a pulse with the melody, unless it is a suspension.
    """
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
