"""The journal: all that a performance has made, in memory, as lines of a take (its log file).

The conductor sends each entry to its client, and both add it to a journal of their own. Whichever
of the two dies, the other has what is not yet on the disk. This needs none of the engine.
"""

from collections import deque
from collections.abc import Iterable
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from perform.files.take.lines import TakeRow, as_lines, decoded, read_lines
from perform.live.port.protocol import BeatMap

MOST_BARS_KEPT = 64
_MOST_ENTRIES_KEPT = 50_000
RESUMABLE = (b'["state"', b'["phrase"', b'["forget"', b'["marks"', b'["inherited"')
"""How the lines begin that a later performance can go on from."""
_STEERING = (b'["move"', b'["hold"', b'["held"', b'["redraw"')
_SILENT = (*RESUMABLE, *_STEERING, b'["heard"', b'["reply"', b'["won"', b'["marked"')
"""How the lines begin that make no sound, which a recording leaves out."""
_SUMMARIZED = (*RESUMABLE, b'["run"', b'["end"', b'["text"', b'["change"')


class TakePosition(NamedTuple):
    """The take's present file, its size, and how many bytes of the journal are on the disk."""

    path: str | None = None
    size: int = 0
    stored: int = 0


class Checkpoint(NamedTuple):
    """The conductor's state as it made an entry. Only a restart needs this, so no take has it."""

    take: TakePosition = TakePosition()
    beats: BeatMap = BeatMap(0.0, 0.0, 120.0, False)
    first_barline: float = 0.0
    bar: float = 4.0
    plays: bool = True
    """Whether it is meant to be playing, even if it has yet to start."""
    is_playback: bool = False
    output: str | None = None
    input: str | None = None
    styles: tuple[str, ...] = ()
    commands: int = 0
    """How many of its client's commands it has obeyed."""
    port_reports: int = 0
    """How many of the port process's reports it has taken in."""
    phrased_until: float = -inf
    """When the last note began that is in a phrase."""


class Entry(NamedTuple):
    """New lines for the journal, with the conductor's state after them.

    `texts` are the playing piece's files by their paths, if they have changed.
    """

    lines: str
    checkpoint: Checkpoint
    texts: dict[str, str] | None = None


class AllSaved(NamedTuple):
    """A report that the conductor has written all the files that are written on leaving."""


class Summary:
    """The state that some lines of a take add up to, for a reader who joins after them."""

    def __init__(self) -> None:
        self.state: TakeRow | None = None
        self.phrases: list[bytes] = []
        self.marks: dict[str, TakeRow] = {}
        self.has_ended = False
        self.inherited = 0
        """How many of the phrases came from an earlier performance."""
        self._in_force: dict[object, TakeRow] = {}

    @classmethod
    def of_take(cls, path: Path) -> "Summary":
        """Return the summary of a whole take file."""
        summary = cls()
        summary.add(read_lines(path))
        return summary

    def add(self, lines: Iterable[bytes]) -> None:
        """Update the summary with the next lines."""
        for line in lines:
            row: Any = decoded(line) if line.startswith(_SUMMARIZED) else None
            match row:
                case ["run"]:
                    self._in_force.clear()
                    self.has_ended = False
                case ["end", _]:
                    self.has_ended = True
                case ["text", *_]:
                    self._in_force["text"] = row
                case ["change", _, str(voice), str(kind), _, int(controller)]:
                    self._in_force[voice, kind, controller] = row
                case ["state", _]:
                    self.state = row
                case ["phrase", *_]:
                    self.phrases.append(line)
                case ["forget"]:
                    del self.phrases[-1:]
                    self.inherited = min(self.inherited, len(self.phrases))
                case ["marks", str(file), *_]:
                    self.marks[file] = row
                case ["inherited", int(count)]:
                    self.inherited = count

    def opening(self, beat: str) -> bytes:
        """Return a line with the text and settings in force, for a reader who joins at `beat`."""
        rows = [[row[0], beat, *row[2:]] for row in self._in_force.values()]
        return as_lines([["opening", rows]] if rows else [])

    def work(self) -> bytes:
        """Return the lines that a later performance can go on from."""
        rows = [*filter(None, [self.state]), *self.marks.values()]
        rows += [["inherited", self.inherited]] if self.inherited else []
        return b"".join(line + b"\n" for line in self.phrases) + as_lines(rows)


class Journal:
    """The lines that are not yet on the disk, those of the last bars, and summaries of the rest.

    It holds every line only if it `records`, which means that there is a recording to write.
    """

    def __init__(self, records: bool) -> None:
        self.checkpoint = Checkpoint()
        self.texts: dict[str, str] = {}
        self.latest = Summary()
        self.stored = Summary()
        """Of the lines that are on the disk, which `unstored` follows."""
        self.unstored = bytearray()
        self.recording = bytearray() if records else None
        self.steering = bytearray()
        """The moves, holds and redraws of this run."""
        self.has_notes = False
        self.needs_take = False
        """Whether it has notes that no take has: to listen to one makes no other."""
        self._recent: deque[tuple[float, bytes]] = deque()
        self._before_recent = Summary()
        self._beats_played = 0.0

    def add(self, entry: Entry) -> None:
        """Add an entry's lines, and drop those that its checkpoint says are now on the disk."""
        before, lines = self.checkpoint, entry.lines.encode()
        self.checkpoint, self.texts = entry.checkpoint, entry.texts or self.texts
        if newly_stored := self.checkpoint.take.stored - before.take.stored:
            self.stored.add(bytes(self.unstored[:newly_stored]).splitlines())
            del self.unstored[:newly_stored]
        if before.beats.running and self.checkpoint.beats.running:  # else it may have jumped
            self._beats_played += max(0, self.checkpoint.beats.beat - before.beats.beat)
        if not lines:
            return
        self.unstored += lines
        each_line = lines.splitlines()
        for line in each_line:
            if line.startswith(_STEERING):
                self.steering += line + b"\n"
            elif line.startswith(b'["run"'):
                self.steering.clear()
        lines = b"".join(line + b"\n" for line in each_line if not line.startswith(_SILENT))
        if self.recording is not None:
            self.recording += lines
        self.latest.add(each_line)
        has_played, has_sent = b'["played"' in lines, b'["notes"' in lines
        self.has_notes |= has_played or has_sent
        self.needs_take |= has_played or (has_sent and not self.checkpoint.is_playback)
        self._keep_recent(lines)

    def add_rows(self, rows: Iterable[TakeRow]) -> None:
        """Add rows under the present checkpoint."""
        self.add(Entry(as_lines(rows).decode(), self.checkpoint))

    def _keep_recent(self, lines: bytes) -> None:
        recent = self._recent
        since = self._beats_played - (MOST_BARS_KEPT + 2) * self.checkpoint.bar
        recent.append((self._beats_played, lines))
        while recent[0][0] < since or len(recent) > _MOST_ENTRIES_KEPT:
            self._before_recent.add(recent.popleft()[1].splitlines())

    def last_bars(self) -> bytes:
        """Return lines that play back alone, and reach at least `MOST_BARS_KEPT` bars back."""
        return b"".join([self._before_recent.opening("0"), *(lines for _, lines in self._recent)])
