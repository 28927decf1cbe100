"""Writes a cell as text: a run of notes, or lines that sound together."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from perform.models.induction.style.cells import DRUM_VOICE, Cell, CellNote
from perform.models.induction.text import (
    DRUM_WORDS,
    REST,
    ScaleDegree,
    Timed,
    as_item,
    chord_text,
    degree_text,
    run_text,
)
from perform.music.beat import Ticks, to_beats
from perform.music.key import MusicalKey
from perform.music.notes import Voice
from perform.music.pitch import note_name

_LOWEST_NAMED, _MANY = 12, 4


def cell_text(cell: Cell, key: MusicalKey, voices: Sequence[Voice]) -> str:
    """Write a cell in the grammar language.

    Lines are joined by ``&``, so the text needs brackets before an operator can take it.

    There is a line break between voices, which the layout may keep or not.
    """
    tracks: dict[tuple[bool, int], list[CellNote]] = defaultdict(list)
    for note in cell.notes:
        is_drum = note.voice == DRUM_VOICE
        tracks[is_drum, note.step if is_drum else note.voice].append(note)
    texts = []
    for (is_drum, number), notes in sorted(tracks.items()):
        runs = [_run(line, cell.length, key) for line in _lines(notes)]
        if is_drum or len(voices) == 1:
            texts += runs
        else:
            texts.append(f"voice({voices[number].name}) {as_item(' & '.join(runs))}")
    return "\n& ".join(texts) or _run([], cell.length, key)


def _lines(notes: Sequence[CellNote]) -> list[list[list[CellNote]]]:
    """Chords in as few lines as will hold them without overlap."""
    lines: list[list[list[CellNote]]] = []
    ordered = sorted(notes, key=lambda note: (note.start, note.length))
    for (start, _), chord in groupby(ordered, lambda note: (note.start, note.length)):
        line = next((line for line in lines if line[-1][0].end <= start), None)
        if line is None:
            lines.append(line := [])
        line.append(list(chord))
    return lines


def _run(chords: Sequence[Sequence[CellNote]], length: Ticks, key: MusicalKey) -> str:
    run: list[Timed] = []
    reached: Ticks = 0
    for chord in chords:
        if chord[0].start > reached:
            run.append(Timed(REST, to_beats(chord[0].start - reached)))
        word = chord_text([_word(note, key) for note in chord])
        run.append(Timed(word, to_beats(chord[0].length)))
        reached = chord[0].end
    if length > reached:
        run.append(Timed(REST, to_beats(length - reached)))
    if len(run) >= _MANY and len(set(run)) == 1 and len(run[0].word) > 2:
        return f"repeat({len(run)}) {run_text(run[:1])}"
    return run_text(run)


def _word(note: CellNote, key: MusicalKey) -> str:
    if note.voice != DRUM_VOICE:
        return degree_text(ScaleDegree(note.step, note.accidental), key)
    word = DRUM_WORDS.get(note.step) or f"voice(drums) {note_name(max(note.step, _LOWEST_NAMED))}"
    return f"accent({note.accent}) {word}" if note.accent else word
