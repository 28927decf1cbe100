"""Logs the take as the performance goes: what the port really sent, and all that led to it."""

from pathlib import Path

from perform.api.takes import recording_of
from perform.errors import PerformError
from perform.files.atomic import free_names
from perform.files.take import format as take
from perform.files.take.folder import MOST_BYTES, MOST_TAKES, dated, prune, takes_folder
from perform.files.take.lines import LARGEST_TAKE, TakeRow, as_lines, beat_text, rows_of
from perform.live.conductor.handover import Version
from perform.live.conductor.services import ErrorGuard, Services
from perform.live.messages import Logging, Plan
from perform.live.recording.journal import (
    MOST_BARS_KEPT,
    Checkpoint,
    Entry,
    Journal,
    Summary,
    TakePosition,
)
from perform.live.recording.save_on_exit import save_all
from perform.live.recording.take_file import TakeFile
from perform.music.beat import Ticks
from perform.music.notes import Heading
from perform.wording import counted

_MOST_AT_A_TIME = 1_000_000  # bytes
_DISK_SECONDS = 8.0  # on leaving, a disk that takes longer than this has hung
_URGENT = frozenset({"run", "text", "end", "phrase", "forget", "marks"})


class TakeLog:
    """The rows of the take, on their way to the journal, the client's copy of it, and the disk.

    One write is under way at a time. What the disk has not taken is tried again with the next.
    """

    def __init__(self, services: Services, journal: Journal, logs: bool) -> None:
        self.journal = journal
        self.is_urgent = False
        """Whether a row is waiting that the port process could not make good after a crash."""
        self._services, self._logs = services, logs
        self._file = TakeFile(journal.checkpoint.take)
        self._position = journal.checkpoint.take
        self._waiting: list[TakeRow] = []
        self._texts: dict[str, str] | None = None
        self._title = ""
        self._events_logged = 0
        self._is_writing = self._is_failing = False

    def add(self, row: TakeRow) -> None:
        """Add a row to the next entry."""
        self._waiting.append(row)
        self.is_urgent |= row[0] in _URGENT

    def mark_urgent(self) -> None:
        """Have the next entry made at once."""
        self.is_urgent = True

    def add_earlier(self, earlier: Summary) -> None:
        """Begin with the phrases and marks of another take, so that this one stands alone."""
        self._waiting[:0] = [row for _, row in rows_of(earlier.work().splitlines())]

    def begin_run(self) -> None:
        """Log that the transport has been put somewhere, with a new timeline."""
        self._events_logged = 0
        self.add(["run"])

    def add_text(self, version: Version, heading: Heading, at: Ticks) -> None:
        """Log a text that takes over at tick `at`, and keep its sources for after a crash."""
        piece, self._title = version.piece, heading.title
        source, when = piece.grammar.source, (take.beats(at), take.beats(version.start))
        name = Path(source.name).name  # takes are shared, and the folders name the user
        self.add(["text", *when, version.seed, name, source.text, take.heading_fields(heading)])
        sources = [source, piece.patch.table.source] if piece.patch.table else [source]
        self._texts = {str(self._services.folder / each.name): each.text for each in sources}

    def add_timeline(self, version: Version) -> None:
        """Log the moves and the models' notes that are new."""
        events = version.timeline.events[self._events_logged :]
        self._events_logged += len(events)
        self._waiting += map(take.timeline_row, [*events, *version.timeline.written])
        version.timeline.written.clear()

    def write(self, checkpoint: Checkpoint) -> None:
        """Enter the waiting rows in the journal, and start writing to the disk what it lacks."""
        self._enter(checkpoint)
        if self._has_lines_to_store():
            self._store(self.journal.unstored.find(b"\n", _MOST_AT_A_TIME) + 1 or None)

    def _has_lines_to_store(self) -> bool:
        """Return whether to write. The file is begun by the first note, so silence leaves none."""
        journal = self.journal
        return bool(self._logs and journal.needs_take and journal.unstored and not self._is_writing)

    def _enter(self, checkpoint: Checkpoint) -> None:
        entry = Entry(
            as_lines(self._waiting).decode(), checkpoint._replace(take=self._position), self._texts
        )
        self._waiting, self._texts, self.is_urgent = [], None, False
        if entry.lines or entry.checkpoint != self.journal.checkpoint:
            self._services.report(entry)
            self.journal.add(entry)

    def _store(self, most: int | None) -> None:
        lines, before, title = bytes(self.journal.unstored[:most]), self.journal.stored, self._title

        def write() -> list[Path]:
            path = self._file.position.path
            self._file.write(lines, before, takes_folder(), title)
            return prune() if self._file.position.path != path else []

        self._is_writing = True
        self._services.writing.run(write, self._stored, self._failed, urgent=False)

    def _stored(self, pruned: list[Path]) -> None:
        before, self._position = self._position, self._file.position
        if (path := self._position.path) and path != before.path:
            self.is_urgent = True
            self._services.report(Logging(path))
            self._services.tell(f"logging the take to {path}")
        elif self._is_failing:
            self._services.tell("the take is being logged again, with nothing missing")
        if pruned:
            self._services.tell(
                f"removed {counted(len(pruned), 'old take')}, up to {pruned[0].name}, to stay "
                f"within {MOST_TAKES:,} takes and {MOST_BYTES // 10**6} MB; rename one to keep it"
            )
        self._is_writing = self._is_failing = False

    def _failed(self, error: PerformError) -> None:
        if not self._is_failing:
            self._services.warn(f"{error}; it is held in memory until it can be")
        if len(self.journal.unstored) > LARGEST_TAKE // 2:
            self._services.warn("the take is too long to hold any longer, so it begins again")
            self._file.close()
            stored = self._position.stored + len(self.journal.unstored)
            self._file = TakeFile(TakePosition(stored=stored))
        self._position, self._is_writing, self._is_failing = self._file.position, False, True

    def keep(self, bars: int, beat: float) -> None:
        """Write the last bars to a MIDI file in the folder that the user is in."""
        if not 1 <= bars <= MOST_BARS_KEPT:
            raise PerformError(f"keep takes from 1 to {MOST_BARS_KEPT} bars; the take has the rest")
        lines = self.journal.last_bars() + as_lines([["end", beat_text(beat)]])
        stem = dated(self._title)

        def write() -> Path:
            path = next(free_names(self._services.folder, stem, ".mid"))
            recording_of(lines, bars).write(path)
            return path

        def written(path: Path) -> None:
            self._services.tell(f"kept the last {bars} bars in {path}")

        self._services.writing.run(write, written, self._services.warn)

    def close(self, plan: Plan, guard: ErrorGuard) -> str | None:
        """Finish the take, write the files that the plan asks for, and return any problem."""
        if disk_answers := self._finish_writing(guard):
            self._enter(self.journal.checkpoint)
            if self._has_lines_to_store():  # one more try at all that is left
                self._store(None)
            disk_answers = self._finish_writing(guard)
        self._enter(self.journal.checkpoint)
        if not self._is_writing:
            self._file.close()
        return save_all(plan, self.journal, self._services.report, disk_answers)

    def _finish_writing(self, guard: ErrorGuard) -> bool:
        writing = self._services.writing
        is_done = writing.wait(_DISK_SECONDS)
        while writing.has_finished:
            guard(writing.finish)
        return is_done
