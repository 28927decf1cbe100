"""Makes motifs of passages, and finds the places where operators turn one into the music."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from perform.models.induction.exact.costs import IMPOSSIBLE, WORD, WordCosts, cost_of
from perform.models.induction.exact.index import SearchIndex
from perform.models.induction.exact.variations import Forms, MotifForm, Variation
from perform.models.induction.text import ScaleDegree, degree_of, pitch_of
from perform.models.numeric import Flags, Ints
from perform.music.key import MusicalKey

# With fewer notes than these, a match is only chance.
_FEWEST_TO_INVERT, _FEWEST_TO_REVERSE, _FEWEST_PITCHES_TO_REVERSE = 4, 5, 4
_SHIFTS = (0, -5, 5, 2, -2, -3, 3, 4, -4, -1, 1, 6)  # to the nearest keys first
_PITCHES = [*range(128 + 6), *range(-6, 0)]  # so that a pitch below 0 is its own index too


@dataclass(eq=False, slots=True)
class FoundMotif:
    """A motif: `size` events from `start`, written `shift` semitones lower to save accidentals."""

    start: int
    size: int
    shift: int
    matches: list["Match"] = field(default_factory=list, repr=False)
    comparisons: int = 0
    """How many places were compared for its matches."""


class Match(NamedTuple):
    """A use of a motif: from `start` to `stop`, a form of its first `size` events or repeats."""

    motif: FoundMotif
    start: int
    stop: int
    size: int
    pitch: int
    forms: Forms
    base_cost: int
    """The cost of all but the pitch operators and `reverse`."""

    def variation(self, shift: int, strict: bool) -> Variation:
        """Return its cheapest operators, in a rule that is written `shift` semitones lower."""
        return self.forms.starting_on(self.pitch - shift, strict)

    def cost(self, shift: int, strict: bool) -> int:
        """Return its whole cost, with the operators of `variation`."""
        return self.base_cost + self.variation(shift, strict).cost


class Matcher:
    """A maker of motifs with all their matches, for one index, key and table of costs."""

    def __init__(self, index: SearchIndex, key: MusicalKey, costs: WordCosts) -> None:
        self.index, self.key, self.costs = index, key, costs
        self._moved, self._well_spelled = _tables(key)
        self._foreign = np.array([degree_of(pitch, key).accidental != 0 for pitch in _PITCHES])
        self._plain = [0, *accumulate(map(cost_of, index.events))]
        own_legatos = (
            bool(event.pitches) and event.legato != index.legato for event in index.events
        )
        self._own_legatos = [0, *accumulate(map(int, own_legatos))]
        self._known: dict[tuple[int, int, int], FoundMotif] = {}

    def motifs_at(self, start: int, size: int) -> list[FoundMotif]:
        """Return the passage as a motif in the key, and in another key if that suits it better."""
        pitches = self.index.pitches_of(range(self.index.first_note(start), start + size))
        accidentals = self._foreign[pitches - np.array(_SHIFTS)[:, None]].sum(axis=1)
        best = _SHIFTS[accidentals.argmin()] if self.costs.shift < IMPOSSIBLE else 0
        return [self._motif(start, size, shift) for shift in sorted({0, best}, key=abs)]

    def _motif(self, start: int, size: int, shift: int) -> FoundMotif:
        if (start, size, shift) not in self._known:
            motif = self._known[start, size, shift] = FoundMotif(start, size, shift)
            for direction, can_invert in self._directions(start, size):
                for passage, forms in self._forms(motif, direction, can_invert).items():
                    motif.matches += self._matches(motif, direction, passage, forms)
        return self._known[start, size, shift]

    def _directions(self, start: int, size: int) -> Iterator[tuple[range, bool]]:
        """Its places from the first note, forwards and perhaps back; and whether to invert it."""
        events = self.index.events[start : start + size]
        chords = [event.pitches for event in events if event.pitches and not event.is_drum]
        places = range(self.index.first_note(start), start + size)
        can_invert = len(chords) >= _FEWEST_TO_INVERT
        yield places, can_invert
        if (
            len(chords) >= _FEWEST_TO_REVERSE
            and len(set(chords)) >= _FEWEST_PITCHES_TO_REVERSE
            and events[0].pitches
            and events[-1].pitches
            and not self._has_own_legato(start, size)
        ):
            yield places[::-1], can_invert

    def _has_own_legato(self, start: int, size: int) -> bool:
        """Whether a note is held unlike the rest, which `truncate` and `reverse` would upset."""
        return self._own_legatos[start + size] > self._own_legatos[start]

    def _matches(
        self, motif: FoundMotif, places: range, passage: bytes, forms: Forms
    ) -> Iterator[Match]:
        """Yield the matches of one form of a motif.

        `places` and `passage` are the motif from its first note, past any rest that opens it.
        """
        index, costs, rests = self.index, self.costs, motif.size - len(places)
        events, ticks, weakness, plain = index.events, index.ticks, index.weakness, self._plain
        times: dict[int, int] = {}
        alike = sorted(index.find(passage, places), reverse=True)
        motif.comparisons += len(alike)
        for note, shared in alike:
            start, size = note - rests, shared + rests
            if size < motif.size and self._has_own_legato(start, size):
                continue
            if rests and (
                events[start].pitches
                or ticks[start] * ticks[places[0]] != ticks[note] * ticks[motif.start]
            ):
                continue
            cost = costs.use + costs.truncate * (size < motif.size) + weakness[start]
            cost += costs.augment * (ticks[note] != ticks[places[0]])
            pitch, stop = index.pitches[index.first_cells[note]], start + size
            if cost + forms.starting_on(pitch, False).cost < plain[stop] - plain[start] + WORD // 2:
                yield Match(motif, start, stop, size, pitch, forms, cost + weakness[stop])
            if size == motif.size:
                again = stop in times and events[stop + rests] == events[note]
                times[start] = times[stop] + 1 if again else 1
                # The last time round may be the start of something else.
                for count in range(max(2, times[start] - 1), times[start] + 1):
                    stop = start + count * size
                    base_cost = cost + costs.repeat + weakness[stop]
                    yield Match(motif, start, stop, size, pitch, forms, base_cost)

    def _forms(self, motif: FoundMotif, places: range, can_invert: bool) -> dict[bytes, Forms]:
        forms: dict[bytes, Forms] = {}
        for inverted in (False, True) if can_invert else (False,):
            written = self.index.pitches_of(places, inverted) - motif.shift
            pitches = self._moved[int(inverted)][:, written]
            passages = self.index.encoded(places, pitches)
            well_spelled = self._well_spelled[int(inverted)][:, written].all(axis=1).tolist()
            for steps, opening in enumerate(pitches[:, 0].tolist()):
                if passages[steps] not in forms:
                    forms[passages[steps]] = Forms(len(self.key.scale), self.costs)
                form = MotifForm(steps, inverted, places.step < 0, opening, well_spelled[steps])
                forms[passages[steps]].forms.append(form)
        return forms


@cache
def _tables(key: MusicalKey) -> tuple[Ints, Flags]:
    """By inversion, steps and pitch: the pitch that results, and whether it is well spelled."""
    degrees = [degree_of(pitch, key) for pitch in _PITCHES]
    moved = [
        ScaleDegree(sign * step + steps, sign * accidental)
        for sign in (1, -1)
        for steps in range(len(key.scale))
        for step, accidental in degrees
    ]
    pitches = [pitch_of(degree, key) for degree in moved]
    usual = [degree_of(pitch, key) == each for pitch, each in zip(pitches, moved, strict=True)]
    shape = 2, len(key.scale), len(degrees)
    return np.reshape(pitches, shape), np.reshape(usual, shape)
