"""The band's key and chord at each beat, behind and ahead, for the continuator and the screen.

A derivation is pure, so what the band will play can be known: a *scout* is a second derivation,
which sounds nothing, and runs ahead when it is asked to.
"""

from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from perform.derive.requests import ModelRunner
from perform.derive.timeline import HeldChord, Timeline
from perform.music.beat import TICKS_PER_BEAT, Ticks, exact, to_beats
from perform.music.chord import read_chord
from perform.music.harmony import HarmonySpan, RootedChord, TimedValues, value_at
from perform.music.key import C_MAJOR, MusicalKey
from perform.music.notes import START, Role
from perform.piece.piece import Piece

if TYPE_CHECKING:
    from perform.runners.scout import Scout

_REMEMBERED = 160 * TICKS_PER_BEAT
_AHEAD_OF_A_MODEL = 32 * TICKS_PER_BEAT
_STEPS_A_TICK, _STEPS_WHEN_ASKED = 4_000, 20_000  # a thousand take about a millisecond
_STEPS_EARNED_A_BEAT = 3_000


def _held(symbol: str, key: MusicalKey) -> RootedChord:
    chord = read_chord(symbol or key.tonic_chord)
    assert chord
    tones = [C_MAJOR.semitones[tone.pitch] % 12 for tone in chord.in_key(C_MAJOR)]
    return RootedChord(tones[0], frozenset(tones))


def _new_scout(
    piece: Piece, seed: int, timeline: Timeline, start: Ticks, runner: ModelRunner | None
) -> "Scout":
    from perform.runners.scout import Scout  # here, since a performance with no player needs none

    return Scout(piece, seed, timeline, start, runner, _REMEMBERED)


Build: TypeAlias = Callable[[Callable[[], "Scout"], Callable[["Scout"], None]], object]
"""Calls its first argument, which is slow, and gives the result to the second."""


class BandHarmony:
    """The harmony of one text and seed, as the timeline so far makes it.

    On stage, `build` compiles in the background, and `keep_up` is called at each tick. Without
    `build` there is no hurry, and `spans` does all that it needs.
    """

    def __init__(
        self,
        piece: Piece,
        seed: int,
        timeline: Timeline,
        start: Ticks = 0,
        runner: ModelRunner | None = None,
        build: Build | None = None,
    ) -> None:
        self._piece, self._timeline, self._build = piece, timeline, build
        self._new_scout = partial(_new_scout, piece, seed, timeline, start, runner)
        self._scout: Scout | None = None
        self._next: Scout | None = None  # catching up, to take its place
        self._renews_at: Ticks | None = start  # none while one is on its way
        self._held: TimedValues[str] = [(start, "")]
        self._events_read = 0
        self._has_news = False

    def keep_up(self, now: Ticks) -> bool:
        """Derive toward `now` for a few milliseconds, and say whether there is more to do."""
        steps = _STEPS_A_TICK if self._build else None
        until = now + (_AHEAD_OF_A_MODEL if self._build and self._piece.harmonizes else 0)
        if self._scout:
            self._scout.advance(now, until, steps)
        is_due = self._renews_at is not None and now >= self._renews_at
        if is_due and (self._scout is None or self._scout.is_stale):
            self._renews_at = None
            if self._build:
                self._build(self._new_scout, self._begin)
            else:
                self._begin(self._new_scout())
        if (scout := self._next) and scout.advance(now, now, steps):
            # Catching up costs more the longer a piece has run, so it must be done more seldom.
            beats = max(1, scout.derivation.steps // _STEPS_EARNED_A_BEAT)
            self._scout, self._next, self._renews_at = scout, None, now + beats * TICKS_PER_BEAT
            self._has_news = True
        return self._next is not None and not self._next.derivation.is_waiting

    def take_news(self) -> bool:
        """Return True once after each new scout has taken over, since it may see other chords."""
        has_news, self._has_news = self._has_news, False
        return has_news

    def _begin(self, scout: "Scout") -> None:
        self._next = scout

    def spans(self, now: Ticks, start: Ticks, end: Ticks) -> list[HarmonySpan]:
        """Return the harmony from `start` to `end`. What cannot be known in time has no chord."""
        if not self._build:
            self.keep_up(now)
        if (scout := self._scout) is None:
            key, symbol = self._piece.heading.key, self._held_chords(now)[-1][1]
            return [
                HarmonySpan(exact(to_beats(start)), key, _held(symbol, key) if symbol else None)
            ]
        scout.advance(now, scout.end_of_block(end), _STEPS_WHEN_ASKED if self._build else None)
        (keys, chords), held = scout.read(start, end), self._held_chords(now)
        times = {time for time, _ in (*keys, *chords, *held) if start < time < end}
        spans: list[HarmonySpan] = []
        for time in (start, *sorted(times)):
            key, chord = value_at(keys, time), value_at(chords, time)
            chord = _held(value_at(held, time), key) if isinstance(chord, str) else chord
            if not spans or spans[-1][1:] != (key, chord):
                spans.append(HarmonySpan(exact(to_beats(time)), key, chord))
        return spans

    def roles(self, at: Ticks) -> set[Role]:
        """Return the roles that the band covers around a place that `spans` has been asked for."""
        return self._scout.roles(at) if self._scout else set()

    def _held_chords(self, now: Ticks) -> TimedValues[str]:
        held, news = self._held, self._timeline.events[self._events_read :]
        self._events_read += len(news)
        held += (
            (max(each.at, held[-1][0]), each.symbol) for each in news if isinstance(each, HeldChord)
        )
        del held[: max(0, bisect_right(held, now - _REMEMBERED, key=START) - 1)]
        return held
