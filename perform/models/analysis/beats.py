"""Finds the beats in playing that followed no click, and whose tempo may drift."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from perform.models.numeric import Flags, Floats, Ints

# Where in a beat a note may fall, in 24ths, and what each place costs, in nats.
_STEPS = 24
_PLACES = np.array([0, 12, 6, 18, 8, 16, 4, 20, 3, 9, 15, 21])
_WEAKNESS = np.array([0, 0.2, 1.2, 1, 1.6, 1.4, 3, 3, 3, 3, 3, 3])
_AHEAD = (_PLACES - _PLACES[:, None]) % _STEPS
_SYNCOPATION, _MIXED_DIVISION, _COLLISION = 1.2, 2.5, 5.0

_SECONDS_A_BEAT = np.geomspace(0.33, 1.25, 46)
_USUAL_BEAT, _TEMPO_PRIOR = 0.66, 2.0
_DRIFT, _NEW_TEMPO = 0.025, 14.0  # the usual change from note to note; the cost of a leap
_JITTER, _LOOSENESS = 0.022, 0.05  # of a gap: in seconds, and as a share of it
_OUTLIER_COST = 8.0  # beyond this, a pause is held only lightly against the pulse


def beats_of(seconds: Sequence[float], chord_sizes: Ints) -> list[Fraction]:
    """Return the likeliest beat of each chord, from its time. The first lies within beat 0.

    Viterbi's search, over the tempo and the place within the beat.
    """
    tempos = np.log(_SECONDS_A_BEAT / _USUAL_BEAT)
    drifting = np.minimum(((tempos - tempos[:, None]) / _DRIFT) ** 2 / 2, _NEW_TEMPO)[:, :, None]
    priors = _MIXED_DIVISION * _mixed() + _TEMPO_PRIOR * tempos[:, None, None] ** 2
    a_step = _SECONDS_A_BEAT[:, None, None] / _STEPS
    # A chord that is fuller than the rest is drawn to a strong place.
    weights = np.minimum(chord_sizes / chord_sizes.mean(), 2)

    costs = np.tile(3 * _WEAKNESS, (len(tempos), 1))
    gaps, back_pointers = np.diff(seconds), []
    for gap, weight in zip(gaps, weights[1:], strict=True):
        drifted = costs[:, None] + drifting
        steps = _nearest(gap / a_step, _AHEAD)
        misfit = (gap - steps * a_step) ** 2 / (2 * (_JITTER**2 + (_LOOSENESS * gap) ** 2))
        held_over = (_PLACES[:, None] > 0) & (_PLACES[:, None] + steps > _STEPS)
        moved = drifted.min(axis=0)[:, :, None] + np.minimum(misfit, _OUTLIER_COST + misfit / 8)
        moved += priors + weight * _WEAKNESS + _COLLISION * (steps == 0) + _SYNCOPATION * held_over
        costs = moved.min(axis=1)
        back_pointers.append(np.array([drifted.argmin(axis=0), moved.argmin(axis=1)], np.uint8))

    tempo, place = np.unravel_index(costs.argmin(), costs.shape)
    moves = []
    for gap, (tempos_before, places_before) in zip(gaps[::-1], back_pointers[::-1], strict=True):
        before = places_before[tempo, place]
        moves.append(_nearest(gap / a_step[tempo], _AHEAD[before, place]).item())
        tempo, place = tempos_before[tempo, before], before
    return [Fraction(int(steps), _STEPS) for steps in np.cumsum([_PLACES[place], *moves[::-1]])]


def _nearest(steps: Floats, least: Ints) -> Floats:
    """Return the number nearest to `steps` that is `least` plus some whole beats."""
    nearest: Floats = least + _STEPS * np.maximum(0, np.rint((steps - least) / _STEPS))
    return nearest


def _mixed() -> Flags:
    """Mark the pairs of places that divide a beat by both three and two, as is seldom done."""
    thirds, sixths = np.isin(_PLACES, (8, 16)), _PLACES % 3 != 0
    quarters = ~sixths & (_PLACES % 12 != 0)
    mixed = np.outer(sixths, quarters) | np.outer(thirds, _PLACES == 12)
    either_way: Flags = mixed | mixed.T
    return either_way
