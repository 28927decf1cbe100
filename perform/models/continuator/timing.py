"""The two ways to measure an answer: by its notes in free time, and by beats on a grid."""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from perform.models.continuator.material import Material
from perform.models.continuator.rows import NoteRows
from perform.models.numeric import Floats, Ints
from perform.music.beat import Exact
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import FigureNote, PitchClasses, PlayedNote

SLOTS_PER_BEAT = 12
_SIXTEENTH, _TRIPLET = 3, 4
_GAPS = np.array([*range(_SIXTEENTH, 4 * SLOTS_PER_BEAT + 1, _SIXTEENTH), _TRIPLET, 2 * _TRIPLET])
_TRIPLET_PENALTY = np.where(
    _GAPS % _SIXTEENTH, 3.0, 1.0
)  # a gap must be very like a triplet to be one
_ACCENTS = np.array([2, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0])
_LEGATO = 0.03


class TimedChord(NamedTuple):
    """A chord of an answer, when it starts, and whether it breaks off from the chord before."""

    rows: NoteRows
    time: int
    spliced: bool


class FreeTime:
    """The timing of an answer that is counted in notes, where chords keep their played timing."""

    on_beats = False
    stretch = 40
    """The most that is drawn at once, or half as much again at the end."""

    def __init__(self, notes: int) -> None:
        self.length = notes

    def takes(self, material: Material) -> Ints:
        """Return the time that each chord takes, which is its number of notes."""
        return material.sizes

    def accents(self, material: Material, takes: Ints) -> Ints:
        """Return 0 for each chord: free time has no strong or weak places."""
        return np.zeros_like(takes)

    def accent_at(self, time: int) -> int:
        """Return 0: free time has no strong or weak places."""
        return 0

    def closing_range(self, takes: Ints) -> tuple[Ints, Ints]:
        """Return the least and the most time left in which each chord may end the answer."""
        return takes, takes

    def is_on_grid(self, time: int) -> bool:
        """Return True: a chord may start at any time."""
        return True

    def chord_at(self, time: int) -> PitchClasses | None:
        """Return None: free time has no changes of chord."""
        return None

    def notes(self, steps: Sequence[TimedChord]) -> tuple[PlayedNote, ...]:
        """Return the notes of the chords, in seconds from 0."""
        onsets = np.cumsum([0.0, *(step.rows["gap"][0] for step in steps)]).tolist()
        notes = []
        for step, onset, damped in zip(steps, onsets, _splices(steps, onsets), strict=False):
            # A chord with more notes than there is room for keeps its top ones.
            rows = step.rows[max(0, step.time + len(step.rows) - self.length) :]
            for _, offset, length, _, pitch, velocity, channel, *_ in rows.tolist():
                length = min(length, max(0.0, damped - onset - offset) + _LEGATO)
                notes.append(PlayedNote(onset + offset, length, pitch, velocity, channel))
        return tuple(sorted(notes, key=lambda note: (note.start, note.pitch)))


class OnBeats:
    """The timing of an answer on a grid of twelfths of a beat, called slots.

    Chords fall on sixteenths and triplets.
    """

    on_beats = True
    stretch = 12 * SLOTS_PER_BEAT

    def __init__(
        self, beats: Exact, tempo: float, chords: Sequence[tuple[Exact, PitchClasses | None]]
    ) -> None:
        self.length = ceil(beats * SLOTS_PER_BEAT)
        self._beats = Fraction(beats)
        self._tempo = tempo
        self._chords = sorted(chords, key=lambda change: change[0])
        self._changes = [ceil(beat * SLOTS_PER_BEAT) for beat, _ in self._chords]

    def _slots(self, rows: NoteRows, field: str) -> Floats:
        """Convert seconds to slots. Playing to a tempo keeps its note values; other, its speed."""
        tempo = np.where(rows["tempo"] > 0, rows["tempo"], self._tempo)
        slots: Floats = rows[field] * tempo * (SLOTS_PER_BEAT / 60)
        return slots

    def takes(self, material: Material) -> Ints:
        """Return the slots that each chord takes: the note value nearest to its played gap."""
        misfits = (
            np.abs(np.log(self._slots(material.chords, "gap")[:, None] / _GAPS)) * _TRIPLET_PENALTY
        )
        gaps: Ints = _GAPS[misfits.argmin(axis=1)]
        # The breath after a phrase has no note value of its own, so it ends on a beat.
        places = _places_in_beat(material, gaps)
        beats = np.maximum(1, (places + gaps + SLOTS_PER_BEAT // 2) // SLOTS_PER_BEAT)
        to_a_beat = beats * SLOTS_PER_BEAT - places
        return np.where(material.chords["closes"] & (to_a_beat >= _SIXTEENTH), to_a_beat, gaps)

    def accents(self, material: Material, takes: Ints) -> Ints:
        """Return how strong a place in the beat each chord had."""
        return _ACCENTS[_places_in_beat(material, takes)]

    def accent_at(self, time: int) -> int:
        """Return how strong a slot is: 2 on the beat, 1 on the half beat, or else 0."""
        return int(_ACCENTS[time % SLOTS_PER_BEAT])

    def closing_range(self, takes: Ints) -> tuple[Ints, Ints]:
        """Return the least and the most time left in which each chord may end the answer.

        A last chord may take from half its time to a beat more.
        """
        return np.minimum((takes + 1) // 2, self.length), takes + SLOTS_PER_BEAT

    def is_on_grid(self, time: int) -> bool:
        """Return whether a chord may start in this slot."""
        return time % _SIXTEENTH == 0 or time % _TRIPLET == 0

    def chord_at(self, time: int) -> PitchClasses | None:
        """Return the tones that replace the key in this slot, if any do."""
        index = bisect_right(self._changes, time)
        return self._chords[index - 1][1] if index else None

    def notes(self, steps: Sequence[TimedChord]) -> tuple[FigureNote, ...]:
        """Return the notes of the chords, in beats from 0."""
        onsets = [step.time for step in steps]
        notes = []
        for step, damped in zip(steps, _splices(steps, onsets), strict=True):
            beat = Fraction(step.time, SLOTS_PER_BEAT)
            lengths = np.clip(np.rint(self._slots(step.rows, "length")), 1, damped - step.time)
            for row, slots in zip(step.rows.tolist(), lengths.tolist(), strict=True):
                length = min(Fraction(int(slots), SLOTS_PER_BEAT), self._beats - beat)
                _, _, _, _, pitch, velocity, channel, *_ = row
                notes.append(FigureNote(beat, length, pitch, velocity, channel == DRUM_CHANNEL))
        return tuple(notes)


def _places_in_beat(material: Material, takes: Ints) -> Ints:
    """Return each chord's slot in its beat. A phrase's beats lie where most time is struck."""
    opens = material.opens | material.chords["opens"]
    phrase, times = opens.cumsum() - 1, takes.cumsum() - takes
    slots = (times - times[opens][phrase]) % SLOTS_PER_BEAT
    struck = np.zeros((phrase[-1] + 1, SLOTS_PER_BEAT))
    np.add.at(struck, (phrase, slots), np.where(material.chords["closes"], SLOTS_PER_BEAT, takes))
    places: Ints = (slots - struck.argmax(axis=1)[phrase]) % SLOTS_PER_BEAT
    return places


def _splices(steps: Sequence[TimedChord], onsets: Sequence[float]) -> list[float]:
    """Return when the next splice comes after each step. A note held over it could clash."""
    coming = [inf]
    for index in range(len(steps) - 1, 0, -1):
        coming.append(onsets[index] if steps[index].spliced else coming[-1])
    return coming[::-1][: len(steps)]
