"""Tracks a player's beat with a beam of Kalman filters, each over a time and a period.

Each filter stands for one way to place the onsets so far on a grid of sixteenths and triplets. An
onset scores by its timing, by how likely a note was at that step and none at those passed over,
and by how well its sound suits the step. A beat is a quarter note, and times are in seconds.
"""

from collections.abc import Iterable, Iterator
from math import exp, log, sqrt, tau
from operator import attrgetter, mul
from typing import NamedTuple

from perform.models.following.accents import ACCENTS, PEDAL_ACCENTS
from perform.models.following.onsets import DRUM, LOUD, LOW, PEDAL, SOUNDS, PlayedOnset
from perform.music.notes import Meter

STEPS = 12  # to a beat, so that sixteenths and triplets both fall on steps
BEAM = 24
NEGLIGIBLE = 1e-7  # of the best filter's weight
TEMPO_RANGE = 1.5  # the tempo stays within this factor of the written one
FREE_RANGE = 0.15  # beyond this log ratio to the written tempo, a filter needs more evidence
FAR_COST = 10.0

# Kinds of step, and how often each has a note before anything is known of the player.
DOWNBEAT, STRONG_BEAT, WEAK_BEAT, EIGHTH, SIXTEENTH, TRIPLET = range(6)
USUAL_RATES = (0.9, 0.8, 0.8, 0.6, 0.3, 0.08)
USUAL_WEIGHT = 2.0  # in beats heard
MEMORY = 8  # beats over which a player's own rates are counted
BAR_SHARE = 0.15  # of the chance of a note, that goes by the same step a bar ago
HALF_BAR_SHARE = 0.15
CROWDED = 0.3
TRIPLET_GOES_ON = 0.6
ACCENT_WEIGHT = 0.7
REPEAT_ODDS = 1.5  # that a kick or a bass note is, or is not, where it was a bar ago

KEYS_JITTER = 0.018  # standard deviations of a note about its step
DRUM_JITTER = 0.018
LOOSENESS = (1, 1, 1, 1.3, 2, 2)  # of the variance, by kind of step: notes off the beat may swing
SOFT_LOOSENESS = 1.5  # the same for soft notes
PHASE_WANDER = 0.008  # in a beat: a player leans ahead or behind with no change of tempo
KEYS_STRAY_RATE = 0.08  # notes a second that are on no step
DRUM_STRAY_RATE = 0.3
RUN_CHANCE = 0.4  # that another stray follows a stray
RUN_GAP = 0.12

# A player is steady, drifting or changing tempo: how far the period wanders in a beat, as a share.
STEADY, DRIFTING, CHANGING = range(3)
STEADY_WANDER = 0.001
DRIFT_WANDER = 0.013
CHANGE_WANDER = 0.04
SWITCH_RATE = 0.01  # a beat
STEADY_SWITCH = 0.1  # one who has kept the written tempo is that much less likely to change
SETTLE_RATE = 0.2
START_SPREAD = 0.08

LOYALTY = 2.0  # the odds that it takes to leave the last estimate
AGREEMENT = 0.15  # beats within which two filters tell the same story


class BeatEstimate(NamedTuple):
    """The player was at `beat` at `time`, and a beat lasts `period`."""

    time: float
    beat: float
    period: float

    def beat_at(self, time: float) -> float:
        """Return where the player is at `time`, if the tempo holds."""
        return self.beat + (time - self.time) / self.period


class _Filter(NamedTuple):
    weight: float
    step: int
    time: float
    period: float
    time_variance: float
    covariance: float
    period_variance: float
    mode: int
    hits: int = 0  # bit n is set if there was an onset n steps ago
    lows: int = 0  # the same for kicks and bass notes
    stray: bool = False


