"""The notes of a file, for ``motif("file")``."""

from math import ceil
from pathlib import Path

from perform.files.music_reader import read_music
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.score import Figure, FigureNote


def read_figure(path: Path) -> Figure:
    """Its first work, all parts, to the beat on which its last note ends."""
    notes = tuple(
        FigureNote(note.beat, note.length, note.pitch, note.velocity, note.channel == DRUM_CHANNEL)
        for note in read_music([path]).works[0].notes
        if note.length
    )
    return Figure(notes, ceil(max((note.beat + note.length for note in notes), default=0)))
