"""Reads the files that a grammar names: motifs, styles and tastes."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import TypeVar

from perform.derive.library import STAGE_TASTE, Library, StyleFile
from perform.errors import PerformError
from perform.files.learned.taste import read_taste
from perform.files.paths import check_local, user_path
from perform.files.read.sources import CORPUS, files_of
from perform.language import syntax as s
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import DRUM_VOICE, Figure, FigureNote, Voice

Read = TypeVar("Read")


def beside(grammar_path: Path | None, name: str) -> Path:
    """Return the path of a file that a grammar names, which is relative to the grammar's folder."""
    if name.startswith(CORPUS):
        return files_of(name)[0]
    check_local(name)
    return (grammar_path.parent if grammar_path else Path()) / user_path(name)


def words_needing(grammar: s.Grammar, model: str) -> list[str]:
    """Return the names of the operators in a grammar that need a kind of model."""
    operators = (use for use in grammar.built_ins if isinstance(use, s.Operator))
    return list(dict.fromkeys(use.name for use in operators if use.row.model == model))


def read_library(grammar: s.Grammar, path: Path | None) -> Library:
    """Read the motifs and tastes that a grammar names, and find its style files."""

    def read_all(read: Callable[[Path], Read], *words: str) -> dict[str, Read]:
        named = (read_named(grammar, word, lambda name: read(beside(path, name))) for word in words)
        return {name: content for each in named for name, content in each.items()}

    motifs, styles = read_all(_figure, "motif"), read_all(_style, "improvise")
    return Library(motifs, styles, read_all(read_taste, *words_needing(grammar, "taste")))


def read_named(grammar: s.Grammar, word: str, read: Callable[[str], Read]) -> dict[str, Read]:
    """Read each file that a built-in word names, once. A fault is told at the name."""
    found: dict[str, Read] = {}
    for use in grammar.built_ins:
        for name in use.arguments if use.name == word else ():
            if isinstance(name, s.FileName) and name.path not in found:
                try:
                    found[name.path] = read(name.path)
                except PerformError as error:
                    raise grammar.source.error(name.at, str(error)) from None
    return found


def with_drums_of(library: Library, grammar: s.Grammar) -> s.Grammar:
    """Return the grammar, with a voice for drums if only its motifs have any."""
    voices = grammar.heading.voices
    has_drums = any(note.is_drum for figure in library.motifs.values() for note in figure.notes)
    if not has_drums or any(voice.name == DRUM_VOICE for voice in voices):
        return grammar
    heading = replace(grammar.heading, voices=(*voices, Voice(DRUM_VOICE, DRUM_CHANNEL)))
    return replace(grammar, heading=heading)


def with_stage_taste(library: Library, path: Path | None) -> Library:
    """Return the library with this file as the taste of a `best` that names none."""
    if path is None:
        return library
    return library._replace(tastes={**library.tastes, STAGE_TASTE: read_taste(path)})


def _figure(path: Path) -> Figure:
    """Read a file's first work, all parts, to the beat on which its last note ends."""
    from perform.files.read.music import read  # the readers are slow to import

    notes = tuple(
        FigureNote(note.beat, note.length, note.pitch, note.velocity, note.channel == DRUM_CHANNEL)
        for note in read(path).works[0].notes
        if note.length
    )
    return Figure(notes, ceil(max((note.beat + note.length for note in notes), default=0)))


def _style(path: Path) -> StyleFile:
    try:
        return StyleFile(str(path), path.stat().st_mtime_ns)
    except OSError as error:
        raise PerformError(
            f"{path}: cannot read it: {error.strerror}; perform learn style makes one"
        ) from None
