"""``$held``: the chord under the player's hand, as a binding and under `over` and `snap`."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from perform.derive.operators.chords import Harmony, harmony_of
from perform.derive.operators.stages import following_chord
from perform.derive.runtime.context import Stage
from perform.derive.runtime.follow import ChordMember, Follow, FollowingChord, PitchStep, after
from perform.derive.runtime.line import Line
from perform.derive.runtime.motif import SHAPES, Motif
from perform.derive.runtime.tone import MARKS, Tone, Traits
from perform.derive.timeline import Controls
from perform.derive.trace import Site
from perform.music.beat import TICKS_PER_BEAT
from perform.music.chord import ChordTone, read_chord
from perform.music.key import MusicalKey
from perform.music.memo import Memo
from perform.music.pitch import Pitch, unvoiced

Steps: TypeAlias = tuple[PitchStep, ...]


def _chord_tones(asked: tuple[str, MusicalKey, int]) -> list[ChordTone]:
    """Return a held chord's tones, lowered by what the piece's transposition will add to them."""
    symbol, key, transposition = asked
    chord = read_chord(symbol) or read_chord(key.transposed(transposition).tonic_chord)
    assert chord
    return [
        ChordTone(key.spell(key.semitones[pitch] - transposition, key.reads_flat(pitch)), role)
        for pitch, role in chord.in_key(key)
    ]


_TONES = Memo(_chord_tones, most=512)


def _harmony(asked: tuple[str, MusicalKey, int, Steps]) -> Harmony:
    symbol, key, transposition, steps = asked
    tones = _TONES[symbol, key, transposition]
    return harmony_of(
        (ChordTone(unvoiced(after(steps, pitch)), role) for pitch, role in tones), key
    )


_HARMONIES = Memo(_harmony, most=512)


class HeldTone(NamedTuple):
    """The source of one note of ``$held``. The top one also plays the tones of a larger chord."""

    transposition: int
    first: int
    stop: int | None

    def under(self, chord: str, key: MusicalKey) -> tuple[Pitch, ...]:
        """Return its share of a chord's tones."""
        tones = _TONES[chord, key, self.transposition]
        return tuple(tone.pitch for tone in tones[self.first : self.stop])


class HeldDegree(NamedTuple):
    """The source of a note under ``over($held)``, or under `snap` if there is a `rank`."""

    transposition: int
    steps: Steps  # that the chord has been through, in a binding
    note: Pitch | FollowingChord  # the second, if it was following already
    rank: int | None

    def under(self, chord: str, key: MusicalKey) -> list[Pitch]:
        """Return the pitch that it becomes."""
        meets = _HARMONIES[chord, key, self.transposition, self.steps].meets
        pitches = [self.note] if isinstance(self.note, int) else self.note.pitches[chord]
        return [meets[pitch, key, self.rank] for pitch in pitches]


def held_motif(chord: str, key: MusicalKey, transposition: int, site: Site) -> Motif:
    """Return one beat of a held chord, whose notes will follow a later one."""
    members, tones = _TONES[chord, key, transposition], []
    for index, (pitch, role) in enumerate(members):
        source = HeldTone(transposition, index, index + 1 if index + 1 < len(members) else None)
        mark = MARKS[Traits("fixed", role, follow=Follow(source, key, pitch, index))]
        tones.append((0, TICKS_PER_BEAT, pitch, mark, site))
    return Motif([*tones], TICKS_PER_BEAT, SHAPES[TICKS_PER_BEAT, key, 1], False)


def held_steps(motif: Motif) -> Steps | None:
    """Return how a binding has moved ``$held``, if that is all that it holds; otherwise `None`."""
    return _common_steps(tone[3].traits.follow for tone in motif.tones)


def _common_steps(follows: Iterable[Follow | None]) -> Steps | None:
    found: set[Steps] = set()
    voicings: dict[FollowingChord, Steps | None] = {}
    for follow in follows:
        earlier: Steps | None = () if follow and isinstance(follow.source, HeldTone) else None
        if follow and isinstance(follow.source, ChordMember):
            if (chord := follow.source.chord) not in voicings:
                voicings[chord] = _common_steps(each for _, each in chord.members)
            earlier = voicings[chord]
        if follow is None or earlier is None:
            return None
        found.add(earlier + follow.steps)
    return found.pop() if len(found) == 1 else None


class FollowHeld(Stage):
    """The stage of `over` and `snap` on ``$held``."""

    def __init__(self, controls: Controls, steps: Steps, rank: int | None) -> None:
        self._controls, self._steps, self._rank = controls, steps, rank

    def apply(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Move each note by the chord that is held so far, and mark it to follow a later one."""
        controls, rank = self._controls, self._rank
        chord, moved = controls.held_at(line.now), []
        for tone in tones:
            start, length, pitch, mark, origin = tone
            if mark.traits.kind == "degree" or (rank is not None and mark.pitched):
                source = HeldDegree(controls.transposition, self._steps, pitch, rank)
                number = inner.number if (inner := mark.traits.follow) else mark.key.midi[pitch]
                (pitch,) = source.under(chord, mark.key)
                source = source._replace(note=following_chord([tone]) or source.note)
                mark = mark.but(follow=Follow(source, mark.key, pitch, number))
            moved.append((start, length, pitch, mark, origin))
        return moved
