"""The model of an answer on the beat: it follows a variant of what was played, or jumps."""

from typing import NamedTuple

import numpy as np

from perform.models.continuator.beat_grid import GridMaterial
from perform.models.continuator.rows import is_drumming
from perform.models.continuator.sampler import PathStep
from perform.models.continuator.variants import Variants
from perform.models.numeric import Flags, Floats, Ints

_PITCHES = 128
_INTERVALS = np.arange(_PITCHES) - np.arange(_PITCHES)[:, None]  # from a row to a column
_SIZES = np.abs(_INTERVALS)
_LEAP_FROM_DISSONANCE = 0.12
_RESOLVES = np.where((_SIZES == 1) | (_SIZES == 2), 1, _LEAP_FROM_DISSONANCE)
_USUAL_INTERVALS = 2 * np.exp(-np.abs(np.arange(_PITCHES) - 1.8) / 1.5) + 1e-9


class _PlaceInPulse(NamedTuple):
    """The events that start at one place in the pulse: each chord there, in each variant."""

    chords: Ints
    top: Ints
    weights: Floats
    jump_totals: Floats  # by the pitch that is left
    jump: Floats
    stay: Floats
    stay_from_dissonance: Floats
    stay_index: Ints  # into the summaries from the event's start on, flattened
    jump_index: Ints


class VariantModel:
    """A `PathModel` whose events are remembered chords, each in each of its variants.

    A chord is followed by the next in the same variant or, with its chance in `jumps`, by any
    that has the right place in the pulse. A jump's interval is weighted by the player's own.
    `dissonant` marks, by time and pitch, the notes that pay for leaving by a leap.
    """

    def __init__(
        self,
        material: GridMaterial,
        variants: Variants,
        jumps: Floats,
        dissonant: Flags,
        pulse: int,
    ) -> None:
        self._material, self._dissonant, self._pulse = material, dissonant, pulse
        self._count = count = len(variants.weights)
        places = material.slots % pulse
        self.width = 2 * _PITCHES + count * int(np.bincount(places).max())
        self.reach = int(material.takes.max())
        leaps = _interval_weights(material)
        self._leaps = np.vstack([leaps, leaps * _RESOLVES])

        groups = {place: np.flatnonzero(places == place) for place in set(places.tolist())}
        rank = np.zeros_like(places)
        for chords in groups.values():
            rank[chords] = np.arange(len(chords))
        ends = material.takes[:, None] * self.width
        stay_index = ends + 2 * _PITCHES + np.roll(rank, -1)[:, None] * count + np.arange(count)
        jump = np.where(material.goes_on, jumps, 1)[:, None].repeat(count, axis=1)
        resolves = _RESOLVES[variants.top, np.roll(variants.top, -1, axis=0)]
        resolves[material.takes > pulse] **= 2  # a long dissonance needs its step the more
        self._places = {}
        for place, chords in groups.items():
            top, stay = variants.top[chords].ravel(), 1 - jump[chords].ravel()
            weights = np.outer(material.weights[chords], variants.weights).ravel()
            self._places[place] = _PlaceInPulse(
                chords,
                top,
                weights,
                np.tile(leaps @ np.bincount(top, weights, _PITCHES), 2),
                1 - stay,
                stay,
                stay * resolves[chords].ravel(),
                stay_index[chords].ravel(),
                (ends + variants.top)[chords].ravel(),
            )

    @property
    def chords_by_place(self) -> dict[int, Ints]:
        """The chords that may start at each place in the pulse, in the order of their events."""
        return {place: events.chords for place, events in self._places.items()}

    def chord_of(self, step: PathStep) -> tuple[int, int]:
        """Return the chord that a step plays, and its variant."""
        rank, variant = divmod(step.event, self._count)
        return int(self._places[step.time % self._pulse].chords[rank]), variant

    def jumping_from(self, pitch: int, time: int, dissonant: bool = False) -> Floats:
        """Return the chance of each event at `time`, after a jump from `pitch`."""
        events = self._places[time % self._pulse]
        leaps = self._leaps[pitch + _PITCHES * dissonant] / events.jump_totals[pitch]
        chances: Floats = leaps.take(events.top) * events.weights
        return chances

    def summary(self, time: int, values: Floats) -> Floats:
        """Return the mean value of a jump from each pitch, consonant and not, and then `values`."""
        events = self._places[time % self._pulse]
        by_pitch = np.bincount(events.top, events.weights * values, _PITCHES)
        return np.concatenate([self._leaps @ by_pitch / events.jump_totals, values])

    def expected(self, time: int, summaries: Floats) -> Floats:
        """Return the mean value of what follows each event at `time`."""
        events, flat = self._places[time % self._pulse], summaries.ravel()
        dissonant = self._dissonant[time].take(events.top)
        stay = np.where(dissonant, events.stay_from_dissonance, events.stay)
        jumped = flat.take(events.jump_index + _PITCHES * dissonant)
        values: Floats = stay * flat.take(events.stay_index) + events.jump * jumped
        return values

    def following(self, step: PathStep) -> tuple[int, Floats]:
        """Return when the event after `step` starts, and the chance of each event then."""
        time, event = step
        events = self._places[time % self._pulse]
        pitch = int(events.top[event])
        dissonant = bool(self._dissonant[time, pitch])
        takes, column = divmod(int(events.stay_index[event]), self.width)
        chances = self.jumping_from(pitch, time + takes, dissonant) * events.jump[event]
        if stay := (events.stay_from_dissonance if dissonant else events.stay)[event]:
            chances[column - 2 * _PITCHES] += stay
        return time + takes, chances


def _interval_weights(material: GridMaterial) -> Floats:
    """Return the weight of going from each pitch to each, by how often the player moves so far."""
    if is_drumming(material.rows):
        return np.ones((_PITCHES, _PITCHES))
    sizes = np.abs(np.diff(material.top, append=0))
    counts = np.bincount(sizes, material.weights * material.goes_on, _PITCHES)
    counts[0] *= 1.5  # a repeated note has no direction to share its count with
    weights: Floats = (counts + _USUAL_INTERVALS)[_SIZES]
    return weights
