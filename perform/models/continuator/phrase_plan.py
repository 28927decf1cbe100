"""The plan of one phrase on the beat: its motif, contour, breath and cadence, as weights."""

from itertools import pairwise
from math import exp, log, sqrt
from random import Random

import numpy as np

from perform.models.continuator.answer import Manner
from perform.models.continuator.beat_grid import GridMaterial, SlotMeter
from perform.models.continuator.chord_fit import CLASS_OF_PITCH, ChordFit
from perform.models.continuator.rows import is_drumming
from perform.models.continuator.sampler import PathSpan
from perform.models.continuator.variants import Variants
from perform.models.numeric import Floats, Ints

_JUMP, _JUMP_IN_MOTIF, _JUMP_AFTER_LONG = 0.17, 0.2, 2.0
_MOTIF_CHORDS = 4
_USUAL_CHORDS = 16  # in a phrase; one with fewer has too few ways to go, unless it jumps more
_DEVELOP_JUMPS, _DEVELOP_PLACES = 16, 9  # how many times the odds change from develop 0 to 1
_SHORTEST_LANDING = 3  # pulses
_LUCK = 0.3  # the shortfall that makes a draft e times less likely, in a usual phrase
_MOTIF_OPENS, _MOTIF_RETURNS = 60.0, 6.0
_ARCH, _REGISTER = 2.6, 1.5  # in standard deviations of the call's pitches
_LEAST_SPREAD, _BEYOND_RANGE = 2.5, 4  # semitones
_SAME_PLACE_IN_BAR, _SAME_PLACE_AND_CHORD = 1.25, 1.6
_NEWLY_TIED, _SAME_DRUM_PLACE = 0.1, 4.0
_PER_CHORD = 1.4
_BREATH = 2.0  # the power of a chord's time that is its weight where the breath is due
_LOWER_VOICES = 1.0
_UNCLOSED = 1e-9
_AS_VARIED, _AS_BUSY, _SHAPELY, _STEPS_HOME = 9.0, 2.6, 0.8, 0.12
_OWN_PAIRS, _OWN_RHYTHM, _ENDS_ON_PEAK = 6.0, 3.0, 0.6
_BREATHLESS = 0.7
_INTERVAL_CLASSES = np.array([-7.5, -4.5, -2.5, -0.5, 0.5, 2.5, 4.5, 7.5])


