"""Improvises a line: the rhythm first, and then a pitch for each note from the experts."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, floor
from random import Random

import numpy as np

from perform.models.numeric import Floats, Ints
from perform.models.style.experts import PitchExperts
from perform.models.style.melody_arrays import (
    BREATH,
    PULSES,
    MelodyArrays,
    bar_of,
    beat_of,
    in_pulses,
)
from perform.models.style.register import Register
from perform.models.style.rhythm import RhythmModel, RhythmState, RhythmStep
from perform.music.beat import Exact, exact
from perform.music.notes import Figure, FigureNote, Meter

_PLAIN = 1e-4  # the weight of going to the next beat, which is always possible

_RECALLED = 64
_CLOSING_BARS = 4
_PATIENCE, _FADING = 12, 0.97
# The experts only guess at the key. These weights, by degree, make it plain where it counts most.
_TRIAD = np.isin(np.arange(12), (0, 3, 4, 7))
_OPENING, _CADENCE = np.where(_TRIAD, 1, 0.01), np.where(_TRIAD, 1, 0.4)
_ENDING = np.where(np.arange(12) == 0, 1, np.where(_TRIAD, 0.03, 1e-4))
_LONGEST_ECHO, _STALE = 20, 0.01
_VELOCITY, _ACCENT = 76, 4


def _draw_steps(
    rhythm: RhythmModel, state: RhythmState, pulses: int, closes: bool, random: Random
) -> Iterator[RhythmStep]:
    """Draw rhythm steps that fill `pulses`. If it `closes`, the last note is long and on a beat."""
    while pulses > 0:
        to_beat = min(state.beat - state.in_bar % state.beat, state.bar - state.in_bar)
        choices = {RhythmStep(to_beat, to_beat): _PLAIN}
        for step, chance in rhythm.next_steps(state).items():
            if _fits(rhythm, state, step := _shortened(step, state.bar)):
                choices[step] = choices.get(step, 0) + chance
        [step] = random.choices([*choices], [*choices.values()])
        if closes and pulses - step.gap < state.beat:
            is_last = state.in_bar % state.beat == 0 or to_beat >= pulses
            step = RhythmStep(pulses, pulses, True) if is_last else RhythmStep(to_beat, to_beat)
        yield step
        state.take(step)
        pulses -= step.gap


def _shortened(step: RhythmStep, bar: int) -> RhythmStep:
    """Cut whole bars from a long note or rest: a part in a score may have them, but not a solo."""
    length = min(step.length, bar + (step.length - 1) % bar + 1)
    return RhythmStep(length + (step.gap - step.length) % bar, length, step.fermata)


def _fits(rhythm: RhythmModel, state: RhythmState, step: RhythmStep) -> bool:
    end = state.in_bar + step.gap
    if rhythm.knows(state.beat, state.bar, 0):
        return rhythm.knows(state.beat, state.bar, end % state.bar)
    # In a strange meter a note must make the bar and its beats plain.
    if end > state.bar:
        return False
    if end % state.beat == 0 or end == state.bar:
        return True
    is_within_a_beat = end // state.beat == state.in_bar // state.beat
    if rhythm.knows(state.beat, 0):
        is_dotted = state.in_bar % state.beat == 0
        return (is_within_a_beat or is_dotted) and rhythm.knows(state.beat, end % state.beat)
    return (
        is_within_a_beat
        and end % (PULSES // 4) == 0
        and state.beat % step.gap in (0, step.gap // 2)
    )


class Improviser:
    """The generator of one stretch of melody, from a style's models and a seed."""

    def __init__(
        self, experts: PitchExperts, rhythm: RhythmModel, register: Register, seed: int
    ) -> None:
        self._experts, self._rhythm, self._register = experts, rhythm, register
        self._random = Random(seed)

    def figure(
        self, beats: Exact, meter: Meter, in_bar: Exact, so_far: Sequence[FigureNote]
    ) -> Figure:
        """Improvise `beats` of melody that follow `so_far`, which is one note at a time.

        Four bars or more come to a close.
        """
        # Pulses are counted from the barline before beat 0.
        start, end = floor(in_bar * PULSES), ceil((in_bar + beats) * PULSES)
        so_far = so_far[-_RECALLED:]
        onsets = np.minimum(in_pulses(in_bar + note.beat for note in so_far), start - 1).tolist()
        steps = self._steps_of(so_far, np.diff([*onsets, start]).tolist())
        first = onsets[0] if onsets else start
        state = RhythmState(meter, first % bar_of(meter))
        for step in steps:
            state.take(step)
        closes = end - start >= _CLOSING_BARS * state.bar
        steps += _draw_steps(self._rhythm, state, end - start, closes, self._random)

        gaps, lengths, fermatas = np.array(steps, np.int64).T
        times = first + gaps.cumsum() - gaps
        played = np.zeros(len(steps), np.int64)
        played[: len(so_far)] = [note.pitch for note in so_far]
        line = MelodyArrays(meter, played, times, lengths, times % state.bar, fermatas)
        notes = []
        for place in range(len(so_far), len(steps)):
            is_last = closes and place == len(steps) - 1
            recent = line.cut(slice(max(0, place - _RECALLED), place + 1))
            played[place] = self._pitch(recent, is_last)  # `line` shares this array
            notes.append(_note(line, place, in_bar, beats, breathes=not is_last))
        return Figure(tuple(notes), beats)

    def _steps_of(self, notes: Sequence[FigureNote], gaps: Sequence[int]) -> list[RhythmStep]:
        """Where the style has fermatas, a breath is taken to have been one."""
        lengths = in_pulses(note.length for note in notes).tolist()
        return [
            RhythmStep(gap, gap, True)
            if self._rhythm.has_fermatas and gap - length == BREATH
            else RhythmStep(gap, max(1, min(gap, length)))
            for gap, length in zip(gaps, lengths, strict=True)
        ]

    def _pitch(self, line: MelodyArrays, is_last: bool) -> int:
        home, pitches, expert_pitch, tonic = self._register
        before, line = line.pitches[:-1], line._replace(pitches=expert_pitch[line.pitches])
        choices, choice_of, sharers = np.unique(
            expert_pitch[pitches], return_inverse=True, return_counts=True
        )
        chances = self._experts.predict_last(line, choices)
        chances *= _balance(line.pitches[:-1], choices, home.pitches[choices])
        chances = (chances / sharers)[choice_of] * _repeat_penalty(before, pitches)
        if is_last or line.size == 1 or line.fermatas[-1]:
            weights = _ENDING if is_last else _OPENING if line.size == 1 else _CADENCE
            chances *= weights[(pitches - tonic) % 12]
        return int(self._random.choices(pitches.tolist(), chances.tolist())[0])


