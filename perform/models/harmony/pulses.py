"""Divides any melody into pulses, each of which gets a chord, and groups them into phrases.

A pulse stands for a chorale's quarter note, whatever it is in the melody: a dotted quarter in 6/8,
or a half note in a slow tune. Rests have no pulses.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from perform.models.harmony.chorale import place_in_bar
from perform.music.beat import Exact, divided, exact, to_beats
from perform.music.notes import Figure, FigureNote, Meter
from perform.music.work import ScoreBars

_SHORTEST_PHRASE = 5  # pulses before a long note or a rest that make it a cadence
_MOST_UNDER_A_NOTE = 8  # pulses, after which the voices stand still


class Half(NamedTuple):
    """Half of a pulse: the lower voices move only at its start."""

    start: Exact
    end: Exact
    opening: int
    closing: int
    lowest: int
    """The melody's first, last and lowest pitches in it."""
    velocity: int
    is_struck: bool
    """Whether a note of the melody starts with it."""


class Pulse(NamedTuple):
    """The time of one chord. `place` is from `place_in_bar`; a cadence ends a phrase."""

    halves: tuple[Half, ...]
    """One, if the lower voices are to hold their notes through it."""
    place: int
    is_cadence: bool


def top_line(melody: Figure) -> list[FigureNote]:
    """Return the melody's highest notes.

    One note at a time, within the figure's beats. Drums and grace notes are left out.
    """
    line: list[FigureNote] = []
    for note in sorted(melody.notes, key=lambda note: (note.beat, -note.pitch)):
        length = min(note.length, melody.beats - note.beat)
        if note.is_drum or length <= 0:
            continue
        if line and (overlap := line[-1].beat + line[-1].length - note.beat) > 0:
            held = line[-1]
            if held.beat == note.beat or (held.pitch > note.pitch and 2 * overlap > length):
                continue
            line[-1] = held._replace(length=held.length - overlap)
        line.append(note._replace(beat=exact(note.beat), length=exact(length)))
    return line


