"""Lays a piano roll out in systems, as a score is, on a page that keeps a printable shape."""

from dataclasses import dataclass
from itertools import islice
from math import ceil, sqrt

import numpy as np

from perform.errors import too_long
from perform.files.pictures.note_columns import NoteColumns
from perform.files.write.formats import PICTURE_LIMITS
from perform.models.numeric import Floats, Ints
from perform.music.bars import Bar, BarGrid
from perform.music.beat import float_beats
from perform.music.notes import Heading

# In inches.
GAP = 0.36  # above each system, for its bar numbers and tempos
_NARROWEST, _WIDEST = 10.4, 22.0
_A_SHORT_NOTE, _A_BAR = 0.06, 0.6
_THINNEST_ROW, _ROW, _THICKEST_ROW = 0.012, 0.042, 0.13
_DRUM_LANE = 0.115
_LANES_A_CURVE = 2
_PAPER = sqrt(2)


@dataclass(frozen=True)
class Systems:
    """The layout of a piano roll in systems, which wrap down the page like lines of text.

    Sizes are in inches, from the top left corner of the first system's gap.
    """

    bars: list[Bar]
    barlines: Floats  # in beats, with the last bar's end
    bars_each: int
    width: float
    pitches: range
    row: float
    drums: list[int]  # from the top lane down
    curves: list[str]  # likewise

    @property
    def edges(self) -> Floats:
        """The beat where each system starts, and where the last one ends."""
        return np.append(self.barlines[: -1 : self.bars_each], self.barlines[-1])

    @property
    def count(self) -> int:
        return ceil(len(self.bars) / self.bars_each)

    @property
    def has_pickup(self) -> bool:
        """Whether the first bar is shorter than the second. As in a score, it is then bar 0."""
        return len(self.bars) > 1 and self.bars[0].end < self.bars[1].section.meter.bar

    @property
    def beat(self) -> float:
        """The width of one beat."""
        return self.width / float(np.diff(self.edges).max())

    @property
    def lane(self) -> float:
        """The height of one drum's lane."""
        return _DRUM_LANE * (max(min(1, 1.2 * self.row / _ROW), 0.3) if self.pitches else 2)

    @property
    def keyboard(self) -> float:
        """The height of all the rows of pitches."""
        return len(self.pitches) * self.row

    @property
    def under_drums(self) -> float:
        """The distance from a system's top to the bottom of its drum lanes."""
        return self.keyboard + len(self.drums) * self.lane

    @property
    def curve_lane(self) -> float:
        """The height of one controller's lane."""
        return _LANES_A_CURVE * self.lane

    @property
    def depth(self) -> float:
        """The height of one system, without its gap."""
        return self.under_drums + len(self.curves) * self.curve_lane

    @property
    def height(self) -> float:
        """The height of all the systems, with their gaps."""
        return self.count * (GAP + self.depth)

    def holding(self, beats: Floats) -> Ints:
        """Return the number of the system that holds each beat."""
        return np.searchsorted(self.edges[1:-1], beats, side="right")

    def x(self, beats: Floats, system: Ints) -> Floats:
        """Return each beat's distance from the left edge of its system."""
        return (beats - self.edges[system]) * self.beat

    def pieces(self, start: Floats, end: Floats) -> tuple[Ints, Ints, Floats, Floats]:
        """Cut stretches of time at the margin. Return each piece's stretch, system, left, right."""
        first = self.holding(start)
        counts = np.maximum(first, self.holding(end - 1e-6)) - first + 1
        whose = np.repeat(np.arange(len(first)), counts)
        system = first[whose] + np.arange(len(whose)) - (np.cumsum(counts) - counts)[whose]
        left = self.x(np.maximum(start[whose], self.edges[system]), system)
        return whose, system, left, self.x(np.minimum(end[whose], self.edges[system + 1]), system)

    def top(self, system: Ints) -> Floats:
        """Return each system's distance from the top."""
        return GAP + system * (GAP + self.depth)

    def below_top(self, pitch: Ints) -> Floats:
        """Return the distance from a system's top to the middle of each pitch's row."""
        return (self.pitches.stop - 0.5 - pitch) * self.row


def lay_out(heading: Heading, notes: NoteColumns) -> Systems:
    """Choose the page's width, the bars in a system and the height of a row, to suit the notes."""
    bars = list(islice(BarGrid.written(heading).until(notes.length), PICTURE_LIMITS.bars + 1))
    if len(bars) > PICTURE_LIMITS.bars:
        raise too_long(PICTURE_LIMITS.what, f"{PICTURE_LIMITS.bars:,} bars")
    barlines = np.array([0, *(float_beats(bar.end) for bar in bars)])
    pitched = notes.pitch[~notes.is_drum]
    drums = np.unique(notes.pitch[notes.is_drum])[::-1].tolist()
    pitches = _pitch_range(pitched) if len(pitched) else range(0) if drums else range(59, 74)
    curves = [curve.name for curve in notes.curves]

    fixed = GAP + (len(drums) + _LANES_A_CURVE * len(curves)) * _DRUM_LANE * (1 if pitches else 2)
    depth = fixed + len(pitches) * _ROW
    length = max(len(bars) * _A_BAR, barlines[-1] * _A_SHORT_NOTE / _short_step(notes))
    width = min(max(sqrt(length * depth / _PAPER), _NARROWEST), _WIDEST)
    most_systems = _PAPER * width / (fixed + len(pitches) * _ROW * 0.6)
    bars_each = _bars_in_a_system(len(bars) / max(1, min(length / width, most_systems)), len(bars))
    count = ceil(len(bars) / bars_each)
    # A few systems swell to fill a page on its side, and many shrink to fit one upright.
    rows = [(tall / count - fixed) / max(1, len(pitches)) for tall in (width / 1.8, width * _PAPER)]
    row = max(min(max(rows[0], 1.2 * _ROW), rows[1], _THICKEST_ROW), _THINNEST_ROW)
    return Systems(bars, barlines, bars_each, width, pitches, row, drums, curves)


def _pitch_range(pitched: Ints) -> range:
    """With a row to spare at each end, and an octave at least, so that there is a C to name."""
    lowest, highest = int(pitched.min()), int(pitched.max())
    spare = max(1, (13 - highest + lowest) // 2)
    return range(lowest - spare, highest + spare + 1)


def _short_step(notes: NoteColumns) -> float:
    """The beats from one onset to the next in the quicker parts of the music."""
    steps = [
        np.diff(np.unique(notes.start[notes.voice == each])) for each in np.unique(notes.voice)
    ]
    heard_apart = [step[step > 1 / 40] for step in steps]
    every = np.concatenate([[4.0], *heard_apart])
    return float(np.quantile(every, 0.25, method="lower"))


def _bars_in_a_system(wanted: float, bars: int) -> int:
    """Bars in a system: a number that phrases come in, unless all of them nearly fit in one."""
    if bars <= 1.3 * wanted:
        return bars
    usual = [1, 2, 4, 8, 12, *range(16, bars + 8, 8)]
    even = [each for each in usual if bars % each == 0 and 0.9 < each / wanted < 1.5]
    enough = [each for each in usual if each >= 0.85 * wanted]
    return min(bars, [*even, *enough][0])
