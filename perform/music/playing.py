"""Music as a person plays it: in seconds and phrases, and the same put on a grid of beats."""

from fractions import Fraction
from typing import NamedTuple, TypeAlias

PitchClasses: TypeAlias = frozenset[int]
"""A key or a chord as numbers from 0 (C) to 11 (B)."""


class PlayedNote(NamedTuple):
    """A note in seconds. It lasts as long as it sounds, pedal included. Channels count from 1."""

    start: float
    length: float
    pitch: int
    velocity: int
    channel: int = 1


class Phrase(NamedTuple):
    """Notes in order of start, and the tempo that they were played to, if there was one."""

    notes: tuple[PlayedNote, ...]
    tempo: float | None = None


class GridNote(NamedTuple):
    """A note in exact beats."""

    beat: Fraction
    length: Fraction
    pitch: int
    velocity: int


class Bars(NamedTuple):
    """Notes in order from beat 0, and the beats that they fill."""

    notes: tuple[GridNote, ...]
    length: Fraction
