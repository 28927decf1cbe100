"""How a note follows the chord under the player's hand, after it has been derived.

A player strikes a chord on the beat, when that beat's notes have long been derived. So each such
note keeps the way that its pitch was worked out, and can work it out again for another chord.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, Protocol, TypeAlias

from perform.music.beat import TICKS_PER_BEAT, Ticks, divided
from perform.music.key import MusicalKey
from perform.music.memo import Memo
from perform.music.notes import NoteEvent
from perform.music.pitch import VOICING_OCTAVE, Pitch, octaves_into

_LEAST_RESTRUCK = TICKS_PER_BEAT // 2
_FINEST_SWUNG = TICKS_PER_BEAT // 16


class PitchSource(Protocol):
    """What a note is made from, such as "the third of the chord"."""

    def under(self, chord: str, key: MusicalKey) -> Sequence[Pitch]:
        """Return the pitches that it gives under a chord symbol: nearly always one."""


class PitchStep(NamedTuple):
    """One operator's work on a pitch: a look-up, if any, and then ``sign * pitch + shift``."""

    look_up: Callable[[Pitch], Pitch] | None
    sign: int
    shift: Pitch


class Follow(NamedTuple):
    """A record of how a pitch was computed: its `source` gave `first`, and `steps` moved it.

    `number` tells it from the other notes of its chord, as its pitch would if that were fixed.
    """

    source: PitchSource
    key: MusicalKey
    first: Pitch
    number: int
    steps: tuple[PitchStep, ...] = ()

    def then(self, step: PitchStep) -> "Follow":
        """Return the way with one more step."""
        steps = self.steps
        if step.look_up is None and steps:
            look_up, sign, shift = steps[-1]
            steps, step = (
                steps[:-1],
                PitchStep(look_up, step.sign * sign, step.sign * shift + step.shift),
            )
        return self._replace(steps=steps if step == (None, 1, 0) else (*steps, step))

    def pitches(self, chord: str) -> list[Pitch]:
        """Return what the source gives under `chord`, after the steps."""
        return [after(self.steps, each) for each in self.source.under(chord, self.key)]

    @property
    def derived(self) -> Pitch:
        """What it gave when it was derived. The tone may have been moved since, by no step."""
        return after(self.steps, self.first)


def after(steps: Iterable[PitchStep], pitch: Pitch) -> Pitch:
    """Return a pitch after some steps."""
    for look_up, sign, shift in steps:
        pitch = sign * (look_up(pitch) if look_up else pitch) + shift
    return pitch


Member: TypeAlias = tuple[Pitch, Follow | None]


class FollowingChord:
    """Tones that an operator has taken together, of which some follow. Get it from `CHORDS`."""

    def __init__(self, made: tuple[tuple[Member, ...], MusicalKey, int]) -> None:
        self.members, self._key, self._turns = made
        sources = (follow.source for _, follow in self.members if follow)
        inner = (each.chord.depth for each in sources if isinstance(each, ChordMember))
        self.depth: int = 1 + max(inner, default=0)
        self.pitches = Memo(self._pitches, most=32)
        """Its pitches under a held chord, from the bottom up, and revoiced so many times."""

    def _pitches(self, chord: str) -> list[Pitch]:
        height = self._key.semitones.__getitem__
        pitches: list[Pitch] = []
        for pitch, follow in self.members:
            moves = [each - follow.derived for each in follow.pitches(chord)] if follow else [0]
            pitches += (pitch + move for move in moves)
        pitches.sort(key=height)
        end, octave = (0, VOICING_OCTAVE) if self._turns > 0 else (-1, -VOICING_OCTAVE)
        for _ in range(abs(self._turns) if pitches else 0):
            pitches[end] += octave
            pitches.sort(key=height)
        return pitches


CHORDS = Memo(FollowingChord, most=512)
DEEPEST_CHORD = 24


class ChordMember(NamedTuple):
    """The source of a note that is one of a chord's, from the bottom, or all from there up."""

    chord: FollowingChord
    place: int
    kind: Literal["one", "and above", "round and round"]

    def under(self, chord: str, key: MusicalKey) -> Sequence[Pitch]:
        """Return its share of the chord's pitches."""
        pitches = self.chord.pitches[chord]
        first = (
            self.place % len(pitches) if pitches and self.kind == "round and round" else self.place
        )
        return pitches[first : None if self.kind == "and above" else first + 1]


class FollowingNote:
    """A derived note that follows the held chord. `notes` are what it now plays."""

    def __init__(self, derived: NoteEvent, follow: Follow, chord: str) -> None:
        self.derived, self._follow = derived, follow
        self.notes = [derived._replace(pitch=pitch) for pitch in self._pitches(chord)]

    def _pitches(self, chord: str) -> list[int]:
        follow, height = self._follow, self._follow.key.semitones
        offset = self.derived.pitch - height[follow.derived]
        pitches = (height[each] + offset for each in follow.pitches(chord))
        return [pitch + 12 * octaves_into(pitch, 0, 127) for pitch in pitches]

    def change(
        self, chord: str, at: Ticks, restrikes_at: Ticks | None
    ) -> tuple[list[NoteEvent], list[NoteEvent]]:
        """Take a new chord, and return the notes that end early for it and those that begin.

        A note that starts before `at` changes only if there is a `restrikes_at`, with more than
        half a beat left after it.
        """
        note = self.derived
        if note.start < at:
            if restrikes_at is None or note.end - restrikes_at <= _LEAST_RESTRUCK:
                return [], []
            start = max(note.start, restrikes_at)
            note = note._replace(start=start, length=note.end - start, legato=1)
        pitches, before = self._pitches(chord), self.notes
        kept = [each for each in before if each.pitch in pitches]
        begun = [
            note._replace(pitch=pitch)
            for pitch in pitches
            if all(each.pitch != pitch for each in kept)
        ]
        self.notes = kept + begun
        return [_cut(each, note.start, at) for each in before if each.pitch not in pitches], begun


def _cut(note: NoteEvent, sounding: Ticks, written: Ticks) -> NoteEvent:
    """Return a note that ends at a time, which under swing is written earlier than it sounds."""
    is_swung = sounding != written and written > note.start and note.start % _FINEST_SWUNG == 0
    if not is_swung:
        return note._replace(length=max(0, sounding - note.start), legato=1)
    # It keeps its written length, since swing takes a note of an odd length for a tuplet.
    length = written - note.start
    return note._replace(length=length, legato=divided(length * note.legato, note.length))
