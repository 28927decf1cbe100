"""`over` and `snap`: a binding read as a repeating series of chords."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from perform.derive.operators.stages import OnsetStage
from perform.derive.runtime.context import Binding
from perform.derive.runtime.line import Line
from perform.derive.runtime.motif import SHAPES, Motif
from perform.derive.runtime.tone import Tone
from perform.music.beat import Ticks
from perform.music.chord import OTHER, ROOT, ChordTone, chord_symbol, likely_root
from perform.music.key import MusicalKey
from perform.music.memo import Memo
from perform.music.notes import ChordChange, PitchClasses
from perform.music.pitch import OCTAVE, Pitch, parts, unvoiced


class _Member(NamedTuple):
    semitone: int
    pitch: Pitch
    role: int
    start: Ticks
    key: MusicalKey


class Harmony:
    """The tones that sound together for a while, from the bottom up as they were before voicing."""

    def __init__(self, members: tuple[_Member, ...]) -> None:
        self._members = sorted(members, key=lambda member: member[:4])
        self.meets = Memo(self._meet, most=512)
        """What a pitch in a key becomes by ``snap($c, rank)``, or by `over` if there is no rank."""

    @property
    def pitch_classes(self) -> PitchClasses:
        """Its notes without their octaves, from 0 for C to 11."""
        return frozenset(member.semitone % 12 for member in self._members)

    def change(self, start: Ticks, key: MusicalKey, shift: Pitch) -> ChordChange:
        """Return it as a named chord, moved by `shift`. A bare bass gets the chord of `over`."""
        roles = self._roles()
        pitches = [key.respell(each.pitch, each.key) + shift for each in self._members]
        if len(self.pitch_classes) < 3 and roles[ROOT].role != ROOT:
            pitches = [self._read(step, key) + shift for step in (0, 2, 4)]
        by_class = {key.semitones[pitch] % 12: pitch for pitch in reversed(pitches)}
        root = key.semitones[self._read(0, key) + shift] % 12
        if roles[ROOT].role != ROOT:
            root = likely_root([*reversed(by_class)])
        tones = frozenset(by_class)
        is_slash = self._members[0].role == OTHER and roles[ROOT].role == ROOT
        above = {key.semitones[pitch] % 12 for pitch in pitches[is_slash:]}
        bass = f"/{key.written(pitches[0]).name}" if is_slash else ""
        return ChordChange(
            start, chord_symbol(key.written(by_class[root]), above) + bass, root, tones
        )

    def _meet(self, note: tuple[Pitch, MusicalKey, int | None]) -> Pitch:
        pitch, key, rank = note
        return self._read(pitch, key) if rank is None else self._snap(pitch, key, rank)

    def _roles(self) -> dict[int, _Member]:
        roots = [member for member in self._members if member.role == ROOT]
        if not roots:
            return dict(zip((1, 3, 5, 7), self._members, strict=False))
        latest = max(root.start for root in roots)
        return {each.role: each for each in reversed(self._members) if each.start >= latest}

    def _read(self, pitch: Pitch, key: MusicalKey) -> Pitch:
        step = parts(pitch)[0]
        turns, above_root = divmod(step, 7)
        roles = self._roles()
        if member := roles.get(above_root + 1):
            tone = key.respell(member.pitch, member.key)
        else:
            root, seven = roles[ROOT], key.with_seven_tones()
            flat = root.key.reads_flat(root.pitch)
            tone = key.respell(seven.step_of_letter(root.semitone, flat) + above_root, seven)
        return pitch - step + turns * OCTAVE + tone

    def _snap(self, pitch: Pitch, key: MusicalKey, rank: int) -> Pitch:
        semitone = key.semitones[pitch]
        by_class = {(each.semitone - semitone) % 12: each for each in reversed(self._members)}
        rises = sorted(by_class)
        if rank:
            # Counting from the first tone at or above the note, which is itself no step away.
            index = rank - 1 if rank > 0 and rises[0] else rank
            octaves, index = divmod(index, len(rises))
            move = rises[index] + 12 * octaves
        else:
            move = min(rises[-1] - 12, rises[0], key=abs)
        member = by_class[move % 12]
        octaves = (semitone + move - member.semitone) // 12
        return key.respell(member.pitch, member.key) + octaves * OCTAVE


_HARMONIES = Memo(Harmony, most=256)
_THICKEST = 48  # of the tones that sound together, the latest so many count

Changes: TypeAlias = tuple[list[Ticks], list[Harmony | None], Ticks]
"""When each harmony begins, the harmonies (`None` over a rest), and the period of the whole."""


def chords_ahead(
    chords: Binding, key: MusicalKey, start: Ticks, length: Ticks
) -> Iterator[tuple[Ticks, PitchClasses | None]]:
    """Return the tones of each chord within a stretch of time, from when they hold in it."""
    offset: Ticks = 0
    while offset < length:
        harmony, lasts = harmony_at(chords, key, start + offset)
        yield offset, harmony.pitch_classes if harmony else None
        offset += lasts


def harmony_at(chords: Binding, key: MusicalKey, time: Ticks) -> tuple[Harmony | None, Ticks]:
    """Return a binding's harmony at `time`, and how much longer that lasts."""
    times, harmonies, period = _changes_of(chords.motif, key)
    within = (time - chords.bound_at) % period
    index = bisect_right(times, within)
    end = min(times[index], period) if index < len(times) else period
    return harmonies[index - 1], end - within


