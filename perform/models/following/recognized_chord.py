"""A chord found in notes, and the chord that a set of pitches spells.

Pitch classes run from 0 for C to 11 for B.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from perform.music.chord import read_chord

_SHARPS = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B")
_FLATS = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
# Where notes spell several chords and the lowest is the root of none, the first here is taken.
_INVERTIBLE: tuple[str, ...] = ("", "m", "7", "m7", "maj7", "dim", "m7b5", "dim7", "aug", "sus4")
_INVERTIBLE += ("7sus4", "mmaj7", "aug7", "7b9", "7#9", "9", "m9", "maj9")
_ROOTED = ("6", "m6", "sus2", "add9", "madd9", "7b5", "69")
_FIFTHLESS = ("7", "m7", "maj7", "mmaj7", "9", "m9", "maj9", "7b9", "7#9")


def _steps(quality: str) -> tuple[int, ...]:
    chord = read_chord("C" + quality)
    assert chord is not None
    return tuple(size % 12 for _, size in chord.tones)


STEPS = {quality: _steps(quality) for quality in _INVERTIBLE + _ROOTED}
"""The semitones from the root to each tone of a chord, by its quality."""
QUALITIES = {frozenset(steps): quality for quality, steps in STEPS.items()}
"""The quality that has these steps. A seventh chord may leave out its fifth."""
QUALITIES |= {frozenset(STEPS[quality]) - {7}: quality for quality in _FIFTHLESS}


class RecognizedChord(NamedTuple):
    """A chord found in notes. `str()` gives its lead-sheet symbol, such as `Am7/G`."""

    root: int
    quality: str  # what follows the root in the symbol: "" for major, "m7", "sus4"
    bass: int

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """The pitch classes of its tones, from the root up."""
        return tuple((self.root + step) % 12 for step in STEPS[self.quality])

    @property
    def third(self) -> int:
        """The semitones from its root to its third, or to the tone that stands in for it."""
        return STEPS[self.quality][1]

    @property
    def symbol(self) -> str:
        """Its lead-sheet symbol without the bass, such as `Am7`."""
        return (_SHARPS if self.third == 3 else _FLATS)[self.root] + self.quality

    def over(self, pitch: int) -> "RecognizedChord":
        """Return this chord with a pitch as its bass, if the pitch is one of its tones."""
        return self._replace(bass=pitch % 12) if pitch % 12 in self.pitch_classes else self

    def __str__(self) -> str:
        names = _SHARPS if self.symbol[1:2] == "#" or self.root in (2, 4, 9, 11) else _FLATS
        return self.symbol if self.bass == self.root else f"{self.symbol}/{names[self.bass]}"


def steps_above(root: int, pitches: Iterable[int]) -> frozenset[int]:
    """Return the semitones from a root up to each pitch, within an octave."""
    return frozenset((pitch - root) % 12 for pitch in pitches)


def spelled_chord(pitches: Collection[int], inversions: bool) -> RecognizedChord | None:
    """Return the chord that has just these tones, on the lowest if it can be the root."""
    bass = min(pitches) % 12
    if (quality := QUALITIES.get(steps_above(bass, pitches))) is not None:
        return RecognizedChord(bass, quality, bass)
    found = [
        RecognizedChord(root, quality, bass)
        for root in (sorted(steps_above(0, pitches)) if inversions else ())
        if (quality := QUALITIES.get(steps_above(root, pitches))) in _INVERTIBLE
    ]
    return min(found, key=lambda chord: _INVERTIBLE.index(chord.quality), default=None)
