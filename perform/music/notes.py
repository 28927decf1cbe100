"""Notes, and what goes with them: voices, meters, controller changes and a piece's heading.

Derived notes are in ticks, figures and users' notes in beats, and played notes in seconds.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from operator import itemgetter
from typing import Literal, NamedTuple, Protocol, TypeAlias

from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks, divided, to_ticks
from perform.music.key import C_MAJOR, MusicalKey

SLOWEST_TEMPO, FASTEST_TEMPO = 4, 10_000
"""A MIDI file cannot hold a tempo much below 4."""

STRAIGHT = Fraction(1, 2)
"""No swing: the second eighth note of a beat comes halfway through it."""

PLAYER = "player"
"""The voice of the player's own notes."""

DRUM_VOICE = "drums"
"""The voice that a grammar's drums go to."""

Role: TypeAlias = Literal["bass", "chords", "counter"]
"""A part that can accompany a player. The last is a counter-melody."""

PitchClasses: TypeAlias = frozenset[int]
"""A key or a chord as numbers from 0 (C) to 11 (B)."""


class Voice(NamedTuple):
    """One instrument's part in a piece. Channels count from 1, and programs from 0."""

    name: str
    channel: int
    program: int | None = None


def drums_of(voice: str) -> str:
    """Return the voice, on channel 10, for a player's drums that are echoed or answered in one."""
    return voice if voice == DRUM_VOICE else f"{voice}-{DRUM_VOICE}"


class Meter(NamedTuple):
    """A time signature, such as 3/4: a bar holds `top` notes, each 1/`bottom` of a whole note."""

    top: int = 4
    bottom: int = 4

    @property
    def bar(self) -> Ticks:
        """The length of a full bar. For where barlines fall, ask a `BarGrid`."""
        return to_ticks(Fraction(4 * self.top, self.bottom))

    @property
    def is_compound(self) -> bool:
        """Whether the meter's notes are counted in threes, so that the pulse is a dotted note.

        So it is in 6/8, 9/8, 12/8, 6/4, 9/4 and 6/16, but not in 3/4 or 3/2. Textbooks call 3/8 and
        3/16 simple, but they mostly go one to a bar, like half of 6/8, so they count as compound.
        """
        return self.top % 3 == 0 and (self.top > 3 or self.bottom >= 8)

    @property
    def pulse(self) -> Ticks:
        """The length that a foot taps: one of the meter's notes, or three if it is compound."""
        return divided(4 * TICKS_PER_BEAT * (3 if self.is_compound else 1), self.bottom)

    def __str__(self) -> str:
        return f"{self.top}/{self.bottom}"


class Section(NamedTuple):
    """A stretch of a piece with one meter and one key. It starts on a barline."""

    start: Ticks
    meter: Meter
    key: MusicalKey


@dataclass(frozen=True)
class Heading:
    """The settings of a whole piece: its title, voices, tempo, meter and key."""

    title: str
    voices: tuple[Voice, ...]
    tempo: Exact = 120
    meter: Meter = field(default_factory=Meter)
    key: MusicalKey = C_MAJOR
    swing: Exact = STRAIGHT
    later: tuple[Section, ...] = ()  # in a take, where a save or the next piece changed them
    pickup: Exact = 0
    """The beats before the first barline, which lead into the first full bar."""

    @property
    def sections(self) -> tuple[Section, ...]:
        """Every section, in order. A pickup is a section of one short bar."""
        whole = Section(to_ticks(self.pickup), self.meter, self.key)
        if not self.pickup:
            return whole, *self.later
        bottom = max(self.meter.bottom, 4 * self.pickup.denominator)
        short = Meter(int(self.pickup * bottom / 4), bottom)
        return Section(0, short, self.key), whole, *self.later

    def in_sections(self, sections: Sequence[Section]) -> "Heading":
        """Return a copy with these meters and keys. The first holds from the start."""
        (_, meter, key), *later = sections
        return replace(self, meter=meter, key=key, later=tuple(later), pickup=0)


class Origin(Protocol):
    """The place in a grammar that a note came from."""

    @property
    def rule(self) -> str:
        """The name of the rule that made the note."""


