"""Gives back what was heard in a performance, whole or just its last bars."""

from collections.abc import Callable
from pathlib import Path

from perform.api.render import Rendering
from perform.errors import PerformError
from perform.files.take.folder import latest_take
from perform.files.take.lines import read_rows, rows_of
from perform.files.take.playback import LoadedTake, play_back
from perform.music.bars import BarGrid
from perform.music.beat import Ticks
from perform.music.notes import Passage, named


def recording_of(lines: bytes, bars: int | None = None) -> Rendering:
    """Return the music in some lines of a take, or its last bars, with the performer's notes."""
    take = play_back(rows_of(lines.splitlines()), "the take", with_player=True)
    return _last(take, bars, ()) if bars else _recording(take, ())


def keep(take: Path | None = None, bars: int = 8) -> Rendering:
    """Return the last bars of a take, by default the latest, with the performer's own notes."""
    path = take or latest_take()
    return _last(play_back(read_rows(path), str(path), with_player=True), bars, (path,))


def _recording(take: LoadedTake, inputs: tuple[Path, ...]) -> Rendering:
    def passages(remark: Callable[[str], object]) -> list[Passage]:
        for warning in take.warnings:
            remark(warning)
        return take.passages

    return Rendering(take.heading, take.seed, passages, inputs, is_recording=True)


def _last(take: LoadedTake, bars: int, inputs: tuple[Path, ...]) -> Rendering:
    """So many whole bars, and the one that was under way. Silence at the end does not count."""
    heading, _, passages, stopped, _ = take
    starts = [named(passage.events[-1]).start for passage in passages if passage.events]
    if not starts:
        raise PerformError("nothing has been played yet")
    grid = BarGrid.played(heading)
    last = grid.bar_at(starts[-1])
    is_complete = stopped >= last.end
    _, start, _, first = grid.bar(max(0, last.number + is_complete - bars))
    later = [
        each._replace(start=each.start - start) for each in heading.later if each.start > start
    ]
    kept = [_moved_back(passage, start) for passage in passages]
    heading = heading.in_sections([first, *later])
    return _recording(take._replace(heading=heading, passages=kept), inputs)


def _moved_back(passage: Passage, by: Ticks) -> Passage:
    """Earlier notes are dropped, and earlier changes gather at the start."""
    events = [note._replace(start=note.start - by) for note in passage.notes if note.start >= by]
    earlier = {
        (each.voice, each.kind, each.controller): each._replace(start=0)
        for each in passage.changes
        if each.start < by
    }
    later = [each._replace(start=each.start - by) for each in passage.changes if each.start >= by]
    return Passage(events, [*earlier.values(), *later], max(0, passage.end - by), passage.swing)
