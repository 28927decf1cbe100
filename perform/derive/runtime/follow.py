"""How a note follows the chord under the player's hand, after it has been derived.

A player strikes a chord on the beat, when that beat's notes have long been derived. So each such
note keeps the way that its pitch was worked out, and can work it out again for another chord.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from perform.music.beat import TICKS_PER_BEAT, Ticks
from perform.music.key import MusicalKey
from perform.music.notes import NoteEvent
from perform.music.pitch import Pitch, octaves_into

_LEAST_RESTRUCK = TICKS_PER_BEAT // 2


class PitchSource(Protocol):
    """What a note is made from, such as "the third of the chord"."""

    def under(self, chord: str, key: MusicalKey) -> tuple[Pitch, ...]:
        """Return the pitches that it gives under a chord symbol: nearly always one."""


class PitchStep(NamedTuple):
    """One operator's work on a pitch: a look-up, if any, and then ``sign * pitch + shift``."""

    look_up: Callable[[Pitch], Pitch] | None
    sign: int
    shift: Pitch


class Follow(NamedTuple):
    """A record of how a pitch was computed: its `source` gave `first`, and `steps` then moved it."""

    source: PitchSource
    key: MusicalKey
    first: Pitch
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

    def moves(self, chord: str) -> list[int]:
        """Return the semitones from the tone as it was derived to each that it is under `chord`.

        Counting from there keeps what is no step, such as the octave that `revoice` added.
        """
        first = self._semitone(self.first)
        return [self._semitone(each) - first for each in self.source.under(chord, self.key)]

    def _semitone(self, pitch: Pitch) -> int:
        for look_up, sign, shift in self.steps:
            pitch = sign * (look_up(pitch) if look_up else pitch) + shift
        return self.key.semitones[pitch]


class FollowingNote:
    """A derived note that follows the held chord. `notes` are what it now plays."""

    def __init__(self, derived: NoteEvent, follow: Follow, chord: str) -> None:
        self.derived, self._follow = derived, follow
        self.notes = [derived._replace(pitch=pitch) for pitch in self._pitches(chord)]

    def _pitches(self, chord: str) -> list[int]:
        pitches = (self.derived.pitch + move for move in self._follow.moves(chord))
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
        ended = [
            each._replace(length=max(0, note.start - each.start), legato=1)
            for each in before
            if each.pitch not in pitches
        ]
        return ended, begun
