"""The scout: a second derivation, which sounds nothing, and reads the harmony that is coming."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TypeAlias

from perform.derive.derivation import Derivation
from perform.derive.requests import ModelRunner
from perform.derive.runtime.tone import Tone
from perform.derive.timeline import Heard, HeldChord, Timeline, Won
from perform.language.syntax import HEARD
from perform.models.following.band_chords import chords_of
from perform.models.following.player_state import BASS_TOP
from perform.music.bars import BarGrid
from perform.music.beat import TICKS_PER_BEAT, Ticks, float_beats, to_beats, to_ticks
from perform.music.harmony import RootedChord, TimedValues, value_at
from perform.music.key import MusicalKey
from perform.music.notes import HELD_CHORD, START, ChordChange, Note, Role
from perform.piece.piece import Piece

_Chord: TypeAlias = RootedChord | str | None
"""A chord, or `HELD_CHORD` where it is the player's to choose."""

_BARS_READ = 4  # at a time
_MOST_READ = 1_024  # notes in those bars
_BASS_LINE_TOP = 53  # below it, a note that its voice plays alone is a bass note too
_MOST_KEPT = 20_000  # notes, so that a dense piece costs no tick more than a millisecond or two


class Scout:
    """A derivation that keeps the notes and the named chords, and reads the harmony in them."""

    def __init__(
        self,
        piece: Piece,
        seed: int,
        timeline: Timeline,
        start: Ticks,
        runner: ModelRunner | None,
        memory: Ticks,
    ) -> None:
        self._memory = memory  # how far back it can be asked about
        self._piece, self._source, self._start = piece, timeline, start
        # Its own copy, since it must log nothing in the real one.
        self._timeline = Timeline([*timeline.events], open=True)
        self._copied = len(self._timeline.events)
        self._tones: list[Tone] = []
        self._named: TimedValues[_Chord] = [(start, None)]
        self._read: dict[int, tuple[TimedValues[MusicalKey], TimedValues[_Chord]]] = {}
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
            self._forget(now - self._memory)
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

    def read(self, start: Ticks, end: Ticks) -> tuple[TimedValues[MusicalKey], TimedValues[_Chord]]:
        """Return the keys and the chords of a stretch. Where none is named, they are recognized."""
        keys: TimedValues[MusicalKey] = [(self._start, self._piece.heading.key)]
        found: TimedValues[_Chord] = [(self._start, None)]
        for block in range(self._block_at(start), self._block_at(max(start, end - 1)) + 1):
            more_keys, more_chords = self._read.get(block) or self._read_block(block)
            keys += more_keys
            found += more_chords
        times = sorted({time for time, _ in (*found, *self._named) if time < end})
        return keys, [
            (time, value_at(self._named, time) or value_at(found, time)) for time in times
        ]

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

    def _read_block(self, block: int) -> tuple[TimedValues[MusicalKey], TimedValues[_Chord]]:
        bars, (start, end, tones) = self.derivation.bars, self._block(block)
        read = list(_keys(tones, bars, block * _BARS_READ)), _chords(tones, bars, start, end)
        if self.derivation.reached >= end:
            self._read[block] = read
        return read


def _named(change: ChordChange) -> tuple[Ticks, _Chord]:
    chord = RootedChord(change.root, change.tones) if change.tones else change.symbol or None
    return change.start, chord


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


def _chords(tones: Sequence[Tone], bars: BarGrid, start: Ticks, end: Ticks) -> TimedValues[_Chord]:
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
    chords: TimedValues[_Chord] = [] if found and not found[0][0] else [(start, None)]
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
