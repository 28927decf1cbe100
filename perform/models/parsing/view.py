"""How the operators around a term make it sound: what the search passes down to it."""

from enum import IntEnum, auto
from math import inf
from typing import NamedTuple

from perform.language.operators import ParsedAs
from perform.models.parsing.operators import BoundOperator
from perform.music.beat import Exact, Ticks, scaled
from perform.music.key import MusicalKey
from perform.music.pitch import OCTAVE, SEMITONE, Pitch, parts


class PlayMode(IntEnum):
    """What the search wants of a term."""

    HEARD = auto()
    """Its notes must be the melody's."""
    SILENT = auto()
    """It must have no notes. Time stands still."""
    APART = auto()
    """Any notes will do, as they are to be worked on before they are heard."""
    TIMED = auto()
    """Only its length is wanted."""


class Pivot(NamedTuple):
    """A guess for `invert`: that its first note is `pitch`, and is this `note` of the melody."""

    note: int
    pitch: Pitch

    def repitched(self, pitch: Pitch, key: MusicalKey) -> Pitch:
        """Return a pitch mirrored about the pivot."""
        return 2 * self.pitch - pitch


class Transform(NamedTuple):
    """All that the operators around a term do to it, and what is wanted of it."""

    mode: PlayMode
    key: MusicalKey
    keeps_notes: bool = False
    """Whether answers say what was played, for a binding or an operator to use."""
    stages: tuple[BoundOperator | Pivot, ...] = ()
    """What is done to pitches, innermost first."""
    scale: Exact = 1
    backwards: bool = False
    """Whether time runs back, as the search goes through a reversed item in its written order."""
    mirrored: bool = False
    """Whether each row is taken from its end: the quick way to reverse, where order is nothing."""
    legato: Exact = 1
    cut: Ticks | float = inf
    """Where `truncate` cuts the notes."""
    legato_after_cut: Exact = 1
    stop: Ticks | float = inf
    """From here on nothing matters or, if it `silent_tail`, nothing may sound."""
    silent_tail: bool = False
    any_pitch: bool = False
    """Only the rhythm has to be the melody's."""

    def under(self, operator: BoundOperator) -> "Transform":
        """Return the transform inside an operator that treats each note alike."""
        match operator.kind:
            case ParsedAs.KEY:
                return self._replace(key=operator.arguments[0])
            case ParsedAs.STRETCH if self.mode is not PlayMode.SILENT:
                return self._replace(scale=scaled(self.scale, operator.amount))
            case _ if self.mode is not PlayMode.HEARD:
                return self
            case ParsedAs.LEGATO:
                return self._replace(legato=scaled(self.legato, operator.amount))
            case _ if self.any_pitch:
                return self
        stages = self.stages
        outer = stages[0] if stages else None
        if isinstance(outer, BoundOperator) and outer.kind is operator.kind is ParsedAs.MOVE:
            operator, stages = outer.after(operator), stages[1:]
        elif outer == operator and operator.kind is ParsedAs.RANGE:
            return self
        is_idle = operator == (ParsedAs.MOVE, (1, 0))
        return self._replace(stages=stages if is_idle else (operator, *stages))

    def sounds(self, pitch: Pitch, key: MusicalKey, note: int) -> int | None:
        """Return a pitch's MIDI number as this note of the melody, unless that belies a pivot."""
        for stage in self.stages:
            if type(stage) is Pivot and stage.note == note and _plain(pitch, key) != stage.pitch:
                return None
            pitch = stage.repitched(pitch, key)
        return key.midi[pitch]

    def spellings(self, midi: int, note: int, furthest: int) -> list[Pitch]:
        """Return the pitches that would sound so, within `furthest` semitones of their step."""
        key, found = self.key, set()
        for offset in range(-furthest, furthest + 1):
            pitch = offset * SEMITONE
            for stage in self.stages:
                pitch = stage.repitched(pitch, key)
            heard_offset = parts(pitch)[2]
            step = key.spell(midi - heard_offset)
            sources = set() if parts(step)[2] else {step + heard_offset * SEMITONE}
            for stage in reversed(self.stages):
                sources = {source for each in sources for source in _sources(stage, each)}
            found |= {_plain(each, key) for each in sources if self.sounds(each, key, note) == midi}
        return sorted(found)


def _plain(pitch: Pitch, key: MusicalKey) -> Pitch:
    """With its octaves counted as steps, so that 8 and 1' are equal."""
    step, octave, offset = parts(pitch)
    return step + octave * len(key.scale) + offset * SEMITONE


def _sources(stage: BoundOperator | Pivot, pitch: Pitch) -> list[Pitch]:
    """Return all that a stage may have made a pitch from, and perhaps more."""
    if isinstance(stage, Pivot):
        return [2 * stage.pitch - pitch]
    first, second = stage.arguments
    if stage.kind is ParsedAs.MOVE:
        return [first * (pitch - second)]
    if stage.kind is ParsedAs.REPLACE:
        return [pitch, pitch - second]
    return [pitch + octaves * OCTAVE for octaves in range(-10, 11)]