def harmony_of(tones: Iterable[ChordTone], key: MusicalKey) -> Harmony:
    """Return the harmony of one chord."""
    return Harmony(
        tuple(_Member(key.semitones[pitch], pitch, role, 0, key) for pitch, role in tones)
    )


def _changes_of(motif: Motif, key: MusicalKey) -> Changes:
    if key not in motif.readings:
        motif.readings[key] = _changes(motif, key)
    changes: Changes = motif.readings[key]
    return changes


def _changes(motif: Motif, key: MusicalKey) -> Changes:
    shape = SHAPES[motif.shape.unit, key, 1]
    tones = [tone for tone in motif.fit(shape).tones if tone[3].pitched]
    times = sorted({0, *(tone[0] for tone in tones), *(tone[0] + tone[1] for tone in tones)})
    harmonies: list[Harmony | None] = []
    sounding: list[Tone] = []
    tones.reverse()
    for time in times:
        sounding = [tone for tone in sounding if tone[0] + tone[1] > time]
        while tones and tones[-1][0] == time:
            sounding.append(tones.pop())
        del sounding[:-_THICKEST]
        members = tuple(_member(tone, key, time) for tone in sounding)
        harmonies.append(_HARMONIES[members] if members else None)
    return times, harmonies, motif.length or motif.extent or 1


def _member(tone: Tone, key: MusicalKey, now: Ticks) -> _Member:
    start, _, voiced, mark, _ = tone
    pitch, key = unvoiced(voiced), mark.key if mark.traits.keeps_key else key
    return _Member(key.semitones[pitch], pitch, mark.traits.number, start - now, key)


class FollowChords(OnsetStage):
    """The stage of `over` and `snap`, which moves each tone by the harmony that it meets."""

    def __init__(self, line: Line, chords: Binding, key: MusicalKey, rank: int | None) -> None:
        super().__init__(line)
        motif, self._bound_at = chords
        self._changes = _changes_of(motif, key)
        self._rank = rank

    def apply(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Treat the tones at once, unless it is not yet known when they will sound."""
        # Under `rhythm`, where a note will sound is known only when its turn comes.
        return self.treat(line, tones) if line.scope.next_onset is None else self.keep(line, tones)

    def treat(self, line: Line, tones: list[Tone]) -> list[Tone]:
        """Move each note by the chord that holds at its start."""
        times, harmonies, period = self._changes
        next_onset, rank = line.scope.next_onset, self._rank
        moved = []
        for start, length, pitch, mark, origin in tones:
            if mark.traits.kind == "degree" or (rank is not None and mark.pitched):
                beat = ((start if next_onset is None else next_onset) - self._bound_at) % period
                if harmony := harmonies[bisect_right(times, beat) - 1]:
                    pitch = harmony.meets[pitch, mark.key, rank]
                    if mark.traits.follow:  # the outer chords have the last word
                        mark = mark.but(follow=None)
            moved.append((start, length, pitch, mark, origin))
        return moved
