"""Turns the chords of a phrase on the beat into notes, with their lengths and velocities."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from perform.models.continuator.beat_grid import SLOTS_PER_BEAT, GridMaterial
from perform.models.continuator.chord_fit import ChordFit
from perform.models.continuator.phrase_plan import PhrasePlan
from perform.models.continuator.rows import is_drumming
from perform.music.notes import FigureNote

_SWELL = 0.15  # how much of the plan's arch is heard in the velocities


class DrawnChord(NamedTuple):
    """A chord of a phrase: its slot, its index in the material, its variant and its pitches."""

    time: int
    source: int
    variant: int
    pitches: list[int]


def articulated(
    chords: Sequence[DrawnChord], material: GridMaterial, plan: PhrasePlan, fit: ChordFit
) -> list[FigureNote]:
    """Return the notes of a phrase in order, in beats from slot 0.

    A note is as long as it was played, but stops for a jump, the breath, a chord that it would
    clash with, or its own pitch struck again. The last is held, and leaves the player room.
    """
    pulse, drumming = plan.meter.pulse, is_drumming(material.rows)
    notes: list[FigureNote] = []
    struck_again: dict[int, int] = {}
    breath, gap = plan.breath_in([chord.time for chord in chords])
    stop, after = plan.end, None
    for chord in reversed(chords):
        time = chord.time
        if after and (after.source, after.variant) != (chord.source + 1, chord.variant):
            stop = after.time
        least, most = 1, stop - time
        if plan.lands and not after:
            most = max(1, most - min(pulse, most // 3))
            least = min(most, 2 * pulse)
        elif gap and time == breath:
            most = gap - min(pulse, gap // 3)
            stop = time + most
        rows = {pitch: row for row, pitch in enumerate(chord.pitches, material.heads[chord.source])}
        for pitch, row in rows.items():
            slots = min(max(round(material.lengths[row]), least), most)
            slots = min(slots, struck_again.get(pitch, plan.end) - time)
            struck_again[pitch] = time
            if not drumming:
                slots = _until_clash(fit, time, slots, pitch, pulse)
            velocity = round(material.rows["velocity"][row] * (1 + _SWELL * plan.arch[time]))
            beat, length = Fraction(time, SLOTS_PER_BEAT), _length(time, slots)
            notes.append(FigureNote(beat, length, pitch, min(max(velocity, 1), 127), drumming))
        after = chord
    return sorted(notes)


def _until_clash(fit: ChordFit, time: int, slots: int, pitch: int, pulse: int) -> int:
    """Return a note's length, cut short where it would hang on into a chord that lacks it."""
    if slots > pulse:
        for later in range(time + pulse // 2, time + slots - pulse // 2):
            if fit.chords[later] != fit.chords[time] and fit.dissonant[later, pitch % 12]:
                return later - time
    return slots


def _length(time: int, slots: int) -> Fraction:
    """Return a length in beats. That of a straight note has no thirds, so that swing moves it."""
    if time % (SLOTS_PER_BEAT // 4) == 0:
        return Fraction(slots * 16 // SLOTS_PER_BEAT, 16)
    return Fraction(slots, SLOTS_PER_BEAT)