class NoteEvent(NamedTuple):
    """A derived note, in ticks. Notes sort by start, then voice, then pitch.

    A new field goes last, with a default. Then add it where an `EventTuple` is built.
    """

    start: Ticks
    voice: int
    """The voice's index in the heading."""
    pitch: int
    length: Ticks
    velocity: int
    origin: Origin
    legato: Exact = 1
    """The factor by which `length` differs from the written length."""

    @property
    def end(self) -> Ticks:
        """The time at which it stops sounding."""
        return self.start + self.length


EventTuple: TypeAlias = tuple[Ticks, int, int, Ticks, int, Origin, Exact]
"""A `NoteEvent` that may be a bare tuple, since naming each note would slow rendering by 4%.

Only `derive.runtime.emit` and `midi.swing` build bare ones. Only the loops that every rendered note
passes through unpack them: all other code reads `Passage.notes`."""

named: Callable[[EventTuple], NoteEvent] = partial(tuple.__new__, NoteEvent)
"""Gives an `EventTuple` its field names."""

START = itemgetter(0)
"""The sort key for the start of a note or a change."""

ChangeKind: TypeAlias = Literal["cc", "bend", "tempo", "program"]


class Change(NamedTuple):
    """A timed change of a controller (number and value), bend (-1 to 1), tempo or program."""

    start: Ticks
    voice: int
    kind: ChangeKind
    value: Exact
    controller: int = 0


HELD_CHORD = "$held"
"""The symbol of a `ChordChange` that leaves the chord to the player."""


class ChordChange(NamedTuple):
    """A chord that the grammar names with `changes`, from `start` on. A rest has no symbol."""

    start: Ticks
    symbol: str
    root: int = 0
    tones: PitchClasses = frozenset()


class Passage(NamedTuple):
    """The notes and changes that start in one stretch of time, each in time order."""

    events: Sequence[EventTuple]
    changes: Sequence[Change]
    end: Ticks
    swing: Exact = STRAIGHT
    chords: Sequence[ChordChange] = ()

    @property
    def notes(self) -> list[NoteEvent]:
        """The events, with named fields."""
        return list(map(named, self.events))


class FigureNote(NamedTuple):
    """One note of a `Figure`, in beats."""

    beat: Exact
    length: Exact
    pitch: int
    velocity: int
    is_drum: bool = False


class Figure(NamedTuple):
    """A run of notes from outside a grammar, such as a phrase that was heard. Beats are from 0."""

    notes: tuple[FigureNote, ...]
    beats: Exact


class Note(NamedTuple):
    """A note as users see it. Beats are quarter notes, from 0."""

    beat: Fraction
    length: Fraction
    pitch: int
    velocity: int
    voice: str
    channel: int
    rule: str


class NamedOrigin(NamedTuple):
    """The origin of notes that no rule made."""

    rule: str


def events_of(
    notes: Iterable[FigureNote], rule: str, voice: int = 0, start: Ticks = 0
) -> list[NoteEvent]:
    """Convert a figure's notes to events in one voice, from `start` on."""
    origin = NamedOrigin(rule)
    return [
        NoteEvent(start + to_ticks(beat), voice, pitch, to_ticks(length), velocity, origin)
        for beat, length, pitch, velocity, _ in notes
    ]


class PlayedNote(NamedTuple):
    """A note in seconds. It lasts as long as it sounds, pedal included. Channels count from 1."""

    start: float
    length: float
    pitch: int
    velocity: int
    channel: int = 1


class Phrase(NamedTuple):
    """A run of played notes, in order of start, with their tempo if there was one."""

    notes: tuple[PlayedNote, ...]
    tempo: float | None = None


class LearnedPhrase(NamedTuple):
    """A phrase of the player's, with the time of the barline before it and the tempo there."""

    phrase: Phrase
    barline: float
    tempo: float


def is_pickup(beats: Exact, bar: Exact) -> bool:
    """Tell whether `beats` can be a pickup: less than a bar, and in whole 64th notes."""
    return 0 <= beats < bar and 16 % beats.denominator == 0 and beats.numerator < 256
