"""The steps from works to the text of a grammar that reproduces them."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil, inf, isclose
from typing import NamedTuple

from perform.errors import PerformError
from perform.language.parse import LONGEST_TEXT
from perform.models.analysis.quantize import work_on_grid
from perform.models.induction.exact.costs import WordCosts
from perform.models.induction.exact.index import SearchIndex
from perform.models.induction.exact.keys import in_middle_octaves, key_for
from perform.models.induction.exact.layout import Layout
from perform.models.induction.exact.lines import split_into_lines
from perform.models.induction.exact.motifs import Matcher
from perform.models.induction.exact.search import search
from perform.music.beat import to_beats
from perform.music.general_midi import BEND, CONTROLLER, DRUM_CHANNEL
from perform.music.notes import Note, Voice
from perform.music.work import ScoreBars, Work, distinct_names
from perform.progress import Progress

MOST_NOTES = 100_000
_SHORT_LENGTH = Fraction(1, 16)  # beats, for a recorded note that has no length


class ExactGrammar(NamedTuple):
    """The text of a learned grammar, and the number of notes that it plays."""

    text: str
    notes: int
    warnings: list[str]
    """What was not kept."""


def exact_grammar(
    works: Sequence[Work], title: str, progress: Progress | None = None
) -> ExactGrammar:
    """Learn a grammar that plays the works note for note.

    Several works are played in turn, and share their motifs.
    """
    if (count := sum(len(work.notes) for work in works)) > MOST_NOTES:
        raise PerformError(
            f"an exact grammar holds at most {MOST_NOTES:,} notes, and {title} has {count:,}: "
            "choose a --part, or fewer works"
        )
    gridded = [work_on_grid(work) for work in works]
    work = replace(_in_turn([_sounding(work) for work in gridded]), title=title)
    if not work.notes:
        raise PerformError(f"{title} has no notes to learn from")
    lines, levelled = split_into_lines(work)
    bars = ScoreBars.of(work)
    key = key_for(lines, bars, work.key)
    index = SearchIndex(list(in_middle_octaves(lines, key)), bars)
    bodies = search(Matcher(index, key, WordCosts()), progress)
    text = Layout(work, key, index, bodies).text()
    if len(text) > LONGEST_TEXT:
        raise PerformError(
            f"{title} repeats too little to fit in a grammar's {LONGEST_TEXT:,} characters: "
            "choose a --part, or fewer works"
        )
    warnings = []
    if any(new is not old for new, old in zip(gridded, works, strict=True)):
        warnings.append("the playing was put on a grid")
    tempos = [each.tempo for each in gridded]
    for new, old in zip(gridded, works, strict=True):
        if new is old:
            tempos += [tempo for _, tempo in old.tempo_changes()]
    if not isclose(min(tempos), max(tempos), rel_tol=0.002):
        warnings.append("only the opening tempo is kept")
    if any(map(_moves_controls, works)):
        warnings.append("pedals, controllers and bends are left out")
    if graces := count - len(work.notes):
        warnings.append(f"grace notes are left out: {graces:,}")
    if levelled:
        warnings.append(f"velocities change too often to be written in {', '.join(levelled)}")
    return ExactGrammar(text, len(work.notes), warnings)


def _moves_controls(work: Work) -> bool:
    """Return whether a controller or bend comes after the first note.

    Those up to the first note only set the sound up, as nearly every MIDI file does.
    """
    first = work.played[0].start if work.played else inf
    return any(
        seconds > first and message[0] & 0xF0 in (CONTROLLER, BEND)
        for seconds, message in work.recording or ()
    )


def _sounding(work: Work) -> Work:
    """Drop a score's grace notes, or give a length to recorded notes that have none."""
    if work.recording is None:
        return work.keeping(index for index, note in enumerate(work.notes) if note.length)
    notes = (note if note.length else note._replace(length=_SHORT_LENGTH) for note in work.notes)
    return replace(work, notes=tuple(notes))


def _in_turn(works: Sequence[Work]) -> Work:
    """Join the works end to end, each from a new bar.

    Top parts make one voice, second parts another, and so do drums.
    """
    if len(works) == 1:
        return works[0]
    parts: dict[tuple[int, bool], Voice] = {}
    for work in works:
        for rank, part in enumerate(work.parts):
            parts.setdefault((rank, part.channel == DRUM_CHANNEL), part)
    names = dict(zip(parts, distinct_names(part.name for part in parts.values()), strict=True))
    notes: list[Note] = []
    start, bar = Fraction(0), to_beats(works[0].meter.bar)
    for work in works:
        voices = {
            part.name: names[rank, part.channel == DRUM_CHANNEL]
            for rank, part in enumerate(work.parts)
        }
        notes += [
            note._replace(beat=start + note.beat, voice=voices[note.voice]) for note in work.notes
        ]
        start += bar * ceil(max((note.beat + note.length for note in work.notes), default=0) / bar)
    renamed = tuple(part._replace(name=names[place]) for place, part in parts.items())
    return replace(works[0], parts=renamed, notes=tuple(notes), played=(), barlines=())
