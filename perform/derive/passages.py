"""Derives a piece from start to finish, or for so many bars, a passage at a time."""

from collections.abc import Callable, Iterable, Iterator
from math import inf

from perform.derive.derivation import Derivation
from perform.derive.limits import FOREVER
from perform.derive.size import Size
from perform.errors import PerformError
from perform.music.beat import Ticks
from perform.music.notes import NoteEvent, Passage

BARS_OF_AN_ENDLESS_PIECE = 64
MOST_BARS = 1_000_000
MOST_NOTES = 10_000_000
_STEPS_A_PASSAGE = 20_000
_STEPS_TO_FIND_AN_END = 5_000_000


def passages(
    derivation: Derivation,
    bars: int | None,
    size: Callable[[], Size],
    remark: Callable[[str], object],
) -> Iterator[Passage]:
    """Yield a piece's passages in order, up to its end or for so many `bars`.

    Without `bars`, a piece that ends is never cut, and `remark` is told if one is.
    """
    grid = derivation.bars
    if bars is not None:
        if not 1 <= bars <= MOST_BARS:
            raise PerformError(f"the number of bars is from 1 to {MOST_BARS:,}, not {bars}")
        yield from _until(derivation, grid.barline(bars))
        return
    items, ends, seems_endless = size()
    stop = grid.barline(BARS_OF_AN_ENDLESS_PIECE)
    advice = f"so it stops at {BARS_OF_AN_ENDLESS_PIECE} bars; --bars sets another length"
    if items == inf:
        yield from _until(derivation, stop)
        if derivation.end is None or derivation.end > stop:
            remark(f"the piece is endless, {advice}")
    elif items > MOST_NOTES:
        raise _too_long(derivation)
    elif ends:
        yield from _until(derivation, FOREVER)
    else:
        found, end, most = [], FOREVER, _STEPS_TO_FIND_AN_END + 20 * items
        if seems_endless:
            end, most = grid.barline(MOST_BARS) // 1, most // 10
        for passage in _until(derivation, end):
            found.append(passage)
            gives_up = derivation.steps > most or passage.end >= end
            if gives_up and stop < passage.end and derivation.end is None:
                passed = grid.bar_at(passage.end).number
                remark(f"the piece had not ended after {passed:,} bars, {advice}")
                found = list(cut_at(found, stop))
                break
        yield from found


def _until(derivation: Derivation, end: Ticks) -> Iterator[Passage]:
    notes = 0
    while True:
        passage = derivation.advance(end, _STEPS_A_PASSAGE)
        notes += len(passage.events)
        if notes > MOST_NOTES or derivation.steps > 50 * MOST_NOTES:
            raise _too_long(derivation)
        if end == FOREVER:
            _check_length(derivation)
        if derivation.last_sound > end:
            passage = next(cut_at([passage], end))
        if derivation.end is not None or derivation.reached >= end:
            yield passage._replace(end=min(end, end if derivation.end is None else derivation.end))
            return
        yield passage


def cut_at(passages: Iterable[Passage], end: Ticks) -> Iterator[Passage]:
    """Yield what starts before `end`, with the notes that cross it cut there."""
    for passage in passages:
        # Bare tuples (start, voice, pitch, length…): naming every note slows a short render by 10%.
        events = [
            each if each[0] + each[3] <= end else _cut(NoteEvent(*each), end)
            for each in passage.events
            if each[0] < end
        ]
        changes = [change for change in passage.changes if change.start < end]
        chords = [chord for chord in passage.chords if chord.start < end]
        yield Passage(events, changes, min(passage.end, end), passage.swing, chords)
        if passage.end >= end:
            return


def _cut(note: NoteEvent, end: Ticks) -> NoteEvent:
    return note._replace(length=end - note.start, legato=1)


def _check_length(derivation: Derivation) -> None:
    end = derivation.end if derivation.reached == FOREVER else derivation.reached
    if max(end or 0, derivation.last_sound) > derivation.bars.barline(MOST_BARS):
        raise _too_long(derivation, f"{MOST_BARS:,} bars")


def _too_long(
    derivation: Derivation, most: str = f"{MOST_NOTES:,} notes and rests"
) -> PerformError:
    grammar = derivation.grammar
    return grammar.source.error(
        grammar.rules[grammar.start].at,
        f"{grammar.start} comes to more than {most}, which is too many for one file: "
        "take its opening with --bars",
    )
