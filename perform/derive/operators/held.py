"""``$held``: the chord under the player's hand, as a binding and under `over` and `snap`."""

from typing import NamedTuple

from perform.derive.operators.chords import Harmony, harmony_of
from perform.derive.runtime.context import Stage
from perform.derive.runtime.follow import Follow
from perform.derive.runtime.line import Line
from perform.derive.runtime.motif import SHAPES, Motif
from perform.derive.runtime.tone import MARKS, Tone, Traits
from perform.derive.timeline import Controls
from perform.derive.trace import Site
from perform.music.beat import TICKS_PER_BEAT
from perform.music.chord import ChordTone, read_chord
from perform.music.key import MusicalKey
from perform.music.memo import Memo
from perform.music.pitch import Pitch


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
_HARMONIES = Memo[tuple[str, MusicalKey, int], Harmony](
    lambda asked: harmony_of(_TONES[asked], asked[1]), most=512
)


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
    pitch: Pitch
    rank: int | None

    def under(self, chord: str, key: MusicalKey) -> tuple[Pitch]:
        """Return the pitch that it becomes."""
        return (_HARMONIES[chord, key, self.transposition].meets[self.pitch, key, self.rank],)


def held_motif(chord: str, key: MusicalKey, transposition: int, site: Site) -> Motif:
    """Return one beat of a held chord, whose notes will follow a later one."""
    members, tones = _TONES[chord, key, transposition], []
    for index, (pitch, role) in enumerate(members):
        source = HeldTone(transposition, index, index + 1 if index + 1 < len(members) else None)
        mark = MARKS[Traits("fixed", role, follow=Follow(source, key, pitch))]
        tones.append((0, TICKS_PER_BEAT, pitch, mark, site))
    return Motif([*tones], TICKS_PER_BEAT, SHAPES[TICKS_PER_BEAT, key, 1], False)


def is_held(motif: Motif) -> bool:
    """Tell whether a binding is ``$held``, by that name or another."""
    follows = (tone[3].traits.follow for tone in motif.tones)
    return bool(motif.tones) and all(
        each and isinstance(each.source, HeldTone) and not each.steps for each in follows
    )


class FollowHeld(Stage):
    """The stage of `over` and `snap` on ``$held``."""

    def __init__(self, controls: Controls, rank: int | None) -> None:
        self._controls, self._rank = controls, rank

    def apply(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Move each note by the chord that is held so far, and mark it to follow a later one."""
        controls, rank = self._controls, self._rank
        chord, moved = controls.held_at(line.now), []
        for start, length, pitch, mark, origin in tones:
            if mark.traits.kind == "degree" or (rank is not None and mark.pitched):
                source = HeldDegree(controls.transposition, pitch, rank)
                (pitch,) = source.under(chord, mark.key)
                mark = mark.but(follow=Follow(source, mark.key, pitch))
            moved.append((start, length, pitch, mark, origin))
        return moved
