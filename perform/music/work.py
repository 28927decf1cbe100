"""A work that was read from a file: a recording, a score, or one tune of a collection."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from math import lcm
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from perform.errors import PerformError, did_you_mean
from perform.music.beat import Exact, exact, to_beats
from perform.music.general_midi import KEY_PRESSURE, NOTE_OFF, NOTE_ON
from perform.music.key import MusicalKey
from perform.music.notes import Meter, Note, PlayedNote, Voice, is_pickup
from perform.music.tempo_map import playable_tempo

TimedMessage: TypeAlias = tuple[float, bytes]

_INSTANT = 1e-6


@dataclass(frozen=True, repr=False)
class Work:
    """Music that was read from a file. The key, meter and tempo are those that it opens with."""

    title: str
    parts: tuple[Voice, ...]
    """The top part first. A note's `voice` is the name of its part."""
    notes: tuple[Note, ...]
    """In time order. A grace note has no length."""
    played: tuple[PlayedNote, ...]
    """The same notes in seconds, without the pedal."""
    key: MusicalKey
    meter: Meter
    tempo: Exact
    barlines: tuple[Fraction, ...] = ()
    """The beat where each bar of a score starts. A pickup's bar starts before beat 0."""
    fermatas: frozenset[Note] = frozenset()
    recording: tuple[TimedMessage, ...] | None = None
    """A MIDI file's channel messages. A score has none."""

    def __repr__(self) -> str:
        return f"<Work {self.title!r}: {len(self.notes)} notes>"

    def messages(self) -> tuple[TimedMessage, ...]:
        """Return the MIDI messages that a keyboard would send if it played this, in time order."""
        return _performance(self.played, ()) if self.recording is None else self.recording

    def tempo_changes(self) -> list[tuple[Fraction, Exact]]:
        """Return each beat where the tempo changes, and the new tempo, from the notes' times.

        A change between two starts or ends of notes is spread over that gap.
        """
        seconds = {}
        for note, played in zip(self.notes, self.played, strict=True):
            seconds[note.beat] = played.start
            seconds[note.beat + note.length] = played.start + played.length
        changes, tempo = [], self.tempo
        for (beat, start), (next_beat, end) in pairwise(sorted(seconds.items())):
            found = (
                playable_tempo(60 * (next_beat - beat) / (end - start)) if end > start else tempo
            )
            if found != tempo:
                changes.append((beat, tempo := found))
        return changes

    def part(self, name: str | None = None) -> "Work":
        """Return one part alone: by its name, the start of that, or its number; else the top."""
        chosen = self._find_part(name) if name else next(iter(self.parts), None)
        return self.keeping(
            i for i, note in enumerate(self.notes) if chosen and note.voice == chosen.name
        )

    def keeping(self, indexes: Iterable[int]) -> "Work":
        """Return the work with only some of its notes, and the pedals of their channels."""
        kept = list(indexes)
        if len(kept) == len(self.notes):
            return self
        notes, played = tuple(self.notes[i] for i in kept), tuple(self.played[i] for i in kept)
        names, channels = {note.voice for note in notes}, {note.channel - 1 for note in notes}
        controls = [
            (time, message)
            for time, message in self.recording or ()
            if message[0] >= KEY_PRESSURE and message[0] & 0x0F in channels
        ]
        return replace(
            self,
            parts=tuple(part for part in self.parts if part.name in names),
            notes=notes,
            played=played,
            fermatas=self.fermatas.intersection(notes),
            recording=self.recording and _performance(played, controls),
        )

    def _find_part(self, name: str) -> Voice:
        wanted = name.strip().casefold()
        for found in (
            [part for part in self.parts if part.name.casefold() == wanted],
            [part for number, part in enumerate(self.parts, 1) if str(number) == wanted],
            [part for part in self.parts if part.name.casefold().startswith(wanted)],
        ):
            if len(found) == 1:
                return found[0]
        names = [part.name for part in self.parts]
        listed = ", ".join(f"{number} {each}" for number, each in enumerate(names, 1)) or "none"
        raise PerformError(
            f"{self.title} has no single part {name} (its parts: {listed})"
            + did_you_mean(name, names)
        )


def _performance(
    notes: Iterable[PlayedNote], controls: Iterable[TimedMessage]
) -> tuple[TimedMessage, ...]:
    ons, offs = [], []
    for start, length, pitch, velocity, channel in notes:
        # Rounding must not put a release after the next stroke of its key.
        end = start + max(length - _INSTANT, _INSTANT)
        ons.append((start, bytes([NOTE_ON + channel - 1, pitch, velocity])))
        offs.append((end, bytes([NOTE_OFF + channel - 1, pitch, 0])))
    return tuple(sorted([*offs, *controls, *ons], key=itemgetter(0)))


def distinct_names(names: Iterable[str]) -> list[str]:
    """Return the names of parts, with a number after each one that repeats."""
    distinct: dict[str, None] = {}
    for name in names:
        unique, count = name, 1
        while unique in distinct:
            count += 1
            unique = f"{name} {count}"
        distinct[unique] = None
    return list(distinct)


class ScoreBars(NamedTuple):
    """The barlines of music that was read, in beats. Unlike a `BarGrid`, they need not fit a meter.

    Bars start on `lines`, and go on every `length` beats after the last of them.
    """

    lines: Sequence[Exact]
    length: Exact
    pulse: Exact = 1
    """What a foot would tap: a dotted quarter in 6/8."""

    @staticmethod
    def of(work: Work) -> "ScoreBars":
        """Return a work's bars, less the lines where a repeat sign only splits a bar in two."""
        length, written = exact(to_beats(work.meter.bar)), work.barlines or (Fraction(0),)
        lines = [exact(written[0])]
        for line, following in zip(written[1:], [*written[2:], None], strict=False):
            if following != lines[-1] + length:
                lines.append(exact(line))
        return ScoreBars(lines, length, exact(to_beats(work.meter.pulse)))

    @property
    def pickup(self) -> Exact:
        """The beats before the first barline, if a meter could be written for them; or else 0."""
        beats = self.around(0)[1] if self.lines[0] < 0 else 0
        return beats if is_pickup(beats, self.length) else 0

    def around(self, beat: Exact) -> tuple[Exact, Exact]:
        """Return the start and end of the bar that holds a beat."""
        passed = bisect_right(self.lines, beat)
        if 0 < passed < len(self.lines):
            return self.lines[passed - 1], self.lines[passed]
        start = beat - (beat - self.lines[max(0, passed - 1)]) % self.length
        return start, start + self.length

    def placed(self, beats: Sequence[Exact]) -> Iterator[tuple[int, int]]:
        """Yield each beat's bar number and how weak its place is.

        A pickup's bar is 0. The place is 0 on a barline, 1 on a pulse, or else 2.
        """
        times = [self.length, self.pulse, *self.lines, *beats]
        grid = lcm(*{time.denominator for time in times})  # whole numbers are far quicker
        length, pulse, *ticks = (time.numerator * grid // time.denominator for time in times)
        lines = ticks[: len(self.lines)]
        for tick in ticks[len(lines) :]:
            bar = max(1, bisect_right(lines, tick))
            since = tick - lines[bar - 1]
            more, since = divmod(since, length) if bar == len(lines) else (0, since)
            yield bar + more - (lines[0] < 0), (since != 0) + (since % pulse != 0)
