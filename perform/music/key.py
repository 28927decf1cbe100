"""Keys: how scale steps become MIDI numbers, and back."""

from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

from perform.music.memo import Memo
from perform.music.pitch import (
    MAJOR,
    MIDDLE_C,
    OCTAVE,
    SEMITONE,
    Pitch,
    Spelling,
    major_scale,
    octaves_into,
    parts,
)

MOST_TRANSPOSED = 48  # semitones

_MINOR = (0, 2, 3, 5, 7, 8, 10)

SCALES: dict[str, tuple[int, ...]] = {
    "major": MAJOR,
    "minor": _MINOR,
    "natural-minor": _MINOR,
    "harmonic-minor": (0, 2, 3, 5, 7, 8, 11),
    "melodic-minor": (0, 2, 3, 5, 7, 9, 11),
    "ionian": MAJOR,
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "phrygian": (0, 1, 3, 5, 7, 8, 10),
    "lydian": (0, 2, 4, 6, 7, 9, 11),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "aeolian": _MINOR,
    "locrian": (0, 1, 3, 5, 6, 8, 10),
    "pentatonic": (0, 2, 4, 7, 9),
    "major-pentatonic": (0, 2, 4, 7, 9),
    "minor-pentatonic": (0, 3, 5, 7, 10),
    "blues": (0, 3, 5, 6, 7, 10),
    "whole-tone": (0, 2, 4, 6, 8, 10),
    "octatonic": (0, 2, 3, 5, 6, 8, 9, 11),
    "chromatic": tuple(range(12)),
}

_SHARPS_OF_MODE = {
    SCALES[name]: sharps
    for sharps, name in enumerate(
        ("locrian", "phrygian", "minor", "dorian", "mixolydian", "major", "lydian"), -5
    )
}
_SHARPS_OF_LETTER = (0, 2, 4, -1, 1, 3, 5)


class MusicalKey:
    """A key, such as D minor: a tonic (home note) in octave 4, and a scale.

    Make one with `key_of`, so that equal keys are one object.
    """

    def __init__(self, tonic: Spelling, scale: tuple[int, ...]) -> None:
        self.tonic = tonic
        self.scale = scale
        self.semitones = Memo(self._semitone)
        """The MIDI number of each pitch, which may be outside MIDI's range."""
        self.midi = Memo(self._fold_into_midi)

    def __str__(self) -> str:
        names = (name for name, scale in SCALES.items() if scale == self.scale)
        return f"{self.tonic.name} {next(names, ' '.join(map(str, self.scale)))}"

    def _semitone(self, pitch: Pitch) -> int:
        step, octave, offset = parts(pitch)
        turns, index = divmod(step, len(self.scale))
        return self.tonic.semitone + self.scale[index] + 12 * (octave + turns) + offset

    def _fold_into_midi(self, pitch: Pitch) -> int:
        semitone = self.semitones[pitch]
        return semitone + 12 * octaves_into(semitone, 0, 127)

    def spell(self, semitone: int, flat: bool = False) -> Pitch:
        """Convert a MIDI number to a pitch in this key.

        A note outside the scale is the tone above it lowered if `flat`, else the one below raised.
        """
        octave, within = divmod(semitone - self.tonic.semitone, 12)
        step = bisect_right(self.scale, within) - 1
        if flat and self.scale[step] != within:
            step += 1
        plain = step + octave * OCTAVE
        return plain + (semitone - self.semitones[plain]) * SEMITONE

    def respell(self, pitch: Pitch, old_key: "MusicalKey") -> Pitch:
        """Return the pitch that sounds here as `pitch` does in `old_key`."""
        if old_key is self:
            return pitch
        return self.spell(old_key.semitones[pitch], old_key.reads_flat(pitch))

    def reads_flat(self, pitch: Pitch) -> bool:
        """Tell whether a pitch is written with a flat, by its accidental or else the signature."""
        offset = parts(pitch)[2]
        return offset < 0 if offset else self.signature()[0] < 0

    def step_of_letter(self, semitone: int, flat: bool) -> Pitch:
        """Return the tone of a seven-note scale that a note is, or else shares its letter with."""
        spelled = self.spell(semitone, flat)
        if not parts(spelled)[2]:
            return spelled
        letter, octave, _ = parts(C_MAJOR.spell(semitone, flat))
        return letter + 7 * octave - self.tonic.letter

    @property
    def pitch_classes(self) -> frozenset[int]:
        """The notes of the scale, as numbers from 0 (C) to 11 (B)."""
        return frozenset((self.tonic.semitone + step) % 12 for step in self.scale)

    @property
    def has_minor_third(self) -> bool:
        """Whether the chord on its tonic is minor."""
        return 3 in self.scale and 4 not in self.scale

    @property
    def tonic_chord(self) -> str:
        """The symbol of the major or minor chord on its tonic."""
        return self.written(0).name + ("m" if self.has_minor_third else "")

    def written(self, pitch: Pitch) -> Spelling:
        """Return how a pitch is written here, with one accidental at most."""
        semitone = self.semitones[pitch]
        step, octave, _ = parts(C_MAJOR.spell(semitone, self.reads_flat(pitch)))
        return Spelling(step + 7 * octave, semitone)

    def transposed(self, semitones: int) -> "MusicalKey":
        """Return the key that is so many semitones higher, with the simpler of its signatures."""
        if not semitones % 12:
            return self
        sharps = self._sharps
        fifths = (sharps + 7 * semitones + 5) % 12 - 5 - sharps
        letter = (self.tonic.letter + 4 * fifths) % 7
        natural = MIDDLE_C + major_scale(letter)
        accidental = (self.tonic.semitone + semitones - natural + 6) % 12 - 6
        return key_of(Spelling(letter, natural + accidental), self.scale)

    def with_seven_tones(self) -> "MusicalKey":
        """Return the key that chords are counted in: this one, or the major key on its tonic."""
        return self if len(self.scale) == 7 else key_of(self.tonic, MAJOR)

    def signature(self) -> tuple[int, bool]:
        """Return the nearest key signature: its sharps (flats below 0), and whether it is minor."""
        sharps = self._sharps
        while abs(sharps) > 7:
            sharps -= 12 if sharps > 0 else -12
        return sharps, self._sharps_of_mode == -3

    @property
    def _sharps_of_mode(self) -> int:
        return _SHARPS_OF_MODE.get(self.scale, -3 if self.has_minor_third else 0)

    @property
    def _sharps(self) -> int:
        """The sharps of its signature as its tonic is spelled, which may be more than seven."""
        tonic = self.tonic
        return _SHARPS_OF_LETTER[tonic.letter] + 7 * tonic.accidental + self._sharps_of_mode


@lru_cache(maxsize=4096)
def key_of(tonic: Spelling, scale: tuple[int, ...]) -> MusicalKey:
    """Return the one `MusicalKey` object for this tonic and scale."""
    return MusicalKey(tonic, scale)


C_MAJOR = key_of(Spelling(0, MIDDLE_C), MAJOR)


class KeyChange(NamedTuple):
    """A performer's key in place of a piece's own, and the semitones that all is then moved by."""

    key: MusicalKey | None = None
    semitones: int = 0
