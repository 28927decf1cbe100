"""Music as a person plays it: in seconds and phrases."""

from typing import NamedTuple, TypeAlias

PLAYER = "player"
"""The voice of the player's own notes."""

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


class LearnedPhrase(NamedTuple):
    """A phrase of the player's, with the time of the barline before it and the tempo there."""

    phrase: Phrase
    barline: float
    tempo: float
