"""The operators that act on tones as they stream past, and cannot fold into the transform."""

from collections.abc import Callable, Iterable
from itertools import groupby

from perform.derive.chance import ChoiceKey, nth, uniform
from perform.derive.limits import FOREVER, LONGEST_ARPEGGIO, MOST_STAGES, Fault
from perform.derive.runtime.context import Context, Stage
from perform.derive.runtime.emit import moved_on, pass_through
from perform.derive.runtime.follow import CHORDS, DEEPEST_CHORD, ChordMember, Follow, FollowingChord
from perform.derive.runtime.line import Line
from perform.derive.runtime.motif import SHAPES, stretched
from perform.derive.runtime.scope import Join
from perform.derive.runtime.tone import Tone, height
from perform.derive.trace import Site
from perform.music.beat import Exact, Ticks
from perform.music.key import MusicalKey
from perform.music.memo import Memo
from perform.music.notes import START
from perform.music.pitch import VOICING_OCTAVE, Pitch

_LAST_RANK = 1 << 60
_STEPS_TO_KEEP = 8


def staged(context: Context, site: Site, stage: Stage) -> Context:
    """Return the context with one more stage, or raise a `Fault` if there are too many."""
    inner = context.through(stage)
    if stage.depth > MOST_STAGES and len(list(stage.onward())) > MOST_STAGES:
        raise Fault(site, f"more than {MOST_STAGES:,} operators like this one are stacked")
    return inner


def before_legato(context: Context) -> Context:
    """Put off a legato until after the next stage, for a stage that reads lengths."""
    shape = context.shape
    if shape.legato == 1:
        return context
    plain = context.restyled(SHAPES[shape.unit, shape.key, 1], context.defaults)
    return plain.through(_Legato(shape.legato))


class _Legato(Stage):
    def __init__(self, factor: Exact) -> None:
        self._factor = factor

    def apply(self, line: Line, tones: list[Tone]) -> list[Tone]:
        return stretched(tones, 1, self._factor)


