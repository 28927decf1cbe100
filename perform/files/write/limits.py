"""Refuses a render that is too long for its format as soon as that is plain, not at its end."""

from collections.abc import Callable, Iterable, Iterator

from perform.derive.passages import MOST_NOTES
from perform.errors import too_long
from perform.files.write.formats import Limits
from perform.language import syntax as s
from perform.music.bars import BarGrid
from perform.music.beat import Ticks, float_beats
from perform.music.notes import Heading, Passage

SAMPLE_NOTES = 30_000
_MARGIN = 1.1  # a forecast this close to a limit may be wrong, so the writer decides


def within(
    limits: Limits,
    grammar: s.Grammar,
    heading: Heading,
    passages: Iterable[Passage],
    bars: int | None,
    is_endless: Callable[[], bool],
) -> Iterator[Passage]:
    """Yield the same passages, but raise as soon as they are bound to pass the `limits`.

    An endless piece is taken to go on for `bars` as its opening does.
    """
    notes, seconds, tempo = 0, 0.0, float(heading.tempo)
    since: Ticks = 0
    most_notes = min(limits.notes, MOST_NOTES)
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
        if scale > 1 and notes * scale > most_notes and is_endless():
            raise too_long(limits.what, f"{most_notes:,} notes")
        yield passage


def _keeps_tempo(grammar: s.Grammar) -> bool:
    nodes = (node for rule in grammar.rules.values() for node in s.walk(*rule.productions))
    return not any(isinstance(node, s.ChangeItem) and node.kind == "tempo" for node in nodes)
