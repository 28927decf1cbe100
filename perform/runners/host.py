"""The interface by which the continuator's runners see a performance, live or recorded."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from math import inf
from typing import Protocol

from perform.music.bars import BarGrid
from perform.music.beat import Exact, Ticks, exact
from perform.music.harmony import HarmonySpan
from perform.music.notes import Figure, FigureNote, Heading, Role

_ANSWER_SECONDS = 0.06  # allowed for a model to make its notes
_STEPS_A_BEAT = 240


class TurnTakingHost(Protocol):
    """What `TurnTaking` needs of a performance. Times are seconds, and beats are the piece's."""

    @property
    def heading(self) -> Heading:
        """The title, voices, key and meter of the piece that is playing."""

    @property
    def seed(self) -> int:
        """The piece's seed, from which each answer's seed is made."""

    @property
    def bars(self) -> BarGrid:
        """Where the barlines are."""

    @property
    def tempo(self) -> float:
        """The beats a minute now."""

    @property
    def lead(self) -> float:
        """The seconds that a note needs to reach its port."""

    def beat_at(self, time: float) -> float:
        """Return the beat at `time`."""

    def harmony(self, start: Ticks, end: Ticks) -> Sequence[HarmonySpan]:
        """Return the band's harmony in order, in the piece's beats, from the span that has `start`.

        It is asked about the recent past, and up to a turn ahead.
        """

    def band_roles(self, at: Ticks) -> Collection[Role]:
        """Return the roles that the band covers in the bars around a place."""

    def heard(self, figure: Figure, began: Ticks) -> None:
        """Accept a finished phrase of the player's, counted from the barline `began`."""

    def sound(self, notes: Sequence[FigureNote], start: Ticks, swings: bool) -> None:
        """Play the continuator's notes from `start`, with the piece's swing if `swings`."""

    def stop_answer(self, start: Ticks | None = None) -> None:
        """Stop the continuator's notes, sounding and to come; with `start`, only those to come."""


def rounded_beat(beat: float) -> Exact:
    """Return a measured beat as an exact one, so that a microsecond after a beat is on it."""
    return exact(Fraction(round(beat * _STEPS_A_BEAT), _STEPS_A_BEAT))


def soonest_beat(host: TurnTakingHost, now: float) -> float:
    """Return the first beat at which a note can sound that a model is asked for now."""
    return host.beat_at(now) + (host.lead + _ANSWER_SECONDS) * host.tempo / 60


def time_to_ask(host: TurnTakingHost, now: float, beat: float | None) -> float:
    """Return the time at which to ask for notes that start on `beat`, or infinity for none."""
    return inf if beat is None else now + (beat - soonest_beat(host, now)) * 60 / host.tempo