class Repitch(Stage):
    """A stage that changes each pitch by a table for its key."""

    tables: Memo[MusicalKey, Memo[Pitch, Pitch]]

    def __init__(self, tables: Memo[MusicalKey, Memo[Pitch, Pitch]]) -> None:
        self.tables = tables

    def apply(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Look each pitch up."""
        tables = self.tables
        return [
            (start, length, tables[mark.key][pitch], mark, origin)
            for start, length, pitch, mark, origin in tones
        ]


def tabled(change: Callable[[MusicalKey, Pitch], Pitch]) -> Memo[MusicalKey, Memo[Pitch, Pitch]]:
    """Turn a function of key and pitch into tables that fill themselves in."""
    return Memo(lambda key: Memo(lambda pitch: change(key, pitch)))


class Cut(Stage):
    """A stage that ends the music at `end`."""

    def __init__(self, end: Ticks) -> None:
        self._end = end

    def apply(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Drop the tones that start from the end on, and cut the others there."""
        end = self._end
        return [
            tone if tone[0] + tone[1] <= end else with_length(tone, tone[0], end - tone[0])
            for tone in tones
            if tone[0] < end
        ]


class Skip(Stage):
    """A stage that begins the music at `start`."""

    def __init__(self, start: Ticks) -> None:
        self._start = start

    def apply(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Drop the tones that start too early."""
        return [tone for tone in tones if tone[0] >= self._start]


def with_length(tone: Tone, start: Ticks, length: Ticks, legato: Exact = 1) -> Tone:
    """Return the tone at a new time. A legato that it had is no part of the new length."""
    _, _, pitch, mark, origin = tone
    if mark.traits.legato != legato:
        mark = mark.but(legato=legato)
    return start, length, pitch, mark, origin


class Thin(Stage):
    """A stage that drops notes at random."""

    def __init__(self, chance: float, place: ChoiceKey, start: Ticks) -> None:
        self._chance = chance
        self._place = place
        self._start = start

    def apply(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Keep the changes, and each note whose own random number is high enough."""
        chance, place, start = self._chance, self._place, self._start
        return [t for t in tones if t[3].is_change or random_for(t, place, start) >= chance]


def random_for(tone: Tone, place: ChoiceKey, began: Ticks) -> float:
    """Return a note's own random number from 0 up to 1, in an item that began at `began`.

    It is keyed by the note's time and pitch, so it is the same however lines take turns.
    """
    start, _, pitch, mark, _ = tone
    sound = mark.key.midi[pitch] if mark.pitched else mark.traits.number
    if follow := mark.traits.follow:  # its pitch is not yet known
        sound = follow.number
    return uniform(nth(nth(place, (start - began) // 1), sound))


class OnsetStage(Stage):
    """A stage that must see all the tones that start together.

    While its item is a single line they come together anyway. Once it has forked, they are kept
    until every line has passed their start.
    """

    def __init__(self, line: Line) -> None:
        self._owner = line
        self._forks = line.forks
        self._kept: dict[Ticks, list[Tone]] = {}

    def treat(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Act on tones in order of start, among which every chord is whole."""
        raise NotImplementedError

    def apply(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Treat the tones now if no more can start with them, and otherwise keep them."""
        alone = line is self._owner and line.forks == self._forks
        if alone and tones[-1][0] < line.time:
            return self.treat(line, tones)
        return self.keep(line, tones)

    def keep(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Hold notes back until every line has passed their start.

        Changes go on at once, so that they stay in the order that they were written in.
        """
        line.forks += 1
        changes = []
        for tone in tones:
            start = tone[0]
            if tone[3].is_change:
                changes.append(tone)
                continue
            if start not in self._kept:
                line.steps_left -= _STEPS_TO_KEEP
                self._kept[start] = []
                releaser = Line(line.scope, line.culprit, Join(start), 0, FOREVER)
                releaser.stack.append((self._release, (start,)))
                line.scope.enqueue(releaser, rank=_LAST_RANK - self.depth)  # innermost first
            self._kept[start].append(tone)
        return changes

    def _release(self, line: Line, start: Ticks) -> bool:
        try:
            if tones := self.treat(line, self._kept.pop(start)):
                pass_through(line, self.next, moved_on(line, self, tones))
        except Fault as fault:
            line.scope.output.report_fault(fault)
        return False


class Mirror(OnsetStage):
    """The stage of `invert` about the first note. Once that has come, contexts fold it in."""

    def apply(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Gather tones only until the axis is known."""
        return super().apply(line, tones) if self.axis is None else self.treat(line, tones)

    def treat(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Mirror the tones. The lowest of the first notes sets the axis."""
        if self.axis is None:
            first = next(filter(None, map(_pitched, _onsets(tones))), None)
            if first is None:
                return tones
            self.axis = 2 * (min(first, key=height) if len(first) > 1 else first[0])[2]
        axis = self.axis
        return [
            (start, length, axis - pitch, mark, origin)
            for start, length, pitch, mark, origin in tones
        ]


class ChordStage(OnsetStage):
    """A stage that acts on each chord, and leaves single notes, drums and changes as they are."""

    def chord(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Return what becomes of one chord. `tones` are from the bottom up."""
        raise NotImplementedError

    def treat(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Hand each group of two or more pitched notes to `chord`."""
        treated: list[Tone] = []
        for onset in _onsets(tones):
            chord = _pitched(onset)
            if len(chord) > 1:
                treated += [tone for tone in onset if not tone[3].pitched]
                treated += self.chord(line, sorted(chord, key=height))
            else:
                treated += onset
        treated.sort(key=START)
        return treated


class Revoice(ChordStage):
    """The stage of `revoice`, which moves the lowest or highest notes of each chord by octaves."""

    def __init__(self, line: Line, times: int) -> None:
        super().__init__(line)
        self._times = times

    def chord(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Lift the lowest note by an octave so many times; if negative, lower the highest."""
        line.steps_left -= abs(self._times)
        following = following_chord(tones, self._times)
        end, octave = (0, VOICING_OCTAVE) if self._times > 0 else (-1, -VOICING_OCTAVE)
        for _ in range(abs(self._times)):
            start, length, pitch, mark, origin = tones[end]
            tones[end] = (start, length, pitch + octave, mark, origin)
            tones.sort(key=height)
        if following:
            *lower, top = tones
            tones = [
                _as_member(each, ChordMember(following, n, "one")) for n, each in enumerate(lower)
            ]
            tones.append(_as_member(top, ChordMember(following, len(lower), "and above")))
        return tones


class Arpeggio(ChordStage):
    """The stage of `arpeggio`, which plays a chord's notes in turn, `each` ticks apart."""

    def __init__(self, line: Line, site: Site, each: Ticks) -> None:
        super().__init__(line)
        self._site = site
        self._each = each

    def chord(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Play the chord's notes upward, round and round, for as long as it lasts."""
        start, each, length = tones[0][0], self._each, max([tone[1] for tone in tones])
        count = -(-length // each)
        if count > LONGEST_ARPEGGIO:
            raise Fault(self._site, f"an arpeggio has at most {LONGEST_ARPEGGIO:,} notes")
        line.steps_left -= 2 * count
        notes = [
            with_length(tones[n % len(tones)], start + n * each, min(each, length - n * each))
            for n in range(count)
        ]
        if following := following_chord(tones):
            members = (ChordMember(following, n, "round and round") for n in range(count))
            return list(map(_as_member, notes, members))
        return notes


def following_chord(tones: list[Tone], turns: int = 0) -> FollowingChord | None:
    """Return some tones as a chord that can be worked out again, if any follows ``$held``."""
    key = tones[0][3].key
    if not any(tone[3].traits.follow for tone in tones) or any(t[3].key is not key for t in tones):
        return None
    chord = CHORDS[tuple((tone[2], tone[3].traits.follow) for tone in tones), key, turns]
    return chord if chord.depth <= DEEPEST_CHORD else None


def _as_member(tone: Tone, member: ChordMember) -> Tone:
    start, length, pitch, mark, origin = tone
    return (
        start,
        length,
        pitch,
        mark.but(follow=Follow(member, mark.key, pitch, member.place)),
        origin,
    )


def _onsets(tones: list[Tone]) -> Iterable[list[Tone]]:
    return (list(onset) for _, onset in groupby(tones, START))


def _pitched(tones: list[Tone]) -> list[Tone]:
    return [tone for tone in tones if tone[3].pitched]
