"""Makes the contests that a taste is learned from: tunes against their neighbours, or bad tunes.

A neighbour is the same tune with one note moved.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from perform.models.analysis.melody import melody_of
from perform.models.taste.constraints import scaled_violations, violations
from perform.models.taste.shape import neighbours, shape_of
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.key import MusicalKey
from perform.music.notes import PlayedNote
from perform.music.pitch import note_name
from perform.music.work import Work
from perform.progress import Progress

REACH, FARTHEST_REACH = 2, 6


class ExampleTune(NamedTuple):
    """A melody that is given as a good or a bad example, and its key."""

    title: str
    key: MusicalKey
    notes: tuple[PlayedNote, ...]

    @staticmethod
    def of(work: Work) -> "ExampleTune":
        """Take a work's top line, drums aside, and unquantized so that no quick note is lost."""
        pitched = (i for i, note in enumerate(work.notes) if note.channel != DRUM_CHANNEL)
        return ExampleTune(work.title, work.key, melody_of(work.keeping(pitched)).played)

    @property
    def pitches(self) -> list[int]:
        """The notes' MIDI pitches, in order."""
        return [note.pitch for note in self.notes]

    @property
    def violations(self) -> tuple[int, ...]:
        """How often the tune violates each constraint."""
        return violations(shape_of(self.pitches, self.key))

    @property
    def outside_its_key(self) -> int:
        """The number of notes that are not in the key's scale."""
        scale = self.key.pitch_classes
        return sum(note.pitch % 12 not in scale for note in self.notes)


class Side(NamedTuple):
    """The winners or the losers of a contest: their violations, and a name for each index."""

    rows: list[tuple[float, ...]]
    name: Callable[[int], str]


class Contest(NamedTuple):
    """Two sets of candidates, in which each winner should beat each loser."""

    winners: Side
    losers: Side


@dataclass(frozen=True)
class Examples:
    """The good and bad tunes that a taste is learned from.

    With no `bad` tunes, each good one competes with itself, one note moved within `reach`.
    """

    good: Sequence[ExampleTune]
    bad: Sequence[ExampleTune] = ()
    reach: int = REACH
    per_note: bool = False
    """Whether good and bad tunes are compared in proportion to their lengths."""

    def contests(self, progress: Progress | None = None) -> Iterator[Contest]:
        """Yield contests one at a time, so that a corpus's neighbours are never all in memory."""
        if self.bad:
            yield Contest(self._side(self.good), self._side(self.bad))
            return
        for done, tune in enumerate(self.good):
            if progress:
                progress(done, len(self.good), f"varying {tune.title}")
            yield Contest(self._side([tune]), _neighbours(tune, self.reach))

    def _side(self, tunes: Sequence[ExampleTune]) -> Side:
        scaled = self.per_note and self.bad
        rows = [
            scaled_violations(tune.pitches, tune.key) if scaled else tune.violations
            for tune in tunes
        ]
        return Side(rows, lambda index: tunes[index].title)


def _neighbours(tune: ExampleTune, reach: int) -> Side:
    pitches = tune.pitches
    changes = []
    rows: list[tuple[float, ...]] = []
    for shape in neighbours(pitches, tune.key, reach):
        assert shape.moved
        changes.append(shape.moved)
        rows.append(violations(shape))

    def name(index: int) -> str:
        place, pitch = changes[index]
        return f"note {place + 1}, {note_name(pitches[place])} to {note_name(pitch)}"

    return Side(rows, name)