def step_kinds(meter: Meter) -> list[int | None]:
    """Return the kind of each step of a bar, or None where no note is expected."""
    pulse = _pulse(meter)
    within = {6: EIGHTH, 12: EIGHTH, 3: SIXTEENTH, 9: SIXTEENTH, 15: SIXTEENTH}
    if pulse == STEPS:
        within |= {4: TRIPLET, 8: TRIPLET}
    kinds = [
        within.get(step % pulse) for step in range(max(4 * STEPS * meter.top // meter.bottom, 3))
    ]
    for number, step in enumerate(range(0, len(kinds), pulse)):
        kinds[step] = WEAK_BEAT if number % 2 or meter.top == 3 else STRONG_BEAT
    kinds[0] = DOWNBEAT
    return kinds


def _pulse(meter: Meter) -> int:
    """Return the steps in a felt beat, which is three eighths in meters such as 6/8."""
    return 3 * STEPS // 2 if meter.is_compound and meter.bottom == 8 else STEPS


def _accents(sound: int) -> Iterable[float]:
    """Return how much likelier a sound is on each kind of step than on any step."""
    accents = ACCENTS[sound % SOUNDS]
    return map(mul, accents, PEDAL_ACCENTS) if sound & PEDAL else accents


class BeatTracker:
    """Estimates beat and tempo from onsets. Beat 0 is on a barline."""

    def __init__(self, written_period: float, meter: Meter, start: BeatEstimate, doubt: float):
        """Begin near `start`, whose time is off by about `doubt` beats."""
        self._written_period = written_period
        self._kinds = step_kinds(meter)
        self._pulse = _pulse(meter)
        self._comb = sum(1 << self._pulse * n for n in range(1, MEMORY + 1))
        self._mask = (2 << max(self._pulse * MEMORY, len(self._kinds))) - 1
        self._last = start
        # Begin a little early, so that a note at the very start has a step to land on.
        self._first_step = step = round(STEPS * (start.beat - 2 * doubt)) - 1
        time = start.time + (step / STEPS - start.beat) * start.period
        variance = (doubt * start.period) ** 2
        self._filters = [
            _Filter(
                weight, step, time, start.period, variance, 0, (spread * start.period) ** 2, mode
            )
            for weight, spread, mode in ((0.4, 0.003, STEADY), (1, START_SPREAD, DRIFTING))
        ]

    def hear(self, onset: PlayedOnset) -> BeatEstimate:
        """Take the next onset, and return the estimate that follows from all so far."""
        gap = max(onset.time - self._last.time, 0)
        accents = [odds**ACCENT_WEIGHT for odds in _accents(onset.sound)]
        children = [
            child for parent in self._filters for child in self._extend(parent, onset, gap, accents)
        ]
        children.sort(key=attrgetter("weight"), reverse=True)
        self._filters = self._prune(children)
        self._last = self._estimate(onset.time)
        return self._last

    def _extend(
        self, parent: _Filter, onset: PlayedOnset, gap: float, accents: list[float]
    ) -> Iterator[_Filter]:
        """Yield a filter for each step that the onset may be on, and one for it being a stray."""
        weight, step, time, period, tt, tp, pp, mode, hits, lows, stray = parent
        jitter = (DRUM_JITTER if onset.sound & DRUM else KEYS_JITTER) ** 2
        if not onset.sound & LOUD:
            jitter *= SOFT_LOOSENESS
        low, bar = bool(onset.sound & LOW), len(self._kinds)
        span = max(onset.time - time, 0) / period
        far = max(abs(log(period / self._written_period)) - FREE_RANGE, 0)
        weight *= exp(-FAR_COST * far * gap)
        modes = self._modes(mode, span)
        spread = sqrt(tt + 2 * span * tp + span**2 * pp + 2 * jitter) / period
        reach = min(3.5 * spread + CHANGE_WANDER * span**1.5, 0.45)
        silence = silence_so_far = 1.0  # the chance of no note on the steps passed over
        first = max(int(STEPS * (span - reach - 2)), 1)  # more of a rest tells little, and is slow
        for ahead in range(first, int(STEPS * (span + reach)) + 1):
            kind = self._kinds[(step + ahead) % bar]
            if kind is None:
                continue
            chance = self._chance(kind, step + ahead, hits << ahead)
            beats = ahead / STEPS
            if beats > span - reach:
                odds = weight * silence * chance * accents[kind]
                if stray:
                    odds *= 1 - RUN_CHANCE
                if lows << ahead >> bar & 1:
                    odds *= REPEAT_ODDS if low else 1 / REPEAT_ODDS
                error, noise = onset.time - time - beats * period, jitter * LOOSENESS[kind]
                for new_mode, share, wander in modes:
                    growth = (wander * period) ** 2 * beats
                    a = tt + beats * (2 * tp + beats * (pp + growth / 3))
                    if new_mode != STEADY:
                        a += PHASE_WANDER**2 * beats
                    b = tp + beats * (pp + growth / 2)
                    total = a + noise
                    surprise = error * error / total
                    new_period = period + error * b / total
                    ratio = new_period / self._written_period
                    if surprise < 14 and 1 / TEMPO_RANGE < ratio < TEMPO_RANGE:
                        yield _Filter(
                            odds * share * exp(-surprise / 2) / sqrt(tau * total),
                            step + ahead,
                            onset.time - error * noise / total,
                            new_period,
                            a * noise / total,
                            b * noise / total,
                            pp + growth - b * b / total,
                            new_mode,
                            (hits << ahead | 1) & self._mask,
                            (lows << ahead | low) & self._mask,
                        )
            silence *= 1 - chance
            if beats < span - reach:
                silence_so_far = silence
        # A stray moves the filter over the steps that no later onset can be on.
        odds = (DRUM_STRAY_RATE if onset.sound & DRUM else KEYS_STRAY_RATE) * silence_so_far
        if stray:
            odds += RUN_CHANCE * exp(-gap / RUN_GAP) / RUN_GAP * silence_so_far
        ahead = max(int(STEPS * (span - reach)), 0)
        beats = ahead / STEPS
        yield _Filter(
            weight * odds,
            step + ahead,
            time + beats * period,
            period,
            tt + beats * (2 * tp + beats * pp),
            tp + beats * pp,
            pp + (modes[0][2] * period) ** 2 * beats,
            mode,
            hits << ahead & self._mask,
            lows << ahead & self._mask,
            stray=True,
        )

    @staticmethod
    def _modes(mode: int, beats: float) -> list[tuple[int, float, float]]:
        """Return the modes that may follow, this one first, each with its chance and wander."""
        switch = min(SWITCH_RATE * beats, 0.1)
        if mode == STEADY:
            switch *= STEADY_SWITCH
            return [(STEADY, 1 - switch, STEADY_WANDER), (CHANGING, switch, CHANGE_WANDER)]
        if mode == DRIFTING:
            return [(DRIFTING, 1 - switch, DRIFT_WANDER), (CHANGING, switch, CHANGE_WANDER)]
        settle = min(SETTLE_RATE * beats, 0.5)
        return [(CHANGING, 1 - settle, CHANGE_WANDER), (DRIFTING, settle, DRIFT_WANDER)]

    def _chance(self, kind: int, step: int, hits: int) -> float:
        """Return the chance of a note at a step, given where there were notes before it."""
        heard, bar = step - self._first_step - 1, len(self._kinds)
        beats = min(heard // self._pulse, MEMORY)
        count = (hits & self._comb).bit_count()
        chance = (count + USUAL_WEIGHT * USUAL_RATES[kind]) / (beats + USUAL_WEIGHT)
        if heard >= 2 * self._pulse:
            chance += HALF_BAR_SHARE * ((hits >> 2 * self._pulse & 1) - chance)
        if heard >= bar:
            chance += BAR_SHARE * ((hits >> bar & 1) - chance)
        # A beat is divided in one way: a triplet goes on, and leaves no room for a note beside it.
        if hits & 0b110:
            return chance * CROWDED
        if kind == TRIPLET and step % STEPS == 8 and hits >> 4 & 1:
            chance = max(chance, TRIPLET_GOES_ON)
        return min(chance, 0.95)

    @staticmethod
    def _prune(ranked: list[_Filter]) -> list[_Filter]:
        """Keep the best filters, each with the weight of those that are nearly the same."""
        kept: dict[tuple[int, int, bool, int], _Filter] = {}
        weights: dict[tuple[int, int, bool, int], float] = {}
        top = ranked[0].weight
        for each in ranked:
            if each.weight < NEGLIGIBLE * top:
                break
            key = (each.step, each.mode, each.stray, round(16 * log(each.period)))
            if key in kept:
                weights[key] += each.weight
            elif len(kept) < BEAM:
                kept[key], weights[key] = each, each.weight
        return [_Filter(weights[key] / top, *each[1:]) for key, each in kept.items()]

    def _estimate(self, time: float) -> BeatEstimate:
        """Average the filters that roughly agree with the best."""
        places = [
            (each, each.step / STEPS + (time - each.time) / each.period) for each in self._filters
        ]
        last = self._last.beat_at(time)
        best = max(
            places,
            key=lambda pair: pair[0].weight * (LOYALTY if abs(pair[1] - last) < AGREEMENT else 1),
        )[1]
        near = [(each, beat) for each, beat in places if abs(beat - best) < AGREEMENT]
        total = sum(each.weight for each, _ in near)
        return BeatEstimate(
            time,
            sum(each.weight * beat for each, beat in near) / total,
            sum(each.weight * each.period for each, _ in near) / total,
        )
