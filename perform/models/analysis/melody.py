"""Extracts the melody and the phrases of a work, and defines what a model of melody must do."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, groupby
from typing import Protocol

from perform.models.analysis.chords import chord_openings
from perform.models.analysis.listener import phrases_in
from perform.models.analysis.quantize import work_on_grid
from perform.models.numeric import Floats, Ints
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.key import MusicalKey
from perform.music.notes import Meter, Phrase
from perform.music.work import ScoreBars, Work

_ROUNDING = 1e-4


def melody_of(work: Work) -> Work:
    """Return the top line of the top part: single notes, with no grace notes."""
    work = _without_graces(work.part())
    played = work.played
    chord = list(accumulate(chord_openings(note.start for note in played)))
    line: list[int] = []
    for _, members in groupby(range(len(played)), key=chord.__getitem__):
        top = max(members, key=lambda index: played[index].pitch)
        note, held = played[top], played[line[-1]] if line else None
        # A note that lies mostly under a higher one is an inner voice; less overlap is legato.
        middle = note.start + note.length / 2
        if not (held and held.pitch > note.pitch and held.start + held.length > middle):
            line.append(top)
    return work.keeping(line)


def phrases_of(work: Work) -> list[Phrase]:
    """Return the phrases that the listener hears in a work, cut again after each fermata.

    Drums are left out, unless there is nothing else.
    """
    work = _without_graces(work)
    if pitched := [i for i, note in enumerate(work.notes) if note.channel != DRUM_CHANNEL]:
        work = work.keeping(pitched)
    pauses = sorted(
        played.start + played.length - _ROUNDING
        for note, played in zip(work.notes, work.played, strict=True)
        if work.fermatas and note in work.fermatas
    )
    tempo = float(work.tempo) if work.recording is None else None
    return [
        Phrase(tuple(notes), tempo)
        for phrase in phrases_in(work.messages())
        for _, notes in groupby(phrase.notes, lambda note: bisect_right(pauses, note.start))
    ]


def _without_graces(work: Work) -> Work:
    if work.recording is not None:
        return work
    return work.keeping(i for i, note in enumerate(work.notes) if note.length)


@dataclass(frozen=True)
class Melody:
    """A line of one note at a time, as parallel tuples. Times are in beats."""

    title: str
    key: MusicalKey
    meter: Meter
    pitches: tuple[int, ...]
    onsets: tuple[Fraction, ...]
    lengths: tuple[Fraction, ...]
    in_bar: tuple[Fraction, ...]
    """How long after its barline each note starts."""
    fermatas: tuple[bool, ...]

    def __len__(self) -> int:
        return len(self.pitches)

    @staticmethod
    def of(work: Work) -> "Melody":
        """Return the top line of a work. Human playing is quantized."""
        line = work_on_grid(melody_of(work))
        notes = list({note.beat: note for note in line.notes}.values())
        bars = ScoreBars.of(line)
        return Melody(
            line.title,
            line.key,
            line.meter,
            tuple(note.pitch for note in notes),
            tuple(note.beat for note in notes),
            tuple(note.length for note in notes),
            tuple(note.beat - bars.around(note.beat)[0] for note in notes),
            tuple(note in line.fermatas for note in notes),
        )


class Predictor(Protocol):
    """A trained model that gives the probability of each pitch at each note of a melody."""

    @property
    def alphabet(self) -> Ints:
        """The pitches that it can predict, rising."""

    def predict(self, melodies: Sequence[Melody]) -> list[Floats]:
        """Return, for each melody, a row for each note: the chance of each pitch of the alphabet.

        A row sums to one, and depends on no pitch at or after its own note.
        """


class Learner(Protocol):
    """A function that trains a `Predictor` on melodies, for an alphabet of pitches."""

    def __call__(self, melodies: Sequence[Melody], alphabet: Ints, /) -> Predictor: ...
