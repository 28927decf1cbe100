"""How well each pitch suits the key and the chord, at each slot of a phrase."""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil, log

import numpy as np

from perform.models.analysis.keys import profile, scale_in_use
from perform.models.continuator.beat_grid import SLOTS_PER_BEAT, GridMaterial, SlotMeter
from perform.models.continuator.rows import bits_of
from perform.models.numeric import Flags, Floats, Ints
from perform.music.harmony import HarmonySpan, RootedChord
from perform.music.notes import PitchClasses

CLASS_OF_PITCH = np.arange(128) % 12

# Costs are natural logs of weights.
_ON_PULSE, _OFF_PULSE, _LONG = -0.85, -0.6, 0.55
_AS_THE_PLAYER = 1.55
_OUT_OF_KEY, _UNPLAYED, _WRONG_QUALITY, _RUBS = 1.0, 1.0, 1.5, 0.6
_NO_CHORD_TO_LEAD, _EXPOSED_CLASH = 4.5, 8.0
_HELD_UNDER = 2.5  # for a very long note a semitone under a chord tone
_OWN_SCALE = 0.2  # its share beside the chords, in choosing a scale
_LONG_FOREIGN = 2.5  # times the cost of a short note
_USUAL_SHARE, _USUAL_NOTES = 0.85, 3  # of chord tones on the pulse, until the player shows theirs
# The weight of a last note, by its semitones above the root.
_LANDINGS = np.array([1, 0.1, 0.15, 0.7, 0.7, 0.2, 0.2, 0.5, 0.2, 0.25, 0.15, 0.15])
_OFF_CHORD_LANDING = 1e-5


class ChordFit:
    """Tables by slot and pitch class, for the slots before `end`.

    `harmony` is in order, with beats from slot 0. Where it has no key, its chords choose one,
    which is the player's `scale` if that will do.
    """

    def __init__(
        self,
        material: GridMaterial,
        harmony: Sequence[HarmonySpan],
        scale: PitchClasses,
        end: int,
        meter: SlotMeter,
    ) -> None:
        self._pulse = pulse = meter.pulse
        spans = [HarmonySpan(0, None), *harmony]
        starts = [ceil(span.beat * SLOTS_PER_BEAT) for span in harmony]
        span_at = np.searchsorted(starts, np.arange(end), side="right")
        self.chords: Ints = np.array([bits_of(c.tones) if c else 0 for *_, c in spans])[span_at]
        """The chord at each slot, as bits, or 0."""
        in_chord = _flags(self.chords)
        self.dissonant: Flags = ~in_chord & (self.chords[:, None] > 0)
        """Whether there is a chord, and the pitch class is not in it."""
        if in_chord.any():
            own, chords = profile([*scale]), profile(in_chord.nonzero()[1])
            scale = scale_in_use(chords + _OWN_SCALE * (own - chords), own)
        scales = [span.key.pitch_classes if span.key else scale for span in spans]
        self.scales: Ints = np.array([*map(bits_of, scales)])[span_at]
        """The scale at each slot, as bits."""

        last = int(material.top[material.in_call][-1])
        tables = np.array(
            [
                _tables(tones, span.key.tonic.semitone % 12 if span.key else None, span.chord)
                for span, tones in zip(spans, scales, strict=True)
            ]
        )[span_at]
        self.foreign: Floats = tables[:, 0]
        """The cost of being outside both the key and the chord."""
        self.landing: Floats = tables[:, 2]
        """The weight of ending on it. With no key or chord, that is how the call ended."""
        self.landing[~self.landing.any(axis=1)] = np.where(np.arange(12) == last % 12, 1, 0.1)

        played = np.bincount(material.rows["pitch"] % 12, minlength=12) > 0
        new_to_key = _flags(self.scales & ~int(material.rows["scale"][0]))
        unplayed = _UNPLAYED * ~(played | new_to_key | in_chord)
        strict = _AS_THE_PLAYER * _strictness(material, pulse)
        on_pulse = (np.arange(end) % pulse == 0)[:, None]
        stressed = self.dissonant * (strict + _ON_PULSE) + _RUBS * tables[:, 1]
        passing = self.dissonant * _OFF_PULSE
        short = self.foreign + unplayed + np.where(on_pulse, stressed, passing)
        # A long note must also suit the chord that it is held into.
        later = np.minimum(np.arange(end) + pulse // 2, end - 1)
        held = stressed + self.dissonant * _LONG
        long = _LONG_FOREIGN * self.foreign + unplayed + np.maximum(held, 0.7 * held[later])
        clash = _EXPOSED_CLASH * np.maximum(tables[:, 1], tables[later, 1])
        is_strong = meter.is_strong(later - later % pulse)[:, None]
        longer = long + clash + _HELD_UNDER * (self.dissonant & np.roll(in_chord, -1, axis=1))
        self.costs: Floats = np.stack([short, long + clash * is_strong, longer], axis=1)
        """By slot, then by the note's `length_class`, then by pitch class."""

    def length_class(self, slots: Ints) -> Ints:
        """Return 0 for a note that is shorter than a pulse, 1 for about a pulse, and 2 for more."""
        return np.searchsorted([self._pulse, 1.5 * self._pulse], slots, side="right")


def _flags(bits: Ints) -> Flags:
    """Return twelve flags for each set of pitch classes that is given as bits."""
    flags: Flags = bits[:, None] >> np.arange(12) & 1 == 1
    return flags


def _strictness(material: GridMaterial, pulse: int) -> float:
    """Return the log of the odds that the player's note on a pulse is a tone of the chord."""
    chords = material.chords["chord"].astype(np.int64)
    counted = (chords > 0) & (material.slots % pulse == 0)
    inside = int((chords >> material.top % 12 & 1)[counted].sum())
    share = (inside + _USUAL_SHARE * _USUAL_NOTES) / (int(counted.sum()) + _USUAL_NOTES)
    return max(0.0, log(share / (1 - share)))


@lru_cache(maxsize=1024)
def _tables(scale: PitchClasses, tonic: int | None, chord: RootedChord | None) -> Floats:
    """Return by pitch class: the cost anywhere, whether it clashes, and the landing weight."""
    anywhere, clashes, landing = tables = np.zeros((3, 12))
    tones = chord.tones if chord else frozenset()
    for tone in set(range(12)) - tones:
        anywhere[tone] = _OUT_OF_KEY * (tone not in scale) * (1 if chord else _NO_CHORD_TO_LEAD)
        clashes[tone] = (tone - 1) % 12 in tones
    if chord:
        # The other third, or the major seventh over a minor one, contradicts the chord.
        for own, other in ((3, 4), (4, 3), (10, 11), (11, 10), (6, 7)):
            if (chord.root + own) % 12 in tones and (chord.root + other) % 12 not in tones:
                anywhere[(chord.root + other) % 12] += _WRONG_QUALITY * (1 if other > own else 0.5)
                clashes[(chord.root + other) % 12] = 1
    elif tonic is not None:
        triad = frozenset((tonic + step) % 12 for step in (0, 3, 4, 7))
        chord = RootedChord(tonic, triad & scale)
    if chord:
        landing[:] = _OFF_CHORD_LANDING
        for tone in chord.tones:
            landing[tone] = _LANDINGS[(tone - chord.root) % 12]
    return tables
