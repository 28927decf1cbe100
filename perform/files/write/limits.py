"""Refuses a render that is too long for its format as soon as that is plain, not at its end."""

from collections.abc import Callable, Iterable, Iterator
from math import inf
from pathlib import Path
from typing import NamedTuple

from perform.derive.passages import MOST_NOTES
from perform.errors import too_long
from perform.files.write.formats import Destination, checked_format
from perform.language import syntax as s
from perform.music.bars import BarGrid
from perform.music.beat import Ticks, float_beats
from perform.music.notes import Heading, Passage

SAMPLE_NOTES = 30_000
_MARGIN = 1.1  # a forecast this close to a limit may be wrong, so the writer decides


class Limits(NamedTuple):
    what: str
    notes: int = MOST_NOTES
    bars: float = inf
    seconds: float = inf


def limits_of(out: Destination | None) -> Limits:
    """The writers are slow to import, so only the one that will be used is."""
    kind = checked_format(Path(out)) if isinstance(out, str | Path) else None
    if kind in (".musicxml", ".mxl"):
        from perform.files.notation import tones

        return Limits("a score", tones.MOST_NOTES, tones.MOST_BARS)
    if kind in (".png", ".svg"):
        from perform.files.pictures import note_columns, systems

        return Limits("a picture", note_columns.MOST_NOTES, systems.MOST_BARS)
    if kind == ".wav":
        from perform.files.write.wav import LONGEST_SECONDS

        return Limits("a WAV file", seconds=LONGEST_SECONDS)
    return Limits("a render")


def within(
    limits: Limits,
    grammar: s.Grammar,
    heading: Heading,
    passages: Iterable[Passage],
    bars: int | None,
    is_endless: Callable[[], bool],
) -> Iterator[Passage]:
    """The same passages. An endless piece is taken to go on for `bars` as its opening does."""
    notes, seconds, tempo = 0, 0.0, float(heading.tempo)
    since: Ticks = 0
    end, hours = BarGrid.played(heading).barline(bars or 0), f"{limits.seconds / 3600:.1f} hours"
    if bars and bars > limits.bars and is_endless():
        raise too_long(limits.what, f"{limits.bars:,} bars")
    if float_beats(end) * 60 / tempo > limits.seconds and _keeps_tempo(grammar) and is_endless():
        raise too_long(limits.what, hours)
    for passage in passages:
        notes += len(passage.events)
        for change in passage.changes:
            if change.kind == "tempo":
                seconds += float_beats(change.start - since) * 60 / tempo
                since, tempo = change.start, float(change.value)
        elapsed = seconds + float_beats(passage.end - since) * 60 / tempo
        scale = float(end / passage.end) / _MARGIN if passage.end and notes >= SAMPLE_NOTES else 0
        if elapsed > limits.seconds or (elapsed * scale > limits.seconds and is_endless()):
            raise too_long(limits.what, hours)
        if scale > 1 and notes * scale > limits.notes and is_endless():
            raise too_long(limits.what, f"{limits.notes:,} notes")
        yield passage


def _keeps_tempo(grammar: s.Grammar) -> bool:
    nodes = (node for rule in grammar.rules.values() for node in s.walk(*rule.productions))
    return not any(isinstance(node, s.ChangeItem) and node.kind == "tempo" for node in nodes)
