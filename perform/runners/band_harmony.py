"""The band's key and chord at each beat, behind and ahead, for the continuator and the screen.

A derivation is pure, so what the band will play can be known: a *scout* is a second derivation,
which sounds nothing, and runs ahead when it is asked to.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import TypeAlias, TypeVar

from perform.derive.derivation import Derivation
from perform.derive.requests import ModelRunner
from perform.derive.runtime.tone import Tone
from perform.derive.timeline import Heard, HeldChord, Timeline, Won
from perform.language.syntax import HEARD
from perform.models.following.band_chords import chords_of
from perform.models.following.player_state import BASS_TOP
from perform.music.bars import BarGrid
from perform.music.beat import TICKS_PER_BEAT, Ticks, exact, float_beats, to_beats, to_ticks
from perform.music.chord import read_chord
from perform.music.harmony import HarmonySpan, RootedChord
from perform.music.key import C_MAJOR, MusicalKey
from perform.music.notes import HELD_CHORD, START, ChordChange, Note, Role
from perform.piece.piece import Piece

_Value = TypeVar("_Value")
_Steps: TypeAlias = list[tuple[Ticks, _Value]]
"""Values, each of which holds from its time until the next."""

_Chord: TypeAlias = RootedChord | str | None
"""A chord, or `HELD_CHORD` where it is the player's to choose."""

_BARS_READ = 4  # at a time
_MOST_READ = 1_024  # notes in those bars
_BASS_LINE_TOP = 53  # below it, a note that its voice plays alone is a bass note too
_MOST_KEPT = 20_000  # notes, so that a dense piece costs no tick more than a millisecond or two
_REMEMBERED = 160 * TICKS_PER_BEAT
_AHEAD_OF_A_MODEL = 32 * TICKS_PER_BEAT
_STEPS_A_TICK, _STEPS_WHEN_ASKED = 4_000, 20_000  # a thousand take about a millisecond
_STEPS_EARNED_A_BEAT = 3_000


class Scout:
    """A derivation that keeps the notes and the named chords, and reads the harmony in them."""

    def __init__(
        self, piece: Piece, seed: int, timeline: Timeline, start: Ticks, runner: ModelRunner | None
    ) -> None:
        self._piece, self._source, self._start = piece, timeline, start
        # Its own copy, since it must log nothing in the real one.
        self._timeline = Timeline([*timeline.events], open=True)
        self._copied = len(self._timeline.events)
        self._tones: list[Tone] = []
        self._named: _Steps[_Chord] = [(start, None)]
        self._read: dict[int, tuple[_Steps[MusicalKey], _Steps[_Chord]]] = {}
        self.is_stale = False
        """Whether the performer has changed something that it had already derived."""
        self.derivation = Derivation(
            piece.grammar,
            seed,
            self._timeline,
            start=start,
            forgiving=True,
            library=piece.library,
            runner=runner if piece.harmonizes else None,
            tones=self._tones,
        )

    def advance(self, now: Ticks, until: Ticks, steps: int | None) -> bool:
        """Derive toward `until`, forget what is long before `now`, and say whether it is there."""
        derivation, news = self.derivation, self._source.events[self._copied :]
        self._copied += len(news)
        self._timeline.events += news
        ignored = (
            (HeldChord, Won) if HEARD in self._piece.grammar.played else (HeldChord, Won, Heard)
        )
        self.is_stale |= any(
            each.at < derivation.frontier and not isinstance(each, ignored) for each in news
        )
        if derivation.reached < until:
            derivation.pass_over(now, is_catching_up=True)
            self._named += map(_named, derivation.advance(until, steps).chords)
            derivation.take_faults()  # the real derivation reports them
            self._timeline.written.clear()
            self._forget(now - _REMEMBERED)
        return derivation.reached >= until

    def _forget(self, before: Ticks) -> None:
        self._tones.sort(key=START)
        old = bisect_left(self._tones, before, key=START)
        self._tones[:old] = [tone for tone in self._tones[:old] if tone[0] + tone[1] > before]
        del self._tones[:-_MOST_KEPT]
        del self._named[: max(0, bisect_right(self._named, before, key=START) - 1)]
        first = self._block_at(before)
        self._read = {block: each for block, each in self._read.items() if block >= first}

    def _block_at(self, time: Ticks) -> int:
        return self.derivation.bars.bar_at(max(time, self._start)).number // _BARS_READ

    def end_of_block(self, time: Ticks) -> Ticks:
        """Return how far it must derive to read the harmony before `time`."""
        return self.derivation.bars.barline((self._block_at(time - 1) + 1) * _BARS_READ)

    def read(self, start: Ticks, end: Ticks) -> tuple[_Steps[MusicalKey], _Steps[_Chord]]:
        """Return the keys and the chords of a stretch. Where none is named, they are recognized."""
        keys: _Steps[MusicalKey] = [(self._start, self._piece.heading.key)]
        found: _Steps[_Chord] = [(self._start, None)]
        for block in range(self._block_at(start), self._block_at(max(start, end - 1)) + 1):
            more_keys, more_chords = self._read.get(block) or self._read_block(block)
            keys += more_keys
            found += more_chords
        times = sorted({time for time, _ in (*found, *self._named) if time < end})
        return keys, [(time, _at(self._named, time) or _at(found, time)) for time in times]

    def roles(self, at: Ticks) -> set[Role]:
        """Return the roles that are played in at least half of the bars of a place's block."""
        bars, block = self.derivation.bars, self._block_at(at)
        tones, counts = self._block(block)[2], Counter[Role]()
        for number in range(block * _BARS_READ, (block + 1) * _BARS_READ):
            _, start, end, _ = bars.bar(number)
            counts.update(_roles([t for t in tones if t[0] < end and t[0] + t[1] > start]))
        return {role for role, count in counts.items() if 2 * count >= _BARS_READ}

    def _block(self, block: int) -> tuple[Ticks, Ticks, list[Tone]]:
        """Return the start and end of some bars, and the pitched tones that sound in them."""
        bars = self.derivation.bars
        start, end = bars.barline(block * _BARS_READ), bars.barline((block + 1) * _BARS_READ)
        tones = [
            tone
            for tone in self._tones[: bisect_left(self._tones, end, key=START)]
            if tone[3].pitched and tone[0] + tone[1] > start
        ]
        return start, end, tones[:_MOST_READ]

    def _read_block(self, block: int) -> tuple[_Steps[MusicalKey], _Steps[_Chord]]:
        bars, (start, end, tones) = self.derivation.bars, self._block(block)
        read = list(_keys(tones, bars, block * _BARS_READ)), _chords(tones, bars, start, end)
        if self.derivation.reached >= end:
            self._read[block] = read
        return read


