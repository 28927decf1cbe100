"""The rules of part writing, as costs in nats that are subtracted from the model's scores.

None is infinite, so whatever the melody does there is a least bad way to go on.
"""

from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from perform.models.harmony.chorale import ALTO, BASS, STEPS
from perform.models.harmony.intervals import BIT, TONE_SETS, tone_set
from perform.models.harmony.keys import accidental_costs, tonic_chord
from perform.models.harmony.soprano_grid import ChordSlot, SopranoGrid
from perform.models.numeric import Flags, Floats, Ints
from perform.music.key import MusicalKey

_UNSINGABLE, _CROSSING, _PARALLEL, _NO_CHORD = 1000.0, 200.0, 40.0, 12.0
_PARALLEL_BY_BEATS, _WIDE, _HELD_BASS, _HELD_BASS_AT_CADENCE = 2.0, 3.0, 1.0, 3.0
_OPENING_OFF_TONIC, _OFF_TONIC, _PASSING_DISCORD = 3.0, 8.0, 1.0
# The likeliest line is stiller than a typical one, so a step off the beat is rewarded.
_STEP_REWARD = (0, 1.0, 0.9, 0.3)
_DEEPEST = 28  # a double bass's E

_MAJOR, _MINOR = (0, 4, 7), (0, 3, 7)
_SEVENTHS = ((0, 4, 7, 10), (0, 3, 7, 10), (0, 3, 6, 10), (0, 3, 6, 9))
_ByBass: TypeAlias = dict[tuple[int, ...], tuple[float, ...]]
"""Chords, and what each costs with each of its tones in the bass."""
_CHORDS: _ByBass = {
    _MAJOR: (0, 0, 2),
    _MINOR: (0, 0, 2),
    (0, 3, 6): (2, 0, 2),
    **dict.fromkeys(_SEVENTHS, (0, 0, 1, 0.5)),
    **dict.fromkeys(((0, 4, 10), (0, 3, 10)), (1, 2, 3)),
    (0, 4, 7, 11): (4, 3, 7, 4),
    **dict.fromkeys(((0, 4), (0, 3)), (2, 4)),
    (0, 7): (6, 9),
}
_SUSPENSIONS: _ByBass = {
    (0, 5, 7): (0, 0, 5),
    (0, 5, 7, 10): (0, 4, 5, 5),
    (0, 2, 4, 7): (1, 2, 4, 8),
}
_CADENCES: _ByBass = {_MAJOR: (0, 14, 20), _MINOR: (0, 14, 20), (0, 4): (4, 20), (0, 3): (4, 20)}
_ON_PULSE, _PREPARED, _CADENCE, _BETWEEN = range(4)

_IS_PERFECT = np.isin(np.arange(12), (0, 7))


class _Sonorities(NamedTuple):
    """Costs by occasion and set of pitch classes."""

    over_bass: Floats
    """With the bass's pitch class as a last index."""
    at_best: Floats
    """Of the best chord that the voices still to come could make of it."""


@cache
def _sonorities() -> _Sonorities:
    costs = np.full((4, TONE_SETS, 12), _NO_CHORD)
    costs[_CADENCE] = 2 * _NO_CHORD
    roots = np.arange(12)[:, None]
    occasions = (_CHORDS, _CHORDS | _SUSPENSIONS, _CADENCES)
    for occasion, chords in enumerate(occasions):
        for chord, by_bass in chords.items():
            tones = (roots + chord) % 12
            costs[occasion, (1 << tones).sum(axis=1, keepdims=True), tones] = by_bass
    costs[_BETWEEN] = np.where(costs[_PREPARED] < _NO_CHORD, 0, _PASSING_DISCORD)
    best, sets = costs.min(axis=2), np.arange(TONE_SETS)
    for tone in range(12):
        best = np.minimum(best, best[:, sets | 1 << tone])
    return _Sonorities(costs, best)


def tone_costs(tune: SopranoGrid, key: MusicalKey, picardy: bool) -> Floats:
    """Return the cost of each pitch class at each slot.

    A tune opens and closes on its tonic chord, if it can.
    """
    dos = [int(tune.info.do[slot.step]) for slot in tune.slots]
    in_key = {do: accidental_costs(key, do) for do in set(dos)}
    by_slot = np.array([in_key[do] for do in dos])
    for index, cost, may_be_major in (0, _OPENING_OFF_TONIC, False), (-1, _OFF_TONIC, picardy):
        chord = tonic_chord(key, dos[index], may_be_major)
        tone = tune.slots[index].half.opening % 12
        if tone in chord:
            weight = 1 if tone == chord[0] else 0.4
            by_slot[index] += weight * cost * ~np.isin(np.arange(12), chord)
    return by_slot


def costs(voice: int, past: Ints, choices: Ints, slot: ChordSlot) -> Floats:
    """Return the cost of each choice after each past, in which the upper voices have chosen."""
    above, last = past[:, 0, :voice], past[:, 1, voice]
    room = np.minimum(above[:, -1:], slot.ceiling) - choices
    total: Floats = np.where(room < 0, _CROSSING - room, _UNSINGABLE * (choices < _DEEPEST))
    if voice != BASS:
        total += _WIDE * (room > 12)
    if slot.step:
        total += _PARALLEL * _parallels(voice, past, 1, choices)
    if not slot.is_on_pulse:
        leaps = abs(choices - last[:, None])
        total -= _STEP_REWARD[voice] * ((leaps > 0) & (leaps <= 2))
    elif slot.step:
        total += _PARALLEL_BY_BEATS * _parallels(voice, past, STEPS, choices)
    if slot.is_on_pulse and voice == BASS:
        is_held = (past[:, 1 : STEPS + 1, BASS, None] == choices).all(axis=1)
        total += (_HELD_BASS_AT_CADENCE if slot.is_cadence else _HELD_BASS) * is_held
    return total + _chord_costs(voice, past, choices, slot)


def _chord_costs(voice: int, past: Ints, choices: Ints, slot: ChordSlot) -> Floats:
    """Return the cost of the chord that each choice makes.

    An upper voice pays towards what the chord must cost, so that dead ends are left early.
    """
    tones = tone_set(past[:, 0, :voice])[:, None] | BIT[choices]
    occasion = _CADENCE if slot.is_cadence else _PREPARED if slot.is_on_pulse else _BETWEEN
    if voice != BASS:
        at_best: Floats = _sonorities().at_best[occasion][tones]
        return at_best / 2
    is_held = (past[:, 0, ALTO:BASS] == past[:, 1, ALTO:BASS]).any(axis=1, keepdims=True)
    occasions = np.where(is_held | (occasion != _PREPARED), occasion, _ON_PULSE)
    over_bass: Floats = _sonorities().over_bass[occasions, tones, choices % 12]
    return over_bass


def _parallels(voice: int, past: Ints, lag: int, choices: Ints) -> Flags:
    """Whether a choice keeps a fifth or an octave with an upper voice that moves, in any way."""
    now, then = past[:, 0, :voice], past[:, lag, :voice]
    intervals = (then - past[:, lag, voice, None]) % 12
    at_risk = _IS_PERFECT[intervals] & (now != then)
    parallel: Flags = tone_set(at_risk * (now - intervals))[:, None] & BIT[choices] != 0
    moves: Flags = choices != past[:, lag, voice, None]
    return parallel & moves
