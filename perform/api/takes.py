"""Gives back what was heard in a performance, whole or just its last bars."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from perform.api.rendition import Rendering
from perform.errors import PerformError
from perform.files.take import Row, read_rows
from perform.files.take_folder import latest_take
from perform.files.take_playback import Playback, play_back
from perform.music.beat import Ticks
from perform.music.score import Passage, Section


def join_takes(paths: Sequence[Path]) -> Rendering:
    """The notes that were sent in some takes, one after another."""
    if not paths:
        raise PerformError("no take was logged, so there is nothing to write")
    heading, seed, passages, _ = play_back(
        (row for path in paths for row in read_rows(path)), str(paths[-1])
    )
    return Rendering(heading, seed, lambda _: passages, tuple(paths))


def keep(take: Path | None = None, bars: int = 8) -> Rendering:
    """The last bars of a take, by default the latest, with the performer's own notes."""
    take = take or latest_take()
    return _last(play_back(read_rows(take), str(take), with_player=True), bars, (take,))


def keep_rows(rows: Iterable[Row], bars: int) -> Rendering:
    return _last(play_back(enumerate(rows), "the take", with_player=True), bars, ())


def _last(playback: Playback, bars: int, inputs: tuple[Path, ...]) -> Rendering:
    """So many whole bars, and the one that was under way. Silence at the end does not count."""
    heading, seed, passages, stopped = playback
    starts = [passage.events[-1][0] for passage in passages if passage.events]
    if not starts:
        raise PerformError("nothing has been played yet")
    behind = list(islice(_barlines_back(heading.sections, starts[-1]), bars + 1))
    is_complete = stopped >= behind[0][0] + behind[0][1].meter.bar
    start, first = behind[: bars + (not is_complete)][-1]
    later = [
        each._replace(start=each.start - start) for each in heading.later if each.start > start
    ]
    kept = [_moved_back(passage, start) for passage in passages]
    return Rendering(heading.in_sections([first, *later]), seed, lambda _: kept, inputs)


def _barlines_back(sections: Sequence[Section], time: Ticks) -> Iterator[tuple[Ticks, Section]]:
    """The barlines up to `time`, latest first."""
    for section in reversed(sections):
        while time >= section.start:
            barline = time - (time - section.start) % section.meter.bar
            yield barline, section
            time = barline - 1


def _moved_back(passage: Passage, by: Ticks) -> Passage:
    """Earlier notes are dropped, and earlier changes gather at the start."""
    events = [(event[0] - by, *event[1:]) for event in passage.events if event[0] >= by]
    earlier = {
        (each.voice, each.kind, each.controller): each._replace(start=0)
        for each in passage.changes
        if each.start < by
    }
    later = [each._replace(start=each.start - by) for each in passage.changes if each.start >= by]
    return Passage(events, [*earlier.values(), *later], max(0, passage.end - by), passage.swing)
