"""Draws piano rolls. A note begins with its voice's number, so colour is never the only cue."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from math import ceil, floor
from typing import NamedTuple

from perform.live.messages import Sounded
from perform.music.bars import BarGrid
from perform.music.beat import float_beats, nearest_tick
from perform.music.pitch import note_name
from perform.tui.widgets.canvas import Canvas, Run, voice_mark, voice_style

GUTTER = 4


class View(NamedTuple):
    """The part of time and pitch that a roll shows.

    Column 0 is `first` columns after beat 0. `now` is the playhead's column, if it shows.
    """

    first: int
    columns_a_beat: float
    lowest: int
    highest: int
    bars: BarGrid
    now: int | None = None

    def column(self, beat: float) -> int:
        """Return the column of a beat, which may be out of view."""
        return floor(beat * self.columns_a_beat + 1e-6) - self.first

    def row(self, pitch: int, height: int) -> int:
        """Return the row of a pitch. Pitches share rows if there are too few."""
        pitches = self.highest - self.lowest + 1
        if pitches <= height:
            return (height - pitches) // 2 + self.highest - pitch
        return (self.highest - pitch) * height // pitches


class Roll(Canvas):
    """A piano roll: notes as bars, with time across and pitch upwards."""

    def __init__(self, title: str = "") -> None:
        super().__init__(title)
        self._lines: list[list[Run]] = []
        self._notes_at: dict[tuple[int, int], Sounded] = {}

    def line(self, y: int, width: int) -> list[Run]:
        return self._lines[y] if y < len(self._lines) else []

    def note_near(self, x: int, y: int) -> Sounded | None:
        """Return the note that is drawn at or beside a cell, if any."""
        cells = (cell for cell in self._notes_at if abs(cell[0] - x) <= 2 and abs(cell[1] - y) <= 1)
        nearest = min(cells, key=lambda at: abs(at[0] - x) + 2 * abs(at[1] - y), default=None)
        return self._notes_at[nearest] if nearest else None

    def paint(
        self,
        notes: Iterable[Sounded],
        view: View,
        voices: Sequence[str],
        selected: Sounded | None = None,
    ) -> None:
        """Draw notes below a line of bar numbers. One with no length lasts to the playhead."""
        width, height = self.size.width - GUTTER, self.size.height - 1
        if width < 1 or height < 1:
            return
        ruler, blank = self._bars(view, width)
        cells = [blank.copy() for _ in range(height)]
        places = {voice: place for place, voice in enumerate(voices)}
        heads, self._notes_at = [], {}
        for note in notes:
            start, y = view.column(note.beat), view.row(note.pitch, height)
            end = view.column(note.beat + note.length) if note.length else view.now or 0
            if max(end, start + 1) <= 0 or start >= width or not 0 <= y < height:
                continue
            place = places.get(note.voice, len(voices))
            for x in range(max(0, start), min(width, max(end, start + 1))):
                cells[y][x] = ("═", "strong") if note == selected else ("━", voice_style(place))
                self._notes_at[x + GUTTER, y + 1] = note
            if start >= 0:
                heads.append((note == selected, -place, start, y, note))
        for is_selected, place, x, y, note in sorted(heads, key=lambda head: head[:2]):
            mark = voice_mark(-place), f"{voice_style(-place)} reverse"
            cells[y][x] = ("◆", "strong reverse") if is_selected else mark
            self._notes_at[x + GUTTER, y + 1] = note
        names = self._pitch_names(view, height)
        self._lines = [
            [(" " * GUTTER, ""), *_merged(ruler)],
            *(
                [(names.get(y, "").ljust(GUTTER), "muted"), *_merged(row)]
                for y, row in enumerate(cells)
            ),
        ]
        Canvas.draw(self)

    def _pitch_names(self, view: View, height: int) -> dict[int, str]:
        pitches = range(view.lowest, view.highest + 1)
        named = pitches if len(pitches) <= min(height, 24) else (p for p in pitches if p % 12 == 0)
        return {view.row(pitch, height): note_name(pitch) for pitch in named}

    def _bars(self, view: View, width: int) -> tuple[list[Run], list[Run]]:
        """Return the ruler, and a row with nothing on it but barlines and the playhead."""
        ruler, blank = [(" ", "muted")] * width, [(" ", "faint")] * width
        bars = view.bars
        first = bars.bar_at(bars.barline_from(nearest_tick(view.first / view.columns_a_beat)))
        stride = ceil(5 / (float_beats(first.length) * view.columns_a_beat))  # so that numbers fit
        bar = max(0, ceil(first.number / stride)) * stride
        while (x := view.column(float_beats(bars.barline(bar)))) < width:
            blank[x] = "│", "faint"
            ruler[x : x + len(str(bar + 1))] = [(digit, "muted") for digit in str(bar + 1)]
            bar += stride
        if view.now is not None and 0 <= view.now < width:
            digit = ruler[view.now][0].strip()
            ruler[view.now], blank[view.now] = (digit or "▼", "accent"), ("│", "accent")
        return ruler[:width], blank


def _merged(cells: list[Run]) -> list[Run]:
    """Join neighbouring cells of one style.

    Few long runs are drawn several times as fast as many short ones.
    """
    runs = groupby(cells, key=lambda cell: cell[1])
    return [("".join([text for text, _ in run]), style) for style, run in runs]