class PhrasePlan:
    """The plan of a phrase from slot `start` to `end`, where slot 0 is a barline.

    One that `lands` ends early, on a strong beat. Drums and a very short one run to the end.
    """

    def __init__(
        self,
        material: GridMaterial,
        meter: SlotMeter,
        start: int,
        end: int,
        manner: Manner,
        random: Random,
    ) -> None:
        self._material, self.meter, self.end, self._manner = material, meter, end, manner
        self._drumming = is_drumming(material.rows)
        bar, pulse = meter
        self.lands = lands = not self._drumming and end - start >= _SHORTEST_LANDING * pulse
        call = np.flatnonzero(material.in_call)
        slots = material.slots[call]
        self._motif = int(call[min(int(slots.searchsorted(0)), len(call) - 1)])
        """The first chord of the call, after any pickup."""
        # Come in as the player did, unless that would leave much of the phrase empty.
        late = int(material.slots[self._motif] - start) % bar
        if late > min(2 * pulse, (end - start) // 6):
            late %= pulse
        self.entry = start + late if 4 * late <= end - start else start + -start % pulse
        self._call_tops: list[int] = material.top[call].tolist()
        self._own_pairs = set(_interval_pairs(material.top.tolist()))
        self._own_gaps = np.bincount(material.takes, material.weights) / material.weights.sum()
        took = max(int(material.takes[call].sum()), pulse)
        self._expected_chords = max(1.0, len(call) * (end - start) / took)
        self._breath: int | None = None  # a slot near the middle in which no note should start
        if lands and end - start >= 8 * pulse:
            self._breath = (start + end) // 2 // pulse * pulse - 1
        peak = random.uniform(0.25, 0.7)
        through = (np.arange(end) - start) / (end - start)
        self.arch: Floats = np.interp(through, [0, peak, 0.9], [-0.4, 0.6, -0.45]) * lands
        """By slot, how far the line should be above or below its middle, within a range of 1."""

    def jumps(self) -> Floats:
        """Return each chord's chance of being followed by a jump. The motif is kept whole."""
        material, manner = self._material, self._manner
        odds = np.where(material.takes > self.meter.pulse, _JUMP_AFTER_LONG, 1.0)
        odds[self._motif : self._motif + _MOTIF_CHORDS - 1] = _JUMP_IN_MOTIF
        odds *= _JUMP * 4 ** (manner.daring - 0.3) * _DEVELOP_JUMPS ** (manner.develop - 0.5)
        odds *= max(1, _USUAL_CHORDS / len(self._call_tops)) / material.sizes.mean()
        chances: Floats = odds / (1 + odds)
        return chances

    def span(self, chords_by_place: dict[int, Ints], variants: Variants, fit: ChordFit) -> PathSpan:
        """Return the weight of each event at each time, for going on and for ending."""
        pulse, by_pitch = self.meter.pulse, self._pitch_weights(fit)
        weights: dict[int, Floats] = {}
        closing: dict[int, Floats] = {}
        for place, chords in chords_by_place.items():
            times = np.arange(self.entry + (place - self.entry) % pulse, self.end, pulse)
            table = self._timing_weights(times, chords, fit)[:, :, None]
            if not self._drumming:
                table = table * self._variant_weights(times, chords, variants, fit, by_pitch)
            longest = int(self._material.takes[chords].max())
            for time, row in zip(times.tolist(), table, strict=True):
                weights[time] = row.ravel()
                if (last := self._closing(time, chords, longest, variants, fit)) is not None:
                    closing[time] = last.ravel()
        return PathSpan(weights, closing)

    def shortfall(self, times: list[int], tops: list[int]) -> float:
        """Return how far a drawn line falls short in what no weight for one note can see.

        It should be as busy and as varied as the call, have the player's rhythms and intervals,
        breathe, follow the arch, and come home by a step.
        """
        call = self._call_tops
        cost = _AS_BUSY * abs(log(len(tops) / self._expected_chords))
        gaps = np.bincount(np.diff(times), minlength=len(self._own_gaps))
        cost -= _OWN_RHYTHM * float(np.minimum(gaps / len(times), self._own_gaps).sum())
        if self._drumming or len(tops) < 3:
            return cost
        variety = len(set(tops)) / min(len(set(call)), self._expected_chords)
        cost += _AS_VARIED * max(0.0, 0.9 - variety)
        pairs = _interval_pairs(tops)
        cost += _OWN_PAIRS * sum(pair not in self._own_pairs for pair in pairs) / len(pairs)
        if self.lands:
            cost += _BREATHLESS * (self.breath_in(times)[1] <= self.meter.pulse)
            cost += _ENDS_ON_PEAK * (tops[-1] == max(tops))
            line, arch = np.array(tops) - sum(tops) / len(tops), self.arch[times]
            arch -= arch.mean()
            cost -= _SHAPELY * (line @ arch) / (sqrt((line @ line) * (arch @ arch)) or 1)
            cost += _STEPS_HOME * abs(abs(tops[-1] - tops[-2]) - 1.5)
        return float(cost)

    def choose(self, shortfalls: list[float], random: Random) -> int:
        """Return the index of a draft that falls little short. With few notes, luck counts more."""
        least, luck = min(shortfalls), _LUCK * (_USUAL_CHORDS / max(self._expected_chords, 8)) ** 2
        weights = [exp((least - shortfall) / luck) for shortfall in shortfalls]
        return random.choices(range(len(weights)), weights)[0]

    def breath_in(self, times: list[int]) -> tuple[int, int]:
        """Return the start and length of a line's longest gap near the breath, or else zeros."""
        if (due := self._breath) is None:
            return 0, 0
        reach = (self.end - self.entry) // 4
        near = [(a, b - a) for a, b in pairwise(times) if a <= due + reach and b > due - reach]
        return max(near, key=lambda gap: (gap[1], -abs(sum(gap) - due)), default=(0, 0))

    def likeness_of_chords(self, fit: ChordFit) -> float:
        """Return the share of the call whose chords come again in the same place."""
        slots = self._material.slots[self._material.in_call]
        under = self._material.chords["chord"][self._material.in_call]
        return float(np.mean(under == fit.chords.take(slots, mode="clip")))

    def _pitch_weights(self, fit: ChordFit) -> Floats:
        """Return by slot the weight of each pitch in each length class."""
        tops = self._material.top[self._material.in_call]
        spread = max(float(tops.std()), _LEAST_SPREAD)
        aims = tops.mean() + _ARCH * min(spread, 5) * self.arch
        pitches = np.arange(128)
        beyond = np.maximum(pitches - tops.max(), tops.min() - pitches) - _BEYOND_RANGE
        away = ((pitches - aims[:, None]) / (_REGISTER * spread)) ** 2 / 2
        away = np.minimum(away + np.maximum(beyond, 0) / 2, 12)
        weights: Floats = np.exp(-fit.costs)[:, :, CLASS_OF_PITCH] * np.exp(-away)[:, None]
        return weights.reshape(self.end, -1)

    def _variant_weights(
        self, times: Ints, chords: Ints, variants: Variants, fit: ChordFit, by_pitch: Floats
    ) -> Floats:
        """Return by time, chord and variant how well the pitches suit the harmony and contour."""
        material, top = self._material, variants.top[chords]
        length_class = fit.length_class(material.takes[chords, None])
        weights: Floats = by_pitch[times].take(top + 128 * length_class, axis=1)
        if len(material.rows) > len(material.heads):
            costs = fit.foreign[times] + 0.5 * fit.dissonant[times]
            classes = np.bitwise_or.reduceat(1 << variants.pitches % 12, material.heads)[chords]
            lower = (classes & ~(1 << top % 12))[:, :, None] >> np.arange(12) & 1
            weights *= np.exp(-_LOWER_VOICES * np.tensordot(costs, lower, (1, 2)))
        # The harmony is to pick the variant and not the rhythm, so a good variant weighs about 1.
        usual = (weights**2 @ variants.weights) / (weights @ variants.weights)
        weights /= np.maximum(usual, 0.02)[:, :, None]
        return weights

    def _timing_weights(self, times: Ints, chords: Ints, fit: ChordFit) -> Floats:
        """Return by time and chord the weight of playing it then, in any variant."""
        material, bar = self._material, self.meter.bar
        now, slots, takes = times[:, None], material.slots[chords], material.takes[chords]
        in_bar = (now - slots) % bar == 0
        if self._drumming:
            return np.where(in_bar, 1, 1 / _SAME_DRUM_PLACE)
        under = material.chords["chord"][chords]
        parallel = (now == slots) & (under > 0) & (under == fit.chords[now])
        weights = _PER_CHORD * np.where(in_bar, _SAME_PLACE_IN_BAR, 1.0)
        # Moved over a barline, a long note would be a syncopation that the player never played.
        weights[(now % bar + takes > bar) & (slots % bar + takes <= bar)] *= _NEWLY_TIED
        weights[parallel] *= _SAME_PLACE_AND_CHORD
        weights[now == slots] *= _DEVELOP_PLACES ** (0.5 - self._manner.develop)
        is_motif = chords == self._motif
        if self.lands:
            weights[(now == self.entry) & is_motif] *= _MOTIF_OPENS
        if self._breath is not None:
            weights[(now > self._breath) & (now <= self._breath + bar) & is_motif] *= _MOTIF_RETURNS
            breathes = (now <= self._breath) & (self._breath < now + takes)
            weights *= np.where(breathes, np.minimum(takes / self.meter.pulse, 2.5) ** _BREATH, 1)
        return weights

    def _closing(
        self, time: int, chords: Ints, longest: int, variants: Variants, fit: ChordFit
    ) -> Floats | None:
        """Return by chord and variant the weight of ending the phrase at `time`, if any may."""
        (bar, pulse), left = self.meter, self.end - time
        room = min(max((self.end - self.entry) / 7, pulse), max(bar, 2 * pulse))
        is_cadence = self.lands and time % pulse == 0 and left <= 2 * room
        if not is_cadence and left > longest:
            return None
        takes, top = self._material.takes[chords, None], variants.top[chords]
        landing = np.ones(top.shape) if self._drumming else fit.landing[time].take(top % 12)
        weights: Floats = (takes >= left) * (_UNCLOSED + landing * (not self.lands))
        if is_cadence:
            accent = 1 if time % bar == 0 else 0.6 if 2 * time % bar == 0 else 0.01
            in_time = accent * np.exp(-(np.log2(left / room) ** 2))
            weights += in_time * landing * np.minimum(takes / pulse, 2)
        return weights


def _interval_pairs(line: list[int]) -> list[tuple[int, int]]:
    """Return each pair of intervals in a line, as a repeat, step, third, leap or wide leap."""
    return list(pairwise(_INTERVAL_CLASSES.searchsorted(np.diff(line)).tolist()))
