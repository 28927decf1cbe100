"""Finished runs of notes, and what each operator makes of one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

from perform.language.operators import BuiltIn, ParsedAs
from perform.music.beat import Exact, Ticks, divided, scaled, to_ticks
from perform.music.key import MusicalKey
from perform.music.pitch import OCTAVE, SEMITONE, Pitch, octaves_into, parts

PITCH_BY_PITCH = (ParsedAs.MOVE, ParsedAs.REPLACE, ParsedAs.RANGE)
NOTE_BY_NOTE = (*PITCH_BY_PITCH, ParsedAs.STRETCH, ParsedAs.KEY, ParsedAs.LEGATO)
"""The kinds of operator that treat each note alike."""

_UNITS = {ParsedAs.TRANSPOSE: 1, ParsedAs.SHIFT: SEMITONE, ParsedAs.OCTAVE: OCTAVE}


class RunNote(NamedTuple):
    """A note of a run. A `fixed` one was written by letter, and no key moves it."""

    start: Ticks
    length: Ticks
    pitch: Pitch
    key: MusicalKey
    fixed: bool = False
    keeps_key: bool = False

    def read_in(self, key: MusicalKey) -> tuple[Pitch, MusicalKey]:
        """Return its pitch and key when it is played where `key` is in force."""
        if self.keeps_key:
            return self.pitch, self.key
        return key.respell(self.pitch, self.key) if self.fixed else self.pitch, key


@dataclass(frozen=True)
class NoteRun:
    """A finished run of notes in order of start, and its length in ticks."""

    tones: tuple[RunNote, ...] = ()
    length: Ticks = 0

    @cached_property
    def _hash(self) -> int:
        return hash((self.tones, self.length))

    def __hash__(self) -> int:
        return self._hash

    def played(self, key: MusicalKey, cursor: int) -> "NoteRun":
        """Return the run as it sounds in a key, and at a cursor."""
        tones = []
        for tone in self.tones:
            pitch, its_key = tone.read_in(key)
            tones.append(RunNote(tone.start, tone.length, pitch + cursor, its_key, *tone[4:]))
        return NoteRun(tuple(tones), self.length)


def joined(*motifs: NoteRun) -> NoteRun:
    """Return the runs one after another, as one."""
    tones: list[RunNote] = []
    time: Ticks = 0
    for motif in motifs:
        tones += [RunNote(time + t[0], *t[1:]) for t in motif.tones] if time else motif.tones
        time += motif.length
    return NoteRun(tuple(tones), time)


class BoundOperator(NamedTuple):
    """An operator with its numbers worked out, and its times in ticks.

    Every transposition, and every mirror about a given degree, has become a `ParsedAs.MOVE`.
    """

    kind: ParsedAs
    arguments: tuple[Any, ...] = ()

    @property
    def amount(self) -> Exact:
        """Its first argument: a factor, or a time in ticks."""
        first: Exact = self.arguments[0]
        return first

    def after(self, inner: "BoundOperator") -> "BoundOperator":
        """Combine two moves, or two stretches, into one."""
        if self.kind is ParsedAs.STRETCH:
            return BoundOperator(self.kind, (scaled(self.amount, inner.amount),))
        (sign, shift), (inner_sign, inner_shift) = self.arguments, inner.arguments
        return BoundOperator(self.kind, (sign * inner_sign, shift + sign * inner_shift))

    def repitched(self, pitch: Pitch, key: MusicalKey) -> Pitch:
        """Return what a pitch becomes. Only for the kinds in `PITCH_BY_PITCH`."""
        numbers: tuple[int, ...] = self.arguments
        if self.kind is ParsedAs.MOVE:
            sign, shift = numbers
            return sign * pitch + shift
        if self.kind is ParsedAs.REPLACE:
            step, move = numbers
            return pitch + move * ((parts(pitch)[0] - step) % len(key.scale) == 0)
        return pitch + OCTAVE * octaves_into(key.semitones[pitch], *numbers)

    def length_of(self, length: Ticks) -> Ticks:
        """Return how long an item of this length lasts under it."""
        match self.kind:
            case ParsedAs.STRETCH:
                return scaled(length, self.amount)
            case ParsedAs.FIT:
                return self.amount
            case ParsedAs.TRUNCATE:
                return min(length, self.amount)
            case ParsedAs.SKIP:
                return max(0, length - self.amount)
        return length

    def applied(self, motif: NoteRun) -> NoteRun:
        """Return what it makes of a finished run."""
        length = self.length_of(motif.length)
        if self.kind is ParsedAs.REVERSE:
            length = max([length, *(tone.start + tone.length for tone in motif.tones)])
        return NoteRun(tuple(sorted(self._tones(motif, length), key=itemgetter(0))), length)

    def _tones(self, motif: NoteRun, length: Ticks) -> Iterable[RunNote]:
        tones = motif.tones
        match self.kind:
            case ParsedAs.MOVE | ParsedAs.REPLACE | ParsedAs.RANGE:
                return (t._replace(pitch=self.repitched(t.pitch, t.key)) for t in tones)
            case ParsedAs.INVERT:
                return (t._replace(pitch=2 * tones[0].pitch - t.pitch) for t in tones)
            case ParsedAs.KEY:
                return (t._replace(keeps_key=True) for t in tones)
            case ParsedAs.STRETCH | ParsedAs.FIT:
                factor = divided(length, motif.length) if motif.length else 1
                return (RunNote(scaled(t[0], factor), scaled(t[1], factor), *t[2:]) for t in tones)
            case ParsedAs.LEGATO:
                return (t._replace(length=scaled(t.length, self.amount)) for t in tones)
            case ParsedAs.REVERSE:
                return (t._replace(start=length - t.start - t.length) for t in tones)
            case ParsedAs.ROTATE:
                return (t._replace(start=(t.start - self.amount) % length) for t in tones)
            case ParsedAs.TRUNCATE:
                end = self.amount
                return (t._replace(length=min(t.length, end - t[0])) for t in tones if t[0] < end)
            case ParsedAs.SKIP:
                start = self.amount
                return (t._replace(start=t.start - start) for t in tones if t.start >= start)
            case ParsedAs.TIE:
                return _tied(tones)
        assert self.kind is ParsedAs.MUTE
        return ()


def bound(row: BuiltIn, arguments: tuple[Any, ...]) -> BoundOperator:
    """Return an operator with these arguments, which are read by its row just as in the engine."""
    kind, values = row.parsed, row.read(*arguments)
    match kind:
        case _ if kind in _UNITS:
            return BoundOperator(ParsedAs.MOVE, (1, values[0] * _UNITS[kind]))
        case ParsedAs.INVERT if values:
            return BoundOperator(ParsedAs.MOVE, (-1, *values))
        case ParsedAs.STRETCH | ParsedAs.FIT | ParsedAs.TRUNCATE if values[0] <= 0:
            return BoundOperator(ParsedAs.DROP)
        case ParsedAs.LEGATO if values[0] <= 0:
            return BoundOperator(ParsedAs.MUTE)
        case ParsedAs.FIT | ParsedAs.TRUNCATE | ParsedAs.SKIP | ParsedAs.ROTATE:
            return BoundOperator(kind, (to_ticks(values[0]),))
    return BoundOperator(kind, values)


def _tied(tones: Iterable[RunNote]) -> list[RunNote]:
    tied: list[RunNote] = []
    for tone in tones:
        last = tied[-1] if tied else tone
        touches = last.start + last.length == tone.start
        if touches and last.key.semitones[last.pitch] == tone.key.semitones[tone.pitch]:
            tied[-1] = last._replace(length=last.length + tone.length)
        else:
            tied.append(tone)
    return tied