def _named(change: ChordChange) -> tuple[Ticks, _Chord]:
    chord = RootedChord(change.root, change.tones) if change.tones else change.symbol or None
    return change.start, chord


def _at(steps: _Steps[_Value], time: Ticks) -> _Value:
    return steps[max(0, bisect_right(steps, time, key=START) - 1)][1]


def _keys(tones: Sequence[Tone], bars: BarGrid, first: int) -> Iterator[tuple[Ticks, MusicalKey]]:
    """Yield the commonest key of each bar, and within it wherever that key's notes have ended."""
    for number in range(first, first + _BARS_READ):
        _, time, end, _ = bars.bar(number)
        while left := [each for each in tones if each[0] < end and each[0] + each[1] > time]:
            weights = Counter[MusicalKey]()
            last: dict[MusicalKey, Ticks] = {}
            present = []
            for start, length, _, mark, _ in left:
                key = mark.key.transposed(mark.traits.shifted)
                weights[key] += int(min(end, start + length) - max(start, time))
                last[key] = max(last.get(key, 0), start + length)
                if start < max(time, left[0][0]) + TICKS_PER_BEAT:
                    present.append(key)
            key = max(present, key=weights.__getitem__)
            yield time, key
            time = max(last[key], time + TICKS_PER_BEAT)
            if time >= end:
                break


def _chords(tones: Sequence[Tone], bars: BarGrid, start: Ticks, end: Ticks) -> _Steps[_Chord]:
    """Recognize the chords of some bars. A band that follows the held chord plays that one."""
    if any(tone[3].traits.follow for tone in tones):
        return [(start, HELD_CHORD)]
    notes = []
    for at, length, pitch, mark, _ in tones:
        begins, ends = (
            Fraction(to_beats(t - start)) for t in (max(at, start), min(at + length, end))
        )
        voice = str(mark.traits.voice or 0)
        notes.append(Note(begins, ends - begins, mark.key.midi[pitch], 0, voice, 0, ""))
    found = chords_of(notes, float_beats(bars.bar_at(start).length))
    chords: _Steps[_Chord] = [] if found and not found[0][0] else [(start, None)]
    for beat, chord in found:
        if (time := start + to_ticks(beat)) < end:
            chords.append((time, RootedChord(chord.root, frozenset(chord.pitch_classes))))
    return chords


def _roles(tones: Sequence[Tone]) -> set[Role]:
    """Return the roles in some tones: bass for a low note, and chords for three at once."""
    together = Counter((start, mark.traits.voice) for start, _, _, mark, _ in tones)
    ends: dict[int, Ticks] = {}  # of each pitch class
    roles: set[Role] = set()
    for start, length, pitch, mark, _ in tones:
        key, is_alone = mark.key.midi[pitch], together[start, mark.traits.voice] == 1
        if key < (_BASS_LINE_TOP if is_alone else BASS_TOP):
            roles.add("bass")
        ends[key % 12] = max(ends.get(key % 12, start), start + length)
        if sum(end > start for end in ends.values()) > 2:
            roles.add("chords")
    return roles


def _held(symbol: str, key: MusicalKey) -> RootedChord:
    chord = read_chord(symbol or key.tonic_chord)
    assert chord
    tones = [C_MAJOR.semitones[tone.pitch] % 12 for tone in chord.in_key(C_MAJOR)]
    return RootedChord(tones[0], frozenset(tones))


Build: TypeAlias = Callable[[Callable[[], Scout], Callable[[Scout], None]], object]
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
        self._new_scout = partial(Scout, piece, seed, timeline, start, runner)
        self._scout: Scout | None = None
        self._next: Scout | None = None  # catching up, to take its place
        self._renews_at: Ticks | None = start  # none while one is on its way
        self._held: _Steps[str] = [(start, "")]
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

    def _begin(self, scout: Scout) -> None:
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
            key, chord = _at(keys, time), _at(chords, time)
            chord = _held(_at(held, time), key) if isinstance(chord, str) else chord
            if not spans or spans[-1][1:] != (key, chord):
                spans.append(HarmonySpan(exact(to_beats(time)), key, chord))
        return spans

    def roles(self, at: Ticks) -> set[Role]:
        """Return the roles that the band covers around a place that `spans` has been asked for."""
        return self._scout.roles(at) if self._scout else set()

    def _held_chords(self, now: Ticks) -> _Steps[str]:
        held, news = self._held, self._timeline.events[self._events_read :]
        self._events_read += len(news)
        held += (
            (max(each.at, held[-1][0]), each.symbol) for each in news if isinstance(each, HeldChord)
        )
        del held[: max(0, bisect_right(held, now - _REMEMBERED, key=START) - 1)]
        return held
