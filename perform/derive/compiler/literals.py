"""Folds what is written out in full, with no choice in it, into motifs before anything plays."""

from collections.abc import Iterable
from typing import NamedTuple

from perform.derive.runtime.motif import SHAPES, Motif, stretched
from perform.derive.runtime.tone import AS_WRITTEN, DEFAULT_VELOCITY, MARKS, Tone, Traits
from perform.derive.trace import Site
from perform.language import syntax as s
from perform.language.arithmetic import bounded
from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks, scaled, to_ticks
from perform.music.chord import Chord
from perform.music.key import MusicalKey
from perform.music.notes import FASTEST_TEMPO, SLOWEST_TEMPO, ChangeKind, Figure
from perform.music.pitch import OCTAVE, SEMITONE, Pitch

DEGREE, _FIXED = MARKS[Traits()], MARKS[Traits("fixed")]


class Literal(NamedTuple):
    """Tones that are known at compile time, and their length in ticks."""

    tones: list[Tone]
    length: Ticks

    def motif(self) -> Motif:
        """Return it as a motif, ready to play."""
        has_changes = any(tone[3].is_change for tone in self.tones)
        return Motif(self.tones, self.length, SHAPES[TICKS_PER_BEAT, AS_WRITTEN, 1], has_changes)

    def stretched(self, factor: Exact) -> "Literal":
        """Return it with all times scaled. A factor of 0 or less leaves nothing."""
        if factor <= 0:
            return Literal([], 0)
        tones = stretched(self.tones, factor, factor)
        bounded(tones[0][1] if tones else 0)
        return Literal(tones, bounded(scaled(self.length, factor)))


def one_after_another(literals: Iterable[Literal]) -> Literal:
    """Join literals in sequence."""
    tones: list[Tone] = []
    time: Ticks = 0
    for literal in literals:
        tones += [(time + tone[0], *tone[1:]) for tone in literal.tones]
        time = bounded(time + literal.length)
    return Literal(tones, time)


def all_at_once(literals: list[Literal]) -> Literal:
    """Join literals that start together. The longest gives the length."""
    tones = [tone for literal in literals for tone in literal.tones]
    return Literal(tones, max(literal.length for literal in literals))


def degree(pitch: Pitch, site: Site, length: Ticks = TICKS_PER_BEAT) -> Literal:
    """Make one note on a step of the scale."""
    return Literal([(0, length, pitch, DEGREE, site)], length)


def chord(written: Chord, key: MusicalKey, site: Site) -> Literal:
    """Make one beat of a chord, as it is spelled in a key."""
    mark = _FIXED if written.fixed else DEGREE
    tones: list[Tone] = [
        (0, TICKS_PER_BEAT, pitch, mark.but(number=role), site)
        for pitch, role in written.in_key(key)
    ]
    return Literal(tones, TICKS_PER_BEAT)


def change(kind: ChangeKind, site: Site, *arguments: Exact) -> Literal:
    """Make a controller, bend or tempo change, with its values kept within range."""
    if kind == "cc":
        number, value = (max(0, min(127, argument // 1)) for argument in arguments)
        traits = Traits(kind, number, value)
    else:
        lowest, highest = (-1, 1) if kind == "bend" else (SLOWEST_TEMPO, FASTEST_TEMPO)
        traits = Traits(kind, value=max(lowest, min(highest, arguments[0])))
    return Literal([(0, 0, 0, MARKS[traits], site)], 0)


def word(node: s.Node, site: Site) -> Literal | None:
    """Make the literal for a word that sounds the same wherever it stands; `None` for any other."""
    match node:
        case s.Degree():
            return degree(node.pitch, site)
        case s.Rest():
            return Literal([], node.beats * TICKS_PER_BEAT)
        case s.FixedPitch():
            octave, step = divmod(node.note.letter, 7)
            pitch, mark = step + octave * OCTAVE + node.note.accidental * SEMITONE, _FIXED
        case s.Drum():
            pitch, mark = 0, MARKS[Traits("drum", node.note)]
        case s.ChordSymbol() if node.chord.fixed:
            return chord(node.chord, AS_WRITTEN, site)
        case _:
            return None
    return Literal([(0, TICKS_PER_BEAT, pitch, mark, site)], TICKS_PER_BEAT)


def fixed_motif(figure: Figure, key: MusicalKey, site: Site, semitones: int = 0) -> Motif:
    """Turn MIDI notes into a motif, so many `semitones` higher.

    Pitches are fixed. Dynamics are accents, so that a `velocity` outside can still lift them.
    """
    flat = key.signature()[0] < 0
    tones: list[Tone] = []
    for beat, length, pitch, velocity, is_drum in figure.notes:
        accent = velocity - DEFAULT_VELOCITY
        traits = Traits("drum", pitch, accent=accent) if is_drum else Traits("fixed", accent=accent)
        spelled = 0 if is_drum else AS_WRITTEN.spell(pitch + semitones, flat)
        tones.append((to_ticks(beat), to_ticks(length), spelled, MARKS[traits], site))
    return Motif(tones, to_ticks(figure.beats), SHAPES[TICKS_PER_BEAT, AS_WRITTEN, 1], False)
