"""Made-up playing, and the real recordings and scores where they are at hand."""

from pathlib import Path

import pytest

from perform.music.notes import Phrase, PlayedNote

SHARED_FILES = Path(__file__).parents[2] / "shared" / "files"
needs_shared_files = pytest.mark.skipif(not SHARED_FILES.is_dir(), reason="no ../shared/files")


def phrase(chords, gap=0.25, channel=1):
    """Evenly played pitches, or tuples of them."""
    return Phrase(
        tuple(
            PlayedNote(index * gap, gap * 0.8, pitch, 80, channel)
            for index, chord in enumerate(chords)
            for pitch in (chord if isinstance(chord, tuple) else [chord])
        )
    )


def pitches(music):
    return [note.pitch for note in music.notes]


def longest_copy(copy, source):
    source, longest = bytes(source), 0
    for start in range(len(copy)):
        while start + longest < len(copy) and bytes(copy[start : start + longest + 1]) in source:
            longest += 1
    return longest
