"""Finds the key of the music at each moment, and the pitch classes that belong in it.

A key is named by its `do`: the pitch class of a major key's tonic, or of a minor key's third.
"""

import numpy as np

from perform.models.analysis.keys import FOREIGN, FROM_TONIC, is_minor
from perform.models.harmony.chorale import REST, STEPS
from perform.models.numeric import Floats, Ints
from perform.music.key import SCALES, MusicalKey
from perform.music.pitch import MAJOR

_TONES = np.arange(12)
_RELATIVE_TONICS = (0, 4, 7, 9)
_AWAY_FROM_HOME, _MODULATION = 0.04, 1.5

_TONAL = {SCALES[name] for name in ("major", "minor", "harmonic-minor", "melodic-minor")}
_ACCIDENTAL, _OUT_OF_MODE = 1.0, 4.0


def do_of(key: MusicalKey) -> int:
    """Return the key's `do`.

    A mode is heard as major or minor on its tonic; with a flat second, as on a dominant.
    """
    if key.scale in (SCALES["phrygian"], SCALES["locrian"]):
        return 7 * key.signature()[0] % 12
    return (key.tonic.semitone + 3 * is_minor(key)) % 12


def keys_so_far(pitches: Ints) -> Ints:
    """Return, for each sixteenth, the `do` that best fits the earlier ones."""
    sounding = ((pitches[:, :, None] % 12 == _TONES) & (pitches != REST)[:, :, None]).sum(axis=1)
    fits = 4 * np.isin(FROM_TONIC, MAJOR) + np.isin(FROM_TONIC, _RELATIVE_TONICS)
    dos: Ints = ((sounding.cumsum(axis=0) - sounding) @ fits.T).argmax(axis=1)
    return dos


def keys_along(melody: Ints, home: MusicalKey) -> Ints:
    """Return each sixteenth's `do` on the cheapest (Viterbi) path through the keys from `home`."""
    away = np.not_equal(_TONES, do_of(home))
    foreign: Floats = FOREIGN[FROM_TONIC]
    if home.scale not in _TONAL:
        foreign[do_of(home), list(home.pitch_classes)] = 0
    misfits = (foreign.T[melody % 12] * (melody != REST)[:, None] + _AWAY_FROM_HOME * away) / STEPS
    costs, sources = _MODULATION * away, []
    for misfit in np.add.reduceat(misfits, np.arange(0, len(melody), STEPS)):
        by_modulating = costs.min() + _MODULATION
        sources.append(np.where(costs <= by_modulating, _TONES, costs.argmin()))
        costs = np.minimum(costs, by_modulating) + misfit
    path = [(costs + _MODULATION / 2 * away).argmin()]
    for source in sources[:0:-1]:
        path.append(source[path[-1]])
    return np.repeat(path[::-1], STEPS)[: len(melody)]


def accidental_costs(key: MusicalKey, do: int) -> Floats:
    """Return each pitch class's cost in nats for a lower voice, where the key has moved to `do`.

    Major and minor take Bach's accidentals, a little sparingly. A mode keeps to its own tones.
    """
    is_foreign = ~np.isin((_TONES - do + do_of(key)) % 12, list(key.pitch_classes))
    if key.scale in _TONAL:
        is_leading_note = is_minor(key) & (FROM_TONIC[do] == 8)
        return np.where(
            is_foreign & ~is_leading_note & ~np.isin(FROM_TONIC[do], MAJOR), _ACCIDENTAL, 0
        )
    if len(key.scale) < len(MAJOR):  # too few tones for triads, so major or minor lends the rest
        is_foreign &= ~np.isin(FROM_TONIC[do], MAJOR)
    return np.where(is_foreign, _OUT_OF_MODE, 0)


def tonic_chord(key: MusicalKey, do: int, picardy: bool) -> list[int]:
    """Return the tonic chord's pitch classes, root first, where the key has moved to `do`."""
    tonic = key.tonic.semitone + do - do_of(key)
    thirds = [3, 4] if picardy and key.scale in _TONAL else [3]
    return [(tonic + step) % 12 for step in (0, 7, *(thirds if is_minor(key) else [4]))]
