"""Finds the key of some notes, and moves other notes into a key."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from perform.models.analysis.chords import chord_openings
from perform.models.numeric import Flags, Floats, Ints
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.key import SCALES, MusicalKey, key_of
from perform.music.notes import PitchClasses, PlayedNote
from perform.music.pitch import MAJOR, read_note

# Krumhansl and Kessler's ratings of how well each pitch class fits a key.
_RATINGS = {
    "major": (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88),
    "minor": (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17),
}
_TONICS = {
    "major": ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"),
    "minor": ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B"),
}
_SHIFTS = np.array([0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6])  # the nearest first
_MOVED = (np.arange(12) + _SHIFTS[:, None]) % 12
FROM_TONIC = (np.arange(12) - np.arange(12)[:, None]) % 12
"""By tonic and pitch class: the semitones up from the one to the other."""
_WORTH_MOVING = 0.15  # the share of its notes that a passage must gain by being transposed
_SAME_SCALE_BONUS, _TONIC_PULL = 0.06, 0.01
_TRUE_TO_SIGNATURE = 0.8  # many programs write C major into every file
FOREIGN: Floats = np.array([0, 0.8, 0, 1, 0, 0, 0.6, 0, 0.4, 0, 1, 0])
"""How foreign each tone is to C major and A minor, whose raised sixth and seventh nearly belong."""
# What speaks for a key, beside the share of a tune that lies in its tonic chord.
_AGAINST_FOREIGN, _ENDS_ON_TONIC, _OPENS_IN_CHORD, _AS_GUESSED = 6, 0.15, 0.1, 0.05

_KEYS = [
    key_of(tonic, SCALES[mode])
    for mode, names in _TONICS.items()
    for name in names
    if (tonic := read_note(name))
]
# These have a row for each of `_KEYS` and, but for the first, a column for each pitch class.
_SHARPS = np.array([key.signature()[0] for key in _KEYS])
_DEGREES = np.vstack([FROM_TONIC, FROM_TONIC])
_IN_SCALE = np.array([[tone in key.pitch_classes for tone in range(12)] for key in _KEYS])
_IN_CHORD = np.vstack([np.isin(FROM_TONIC, (0, third, 7)) for third in (4, 3)])
_FOREIGN_TO_KEY = np.vstack([FOREIGN[FROM_TONIC], FOREIGN[(FROM_TONIC - 3) % 12]])
_STANDARD_RATINGS = np.vstack(
    [((each - each.mean()) / each.std())[FROM_TONIC] for each in map(np.array, _RATINGS.values())]
)


def profile(pitches: ArrayLike, lengths: ArrayLike | None = None) -> Floats:
    """Return each pitch class's share of the notes, or of their length."""
    counts = np.bincount(np.asarray(pitches, np.int64) % 12, lengths, 12)
    shares: Floats = counts / (counts.sum() or 1)
    return shares


def is_minor(key: MusicalKey) -> bool:
    """Return whether the key's scale has a minor third and no major third."""
    return 3 in key.scale and 4 not in key.scale


def members(tones: PitchClasses) -> Flags:
    """Return twelve flags, one for each pitch class, that mark those in `tones`."""
    return np.array([tone in tones for tone in range(12)])


def key_of_notes(notes: Sequence[PlayedNote], sharps: int | None = None) -> MusicalKey:
    """Return the major or minor key of some notes, which may be chords or a bare tune.

    A signature of so many `sharps` narrows the choice to two, unless the notes belie it. For a
    tune, an empty signature is only a hint.
    """
    pitched = [note for note in notes if note.channel != DRUM_CHANNEL]
    shares = profile([note.pitch for note in pitched], [note.length for note in pitched])
    guess = _best_rated(shares, sharps)
    is_tune = 3 * sum(chord_openings(note.start for note in pitched)) > 2 * len(pitched)
    return _KEYS[_best_for_tune(pitched, shares, guess) if is_tune and not sharps else guess]


def _best_rated(shares: Floats, sharps: int | None) -> int:
    """Return the index of the key whose ratings correlate best, the signature's keys first."""
    fits = _STANDARD_RATINGS @ shares
    if sharps is not None:
        is_within = (_IN_SCALE @ shares).round(9) >= _TRUE_TO_SIGNATURE
        signed = is_within & ((_SHARPS - sharps) % 12 == 0)
        fits[~signed & signed.any()] = -np.inf
    return int(fits.argmax())


def _best_for_tune(tune: Sequence[PlayedNote], shares: Floats, guess: int) -> int:
    """Return the index of a tune's key. Its few tones often make the ratings choose the third."""
    fits = (_IN_CHORD - _AGAINST_FOREIGN * _FOREIGN_TO_KEY) @ shares
    fits += _ENDS_ON_TONIC * (_DEGREES[:, tune[-1].pitch % 12] == 0)
    fits += _OPENS_IN_CHORD * _IN_CHORD[:, tune[0].pitch % 12]
    fits[guess] += _AS_GUESSED
    return int(fits.argmax())


def scale_in_use(now: Floats, before: Floats) -> PitchClasses:
    """Return the seven tones of the major scale that holds most of the profile `now`.

    The scale of the profile `before` is kept if it does nearly as well.
    """
    scales = members(frozenset(MAJOR))[FROM_TONIC]
    fits = scales @ now + _TONIC_PULL * np.array(_RATINGS["major"])[FROM_TONIC] @ now
    fits[np.argmax(scales @ before)] += _SAME_SCALE_BONUS
    return frozenset(np.flatnonzero(scales[np.argmax(fits)]).tolist())


def shift_into(scale: PitchClasses, shares: Floats) -> int:
    """Return the semitones that best move a profile into `scale`, or 0 if moving gains little."""
    fits = members(scale)[_MOVED] @ shares
    fits[0] += _WORTH_MOVING
    return int(_SHIFTS[np.argmax(fits.round(9))])


def snapped(pitches: Ints, tones: PitchClasses) -> Ints:
    """Return each pitch moved to the nearest of `tones`. A tie goes down."""
    moves: Ints = _SHIFTS[members(tones)[_MOVED].argmax(axis=0)]
    return pitches + moves[pitches % 12]
