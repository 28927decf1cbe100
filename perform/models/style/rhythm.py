"""Models a style's rhythm: the time to the next note, from the place in the bar and the past."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from perform.models.analysis.melody import Melody
from perform.models.numeric import Floats
from perform.models.style.melody_arrays import BREATH, PULSES, MelodyArrays, bar_of, beat_of
from perform.music.notes import Meter

GAPS = np.arange(1, 8 * PULSES + 1)
"""The gaps that are predicted, in pulses. The last stands for any longer one too."""
_ESCAPE, _SMOOTHING = 4, 1e-3
_MOST_STEPS = 1000  # after one context: each costs time at every note that is drawn
_MOST_CONTEXTS = 300_000  # far more than music has, but random rhythms would fill the memory
_ECHO = 0.2  # the chance of doing again what was done two or four bars ago
# Before any corpus, a gap is likelier the plainer a fraction of a beat it is.
_PLAINNESS = np.gcd(GAPS, PULSES) ** 2 / np.maximum(GAPS, PULSES) ** 2
_PLAINNESS /= _PLAINNESS.sum()


class RhythmStep(NamedTuple):
    """A note's rhythm, in pulses: the time to the next note, and how much of it sounds."""

    gap: int
    length: int
    fermata: bool = False


class RhythmState:
    """A position in a rhythm: the place in the bar and the phrase, and the steps so far."""

    def __init__(self, meter: Meter, in_bar: int) -> None:
        self.bar, self.beat = bar_of(meter), beat_of(meter)
        self.in_bar = in_bar
        self._time = self._phrase_start = 0
        self._gaps = (0, 0, 0)
        self._taken: dict[int, RhythmStep] = {}

    def take(self, step: RhythmStep) -> None:
        """Advance by one step."""
        self._taken[self._time] = step
        self._time += step.gap
        self.in_bar = (self.in_bar + step.gap) % self.bar
        self._gaps = (*self._gaps[1:], step.gap)
        if step.fermata or step.gap - step.length >= BREATH:
            self._phrase_start = self._time

    def contexts(self) -> list[tuple[int, ...]]:
        """Return the contexts from which to predict the next step, the finest first."""
        place = self.beat, self.bar, self.in_bar
        in_phrase = (self._time - self._phrase_start) % (4 * self.bar)
        return [
            (*place, in_phrase, *self._gaps),
            (*place, in_phrase, self._gaps[-1]),
            (*place, self._gaps[-1]),
            place,
            (self.beat, self.in_bar % self.beat),
            (),
        ]

    def echo(self) -> RhythmStep | None:
        """Return the step that began exactly four bars ago, or else two, if any did."""
        four_bars_ago = self._taken.get(self._time - 4 * self.bar)
        return four_bars_ago or self._taken.get(self._time - 2 * self.bar)


class RhythmModel:
    """A back-off model of the next rhythm step, counted from melodies."""

    def __init__(self, lines: Iterable[MelodyArrays]) -> None:
        self._following: dict[tuple[int, ...], dict[RhythmStep, int]] = defaultdict(dict)
        for line in lines:
            for state, step in _states_and_steps(line):
                for context in state.contexts():
                    if len(self._following) < _MOST_CONTEXTS or context in self._following:
                        counts = self._following[context]
                        counts[step] = counts.get(step, 0) + 1
        for context, counts in self._following.items():
            if len(counts) > _MOST_STEPS:
                self._following[context] = dict(Counter(counts).most_common(_MOST_STEPS))
        self.has_fermatas = any(step.fermata for step in self._following[()])

    def next_steps(self, state: RhythmState) -> dict[RhythmStep, float]:
        """Return the chance of each known step. What they leave over is the chance of a new one."""
        chances: dict[RhythmStep, float] = defaultdict(float)
        left = 1.0
        if echo := state.echo():
            chances[echo], left = _ECHO, 1 - _ECHO
        for context in state.contexts():
            if counts := self._following.get(context):
                share = left / (sum(counts.values()) + _ESCAPE * len(counts))
                for step, count in counts.items():
                    chances[step] += share * count
                left = share * _ESCAPE * len(counts)
        return chances

    def knows(self, *context: int) -> bool:
        """Return whether the corpus had this context, as given by `RhythmState.contexts`."""
        return context in self._following

    def next_gaps(self, state: RhythmState) -> Floats:
        """Return the chance of each of `GAPS`."""
        steps = self.next_steps(state)
        places = np.array([min(step.gap, len(GAPS)) - 1 for step in steps], np.int64)
        known = np.bincount(places, [*steps.values()], len(GAPS)) * (1 - _SMOOTHING)
        chances: Floats = known + (1 - known.sum()) * _PLAINNESS
        return chances

    def bits(self, melody: Melody) -> Floats:
        """Return the information in when each note starts, in bits. The first note has none."""
        pairs = _states_and_steps(MelodyArrays.of(melody))
        chances = [self.next_gaps(state)[min(step.gap, len(GAPS)) - 1] for state, step in pairs]
        bits: Floats = np.log2(1 / np.array([1, *chances][:-1], float))
        return bits


def _steps_of(line: MelodyArrays) -> list[RhythmStep]:
    """Return the rhythm step of each note.

    The last note's step leads to where in the bar the first began, as for another verse.
    """
    if not line.size:
        return []
    end = line.in_bar[-1] + line.lengths[-1]
    last = line.lengths[-1] + (line.in_bar[0] - end) % bar_of(line.meter)
    gaps = np.maximum(np.append(np.diff(line.onsets), last), 1)
    lengths = np.minimum(line.lengths, gaps)
    return list(map(RhythmStep, gaps.tolist(), lengths.tolist(), (line.fermatas > 0).tolist()))


def _states_and_steps(line: MelodyArrays) -> Iterator[tuple[RhythmState, RhythmStep]]:
    """Yield each step, with the state as it was just before."""
    state = RhythmState(line.meter, 0)
    for in_bar, step in zip(line.in_bar.tolist(), _steps_of(line), strict=True):
        state.in_bar = in_bar  # a bar may be short
        yield state, step
        state.take(step)