class PulseFinder:
    """A divider of a melody into pulses, whose length it chooses from the meter and notes.

    Phrases end at the last note, and at `fermatas`, or without them at long notes and rests.
    """

    def __init__(
        self, line: Sequence[FigureNote], meter: Meter, bars: ScoreBars, fermatas: Collection[Exact]
    ) -> None:
        self._line, self._bars, self._fermatas = line, bars, frozenset(fermatas)
        self._onsets = [note.beat for note in line]
        gaps = [later - onset for onset, later in pairwise(self._onsets)]
        usual = median_low(gaps) if gaps else 0
        self._is_compound = meter.is_compound
        pulse = to_beats(meter.pulse) if self._is_compound else min(1, bars.length)
        for group in (2, 2, 3):
            if usual >= group * pulse and bars.length % (group * pulse) == 0:
                pulse, self._is_compound = group * pulse, group == 3
        self._pulse, self._in_a_bar = exact(pulse), int(bars.length // pulse)
        long = Fraction(3, 2) if self._is_compound else 3 if self._in_a_bar % 3 == 0 else 2
        self._long = max(long * pulse, Fraction(3, 2) * usual)

    def pulses(self) -> list[Pulse]:
        """Return the pulses in order, from the first note to the end of the last."""
        pulses: list[Pulse] = []
        phrase = 0
        time, last = self._onsets[0], self._line[-1]
        while time < last.beat + last.length:
            index = bisect_right(self._onsets, time) - 1
            if time >= self._end_of(index):
                index += 1
                is_singing = not pulses[-1].is_cadence and not self._is_before_rest(index - 1)
                if not is_singing or self._onsets[index] >= self._pulse_at(time)[1]:
                    time = self._onsets[index]
            pulses.append(self._pulse_from(time, index, len(pulses) - phrase))
            time = pulses[-1].halves[-1].end
            if pulses[-1].is_cadence:
                phrase = len(pulses)
        return pulses

    def _pulse_from(self, time: Exact, index: int, in_phrase: int) -> Pulse:
        """The pulse that starts at `time`, where note `index` sounds or is about to."""
        start, end, place = self._pulse_at(time)
        is_cadence = self._ends_phrase(index, in_phrase)
        if is_cadence or time - self._onsets[index] >= _MOST_UNDER_A_NOTE * self._pulse:
            return Pulse((self._half(time, self._end_of(index)),), place, is_cadence)
        end = self._end_of_pulse(index, end, in_phrase)
        middle = self._middle(start, end)
        holds_cadence = any(
            self._ends_phrase(within, in_phrase)
            for within in range(index, bisect_left(self._onsets, end))
        )
        if holds_cadence or not time < middle < end:
            return Pulse((self._half(time, end),), place, holds_cadence)
        return Pulse((self._half(time, middle), self._half(middle, end)), place, False)

    def _end_of_pulse(self, index: int, due: Exact, in_phrase: int) -> Exact:
        """Return when a pulse ends: early at a rest or a cadence, or late for a late note."""
        after = bisect_left(self._onsets, due)
        for within in range(index, after):
            note = self._line[within]
            if self._ends_phrase(within, in_phrase) and 2 * note.length >= self._pulse:
                return note.beat
        if self._is_before_rest(after - 1):
            return min(due, self._end_of(after - 1))
        return self._onsets[after] if 5 * (self._onsets[after] - due) < self._pulse else due

    def _pulse_at(self, time: Exact) -> tuple[Exact, Exact, int]:
        """Its start, end and place. The last of a bar takes what is left over, as in 7/8."""
        bar, next_bar = self._bars.around(time)
        last = max(0, (next_bar - bar) // self._pulse - 1)
        count = min((time - bar) // self._pulse, last)
        start = bar + count * self._pulse
        end = next_bar if count == last else start + self._pulse
        if self._in_a_bar <= 2:  # short bars pair up into a bar of four
            count += bar // self._bars.length * self._in_a_bar
        return start, end, place_in_bar(count, self._in_a_bar)

    def _middle(self, start: Exact, end: Exact) -> Exact:
        """Return where the voices may move between chords: in the melody's own rhythm."""
        within = self._onsets[bisect_right(self._onsets, start) : bisect_left(self._onsets, end)]
        even, swung = start + divided(self._pulse, 2), start + divided(2 * self._pulse, 3)
        if not within:
            return swung if self._is_compound else even
        return next((beat for beat in (even, swung) if beat in within), end)

    def _half(self, start: Exact, end: Exact) -> Half:
        first = max(0, bisect_right(self._onsets, start) - 1)
        is_over = start >= self._end_of(first)
        after = bisect_left(self._onsets, end)
        notes = self._line[first + is_over : after] or [self._line[first]]
        lowest = min(note.pitch for note in notes)
        pitches = notes[0].pitch, notes[-1].pitch, lowest
        return Half(start, end, *pitches, notes[0].velocity, notes[0].beat == start)

    def _ends_phrase(self, index: int, in_phrase: int) -> bool:
        note = self._line[index]
        if index == len(self._line) - 1 or note.beat in self._fermatas:
            return True
        if self._fermatas or in_phrase < _SHORTEST_PHRASE:
            return False
        return self._is_before_rest(index) or self._onsets[index + 1] - note.beat >= self._long

    def _end_of(self, index: int) -> Exact:
        return self._onsets[index] + self._line[index].length

    def _is_before_rest(self, index: int) -> bool:
        """Return whether a silence of a pulse follows. The voices sing through shorter ones."""
        following = self._onsets[index + 1 : index + 2]
        return not following or following[0] - self._end_of(index) >= self._pulse


def phrases(pulses: Sequence[Pulse]) -> Iterator[Sequence[Pulse]]:
    """Split the pulses after each cadence."""
    ends = [index + 1 for index, pulse in enumerate(pulses) if pulse.is_cadence]
    return (pulses[start:end] for start, end in pairwise([0, *ends]))