def _balance(before: Ints, pitches: Ints, uses: Floats) -> Floats:
    """Return weights that favour pitches short of their share of late, to hold key and range."""
    recency = _FADING ** np.arange(len(before))[::-1]
    had = recency @ (before[:, None] == pitches)
    due = uses / uses.sum()
    balance: Floats = (due * (recency.sum() + _PATIENCE) + 0.5) / (had + due * _PATIENCE + 0.5)
    return balance


def _repeat_penalty(before: Ints, pitches: Ints) -> Floats:
    """Return weights against a pitch that would go round a loop yet again, or prolong a repeat."""
    lags = np.arange(1, len(before) + 1)
    earlier = len(before) - lags[:, None] - lags
    same = (earlier >= 0) & (before[np.maximum(earlier, 0)] == before[::-1])
    runs = same.cumprod(axis=1).sum(axis=1)
    stale = before[-lags[runs >= np.minimum(lags + 4, _LONGEST_ECHO)]]
    return np.where((pitches[:, None] == stale).any(axis=1), _STALE, 1.0)


def _note(
    line: MelodyArrays, place: int, in_bar: Exact, beats: Exact, breathes: bool
) -> FigureNote:
    onset, length = int(line.onsets[place]), int(line.lengths[place])
    if breathes and line.fermatas[place] and length > 2 * BREATH:
        length -= BREATH
    start = max(Fraction(onset, PULSES) - in_bar, Fraction(0))
    end = min(Fraction(onset + length, PULSES) - in_bar, Fraction(beats))
    accents = sum(int(line.in_bar[place]) % span(line.meter) == 0 for span in (bar_of, beat_of))
    velocity = _VELOCITY + _ACCENT * accents
    return FigureNote(exact(start), exact(end - start), int(line.pitches[place]), velocity)
