"""Writes a journal's lines to the take's file, and goes on in a new file when it must."""

import re
from pathlib import Path
from time import monotonic

from perform.errors import PerformError
from perform.files.atomic import LineLog, free_names, make_private_folder
from perform.files.take.folder import dated, find_take
from perform.files.take.format import number
from perform.files.take.lines import as_lines, beat_text, header
from perform.live.recording.journal import RESUMABLE, Summary, TakePosition

LARGEST_PART = 50_000_000
_SYNC_SECONDS = 5.0
_BEATS_BEFORE = 8  # a note of the player's is logged when it ends, so it may lie further back
_FIRST_BEAT = re.compile(rb'^\["(?:notes",\[\[\d+,|[a-z]+",)"(\d+(?:/\d+)?)"', re.MULTILINE)


class TakeFile:
    """A take's file, open for appending.

    A take that outgrows `LARGEST_PART` goes on in a new part, so old parts can be pruned.
    """

    def __init__(self, position: TakePosition) -> None:
        self.position = position
        self._log: LineLog | None = None
        self._synced_at = monotonic()

    def write(self, lines: bytes, before: Summary, folder: Path, title: str) -> None:
        """Add the lines that follow those of `before`. `position` counts those that fitted."""
        try:
            if log := self._log_with_room(lines):
                self._append(log, lines)
            else:
                self._begin_part(lines, before, folder, title)
        except OSError as error:
            raise PerformError(f"the take cannot be logged in {folder}: {error.strerror}") from None

    def _log_with_room(self, lines: bytes) -> LineLog | None:
        """Return the file, unless a new part is due. It stays open, so that it can be renamed."""
        name, size, _ = self.position
        if self._log is None and name and (path := find_take(Path(name))):
            self._log = LineLog(path, size)  # an earlier conductor began it
            if not self._log.goes_on_with(lines):
                self.close()
        log = self._log
        return log if log and log.size <= LARGEST_PART and not log.is_deleted else None

    def _append(self, log: LineLog, lines: bytes) -> None:
        path, size, stored = self.position
        is_resumable = any(start in lines for start in RESUMABLE)
        if sync := is_resumable or monotonic() > self._synced_at + _SYNC_SECONDS:
            self._synced_at = monotonic()
        try:
            log.append(lines, sync)
        finally:
            self.position = TakePosition(path, log.size, stored + log.size - size)

    def _begin_part(self, lines: bytes, before: Summary, folder: Path, title: str) -> None:
        make_private_folder(folder)
        path = next(free_names(folder, dated(title), ".take"))
        first = _FIRST_BEAT.search(lines)
        beat = max(0, float(number(first[1].decode())) - _BEATS_BEFORE) if first else 0
        start = as_lines([header(path.name)]) + before.work() + before.opening(beat_text(beat))
        log = LineLog.create(path, start + lines)
        self.close()
        self._log = log
        self.position = TakePosition(str(path), log.size, self.position.stored + len(lines))

    def close(self) -> None:
        """Close the file. A later `write` opens it again."""
        if self._log:
            self._log.close()
        self._log = None
