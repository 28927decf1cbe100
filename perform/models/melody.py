"""A melody as the models that predict, parse and judge melodies see it."""

from dataclasses import dataclass
from fractions import Fraction

from perform.models.lines import melody_of
from perform.models.quantizing import work_on_grid
from perform.music.bars import Bars
from perform.music.key import Key
from perform.music.score import Meter
from perform.music.work import Work


@dataclass(frozen=True)
class Melody:
    """One note at a time. The tuples run side by side, and times are in beats."""

    title: str
    key: Key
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
        """The top line of a work. Human playing is put on a grid."""
        line = work_on_grid(melody_of(work))
        notes = list({note.beat: note for note in line.notes}.values())
        bars = Bars.of(line)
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
