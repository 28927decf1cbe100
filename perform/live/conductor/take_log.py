"""Logs the take as the performance goes: what the port really sent, and all that led to it."""

import os
from collections import deque
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

from perform.api.takes import keep_rows
from perform.errors import PerformError
from perform.files import take
from perform.files.take import Row
from perform.files.take_folder import dated, free_names, prune, takes_folder
from perform.live.conductor.stand import Reading
from perform.live.conductor.surroundings import Surroundings
from perform.live.messages import Logging
from perform.music.beat import Ticks, float_beats
from perform.music.score import Heading

WRITE_SECONDS = 0.25
LARGEST_PART = 50_000_000
MOST_BARS_KEPT = 64
_SYNC_EVERY = 20
_MOST_BATCHES = 10_000


def beat_text(beat: float) -> str:
    """A beat that was measured rather than derived."""
    return str(Fraction(round(beat * 10_080), 10_080))


class TakeLog:
    """A take that outgrows `LARGEST_PART` goes on in a new file, so old parts can be pruned."""

    def __init__(self, around: Surroundings, logs: bool) -> None:
        self._around = around
        self._logs = logs
        self._waiting: list[Row] = []
        self._recent: deque[tuple[float, list[Row]]] = deque()
        self._standing: dict[object, Row] = {}  # what a reader who joins here needs to know
        self._forgotten: dict[object, Row] = {}  # the same, as it stood before `_recent`
        self._title = ""
        self._bar = 4.0
        self._beat = self._beats_played = 0.0
        self._events_logged = 0
        self._file: BinaryIO | None = None
        self._size = self._writes = 0
        self._is_failing = False
        self._has_music = False
        self._unstored: list[Row] = []

    def add(self, row: Row) -> None:
        self._waiting.append(row)

    def begin_run(self) -> None:
        self._events_logged = 0
        self.add(["run"])

    def add_text(self, reading: Reading, heading: Heading, at: Ticks) -> None:
        source = reading.piece.grammar.source
        self._title, self._bar = heading.title, float_beats(heading.meter.bar)
        when = (take.beats(at), take.beats(reading.start))
        self.add(
            ["text", *when, reading.seed, source.name, source.text, take.heading_fields(heading)]
        )

    def write(self, reading: Reading, beat: float) -> None:
        """Hand what has gathered to the disk, and keep the last bars at hand."""
        events = reading.timeline.events[self._events_logged :]
        self._events_logged += len(events)
        events += reading.timeline.written
        reading.timeline.written.clear()
        rows, self._waiting = [*self._waiting, *map(take.timeline_row, events)], []
        if not rows:
            return
        recent = self._recent
        self._beats_played += max(0, beat - self._beat)  # it goes back at a rewind
        self._beat = beat
        recent.append((self._beats_played, rows))
        while (
            recent[0][0] < self._beats_played - (MOST_BARS_KEPT + 2) * self._bar
            or len(recent) > _MOST_BATCHES
        ):
            _note_standing(self._forgotten, recent.popleft()[1])
        if self._logs:
            self._store(rows, beat)

    def _store(self, rows: list[Row], beat: float) -> None:
        """A take's file is begun by its first note, so that a silent start leaves none."""
        self._unstored += rows
        self._has_music |= any(row[0] in ("notes", "played") for row in rows)
        if not self._has_music:
            return
        rows, self._unstored = self._unstored, []
        opening, title = _opening(self._standing, beat - 2 * self._bar), self._title
        _note_standing(self._standing, rows)
        self._around.writing.run(
            lambda: self._append(rows, opening, title), self._begun, self._failed, urgent=False
        )

    def keep(self, bars: int, beat: float, then: Callable[[Path], object]) -> None:
        """Write the last bars to a MIDI file in the folder that the user is in."""
        if not 1 <= bars <= MOST_BARS_KEPT:
            raise PerformError(f"keep takes from 1 to {MOST_BARS_KEPT} bars; the take has the rest")
        rows = [*_opening(self._forgotten, 0), *(row for _, batch in self._recent for row in batch)]
        rows.append(["end", beat_text(beat)])
        stem = dated(self._title)

        def write() -> Path:
            path = next(free_names(Path.cwd(), stem, ".mid"))
            keep_rows(rows, bars).write(path)
            return path

        self._around.writing.run(write, then, self._around.warn)

    def close(self) -> None:
        self._around.writing.run(self._close_file)

    def _append(self, rows: list[Row], opening: list[Row], title: str) -> Path | None:
        begun = None
        try:
            if self._file is None or self._size > LARGEST_PART:
                self._close_file()
                takes_folder().mkdir(parents=True, exist_ok=True)
                begun = next(free_names(takes_folder(), dated(title), ".take"))
                self._file, self._size = begun.open("xb", buffering=0), 0
                self._size += self._file.write(take.as_lines([take.header(), *opening]))
                prune()
            self._size += self._file.write(take.as_lines(rows))
            self._writes += 1
            if not self._writes % _SYNC_EVERY:
                os.fsync(self._file.fileno())
        except OSError as error:
            if self._file:
                self._file.close()
            self._file = None
            raise PerformError(
                f"the take cannot be logged in {takes_folder()}: {error.strerror}"
            ) from None
        return begun

    def _close_file(self) -> None:
        if self._file:
            with self._file:
                os.fsync(self._file.fileno())
        self._file = None

    def _begun(self, path: Path | None) -> None:
        self._is_failing = False
        if path:
            self._around.report(Logging(str(path)))
            self._around.tell(f"logging the take to {path}")

    def _failed(self, error: PerformError) -> None:
        if not self._is_failing:
            self._around.warn(error)
        self._is_failing = True


def _note_standing(standing: dict[object, Row], rows: list[Row]) -> None:
    for row in rows:
        if row[0] == "run":
            standing.clear()
        elif row[0] == "text":
            standing["text"] = row
        elif row[0] == "change":
            standing[row[2], row[3], row[5]] = row


def _opening(standing: dict[object, Row], beat: float) -> list[Row]:
    """The text and the settings in force, for a reader who joins at `beat`."""
    at = beat_text(max(0, beat))
    return [["opening", [[row[0], at, *row[2:]] for row in standing.values()]]] if standing else []
