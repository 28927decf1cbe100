"""Puts recalled passages on a grid of twelfths of a beat, called slots."""

from collections.abc import Sequence
from math import gcd
from typing import NamedTuple

import numpy as np

from perform.models.continuator.recall import RecalledPassage
from perform.models.continuator.rows import NoteRows, bits_of, is_drumming, joined
from perform.models.numeric import Flags, Floats, Ints
from perform.music.beat import to_beats
from perform.music.notes import Meter, PitchClasses

SLOTS_PER_BEAT = 12
_SIXTEENTH, _TRIPLET = 3, 4
_LONGEST_GAP = 4 * SLOTS_PER_BEAT
_GAPS = np.array([*range(_SIXTEENTH, _LONGEST_GAP + 1, _SIXTEENTH), _TRIPLET, 2 * _TRIPLET])
# A gap must be very like a triplet to be one.
_TRIPLET_PENALTY = np.where(_GAPS % _SIXTEENTH, 3.0, 1.0)
_TRIPLET_MISFIT = 0.25  # slots for each note
_FLAM = 0.06  # seconds; chords this close that fall in one slot are one chord
_SPARE_WEIGHT = 0.03


class SlotMeter(NamedTuple):
    """A meter in slots: the length of a bar, and of the pulse that a foot would tap."""

    bar: int
    pulse: int

    @staticmethod
    def of(meter: Meter) -> "SlotMeter":
        """Return a time signature in slots. In 6/8 and its like, the pulse is a dotted beat."""
        bar = _SIXTEENTH * max(1, round(to_beats(meter.bar) * SLOTS_PER_BEAT / _SIXTEENTH))
        is_dotted = meter.is_compound and meter.bottom == 8
        return SlotMeter(bar, 3 * SLOTS_PER_BEAT // 2 if is_dotted else gcd(bar, SLOTS_PER_BEAT))

    def is_strong(self, slots: Ints) -> Flags:
        """Mark the slots that start a bar, or the second half of one on a pulse."""
        strong: Flags = (2 * slots % self.bar == 0) & (slots % self.pulse == 0)
        return strong


class GridMaterial:
    """The chords that a phrase on the beat is drawn from, with an entry in each array for each.

    Passage 0 is the call. The last is a spare: a long chord on the pulse, so that an answer can
    breathe and land even if the player never did. What was played in no known key is in `scale`.
    """

    def __init__(
        self, passages: Sequence[RecalledPassage], tempo: float, pulse: int, scale: PitchClasses
    ) -> None:
        call = passages[0].rows
        starts = np.flatnonzero(call["lowest"])
        middle = int(np.argsort(np.maximum.reduceat(call["pitch"], starts))[len(starts) // 2])
        tables = [*(each.rows for each in passages), np.split(call, starts[1:])[middle]]
        rows = joined(tables)
        passage = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        spare = passage == len(passages)
        rows["tempo"] = np.where(rows["tempo"] > 0, rows["tempo"], tempo)
        rows["scale"][rows["scale"] == 0] = bits_of(scale)
        per_second = rows["tempo"] * SLOTS_PER_BEAT / 60
        rows["beat"][spare], rows["gap"][spare] = 0, 2 * pulse / per_second[spare]
        rows["length"][spare] = 0.7 * rows["gap"][spare]

        heads = np.flatnonzero(rows["lowest"])
        slots = _slots_of(rows[heads], per_second[heads], passage[heads], pulse)
        collides = np.append(False, (np.diff(slots) == 0) & (np.diff(passage[heads]) == 0))
        merges = collides & (is_drumming(call) | (np.roll(rows["gap"][heads], 1) < _FLAM))
        # A run that is too quick for the grid loses notes, and keeps its place in the bar.
        kept = ~(collides & ~merges)[rows["lowest"].cumsum() - 1]
        rows["lowest"][heads[merges]] = False
        self.rows: NoteRows = rows[kept]
        self.lengths: Floats = (rows["length"] * per_second)[kept]
        """How long each row's note is held, in slots."""
        self.heads = np.flatnonzero(self.rows["lowest"])
        self.sizes = np.diff(self.heads, append=len(self.rows))
        self.chords: NoteRows = self.rows[self.heads]
        self.top: Ints = np.maximum.reduceat(self.rows["pitch"], self.heads)
        self.slots: Ints = slots[~collides]
        """When it was played, from the start of its turn or bar."""
        self.passage: Ints = passage[kept][self.heads]
        self.in_call = self.passage == 0
        self.goes_on = np.append(np.diff(self.passage) == 0, False)
        """Whether the next chord is the one that was played after it."""
        self.weights: Floats = np.array([*(each.weight for each in passages), _SPARE_WEIGHT])[
            self.passage
        ]

        # The breath after a phrase has no note value of its own, so it ends on a pulse.
        ends = self.slots + np.maximum(self.chords["gap"] * per_second[kept][self.heads], pulse)
        to_a_pulse = np.rint(ends / pulse).astype(np.int64) * pulse - self.slots
        takes = np.where(self.goes_on, np.diff(self.slots, append=0), to_a_pulse)
        self.takes: Ints = takes - pulse * np.maximum(0, -((_LONGEST_GAP - takes) // pulse))
        """The slots until the next chord. A very long rest loses whole pulses."""


def _slots_of(chords: NoteRows, per_second: Floats, passage: Ints, pulse: int) -> Ints:
    """Return each chord's slot. A beat is divided into sixteenths or triplets, as fits it best."""
    times = chords["beat"] * SLOTS_PER_BEAT
    if (is_free := np.isnan(times)).any():
        times = np.where(is_free, _free_times(chords["gap"] * per_second, passage, pulse), times)
    beats = (times + _SIXTEENTH / 2) // SLOTS_PER_BEAT
    beat = np.append(0, (np.diff(beats) != 0) | (np.diff(passage) != 0)).cumsum()
    straight, triplet = (np.rint(times / step) * step for step in (_SIXTEENTH, _TRIPLET))
    gain = np.abs(times - straight) - np.abs(times - triplet) - _TRIPLET_MISFIT
    slots: Ints = np.where(np.bincount(beat, gain)[beat] > 0, triplet, straight).astype(np.int64)
    # A placement may run backward where the band jumped.
    apart = passage * (np.ptp(slots) + 1)
    in_order: Ints = np.maximum.accumulate(slots + apart) - apart
    return in_order


def _free_times(gaps: Floats, passage: Ints, pulse: int) -> Ints:
    """Return slots for chords that had no band. Their pulse lies where most time is struck."""
    takes = _GAPS[(np.abs(np.log(gaps[:, None] / _GAPS)) * _TRIPLET_PENALTY).argmin(axis=1)]
    times = takes.cumsum() - takes
    times -= times[passage.searchsorted(passage)]
    struck = np.zeros((passage[-1] + 1, pulse))
    is_last = np.diff(passage, append=-1) != 0
    np.add.at(struck, (passage, times % pulse), np.where(is_last, 1, takes))
    struck[:, 0] += _SIXTEENTH
    placed: Ints = times - struck.argmax(axis=1)[passage]
    return placed
