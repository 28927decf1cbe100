"""Maps any key and scale onto a key that the corpus knows well, so the experts can play in it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perform.models.numeric import Floats, Ints
from perform.models.style.key_finder import key_number
from perform.models.style.melody_arrays import PITCHES, MelodyArrays
from perform.music.key import SCALES, MusicalKey

_STEP_OF_SEMITONE = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6])
_MODES = np.array([SCALES["major"], SCALES["minor"]])
_WELL_KNOWN = 0.1  # the share of the notes that a mode needs, to have a key of its own
_FAINT, _TONIC_PULL = 0.003, 0.25
_NARROWEST, _WIDEST = 7, 14  # semitones either side of the middle


class HomeKey(NamedTuple):
    """A key of the corpus, the range of its melodies, and their use of each degree and pitch."""

    key: int
    lowest: int
    highest: int
    degrees: Floats
    pitches: Floats


class Register(NamedTuple):
    """The pitches that may be played, and for every pitch, the one that the experts are given."""

    home: HomeKey
    pitches: Ints
    expert_pitch: Ints
    tonic: int


def home_keys_of(lines: Sequence[MelodyArrays], keys: Sequence[int]) -> list[HomeKey]:
    """Return the commonest major and minor keys. A rare mode gets the other mode's key."""
    notes: Counter[int] = Counter()
    degrees = np.zeros((2, 12))
    for line, key in zip(lines, keys, strict=True):
        notes[key] += line.size
        degrees[key // 12] += np.bincount((line.pitches - key) % 12, minlength=12)
    homes = []
    for mode in range(2):
        home_mode = mode if degrees[mode].sum() >= _WELL_KNOWN * degrees.sum() else 1 - mode
        home = next(key for key, _ in notes.most_common() if key // 12 == home_mode)
        pitches = np.concatenate(
            [line.pitches for line, key in zip(lines, keys, strict=True) if key == home]
        )
        low, middle, high = np.percentile(pitches, [0.5, 50, 99.5]).round()
        below, above = np.clip([middle - low, high - middle], _NARROWEST, _WIDEST)
        uses = np.bincount(pitches, minlength=len(PITCHES)) + _FAINT * len(pitches) + 0.2
        uses += _TONIC_PULL * uses * ((PITCHES - home) % 12 == 0)
        lowest, highest = int(middle - below), int(middle + above)
        homes.append(HomeKey(home, lowest, highest, degrees[home_mode], uses))
    return homes


def register_for(homes: Sequence[HomeKey], key: MusicalKey, last_pitch: int | None) -> Register:
    """Return the style's own register, or the nearest octave of it that holds `last_pitch`."""
    home, tonic = homes[key_number(key) // 12], key.tonic.semitone % 12
    shift = (tonic - home.key + 6) % 12 - 6
    if last_pitch is not None:
        shift += 12 * max(0, -((home.highest + shift - last_pitch) // 12))
        shift -= 12 * max(0, -((last_pitch - home.lowest - shift) // 12))
    degrees = (PITCHES - tonic) % 12
    in_range = (home.lowest + shift <= PITCHES) & (home.highest + shift >= PITCHES)
    expert_pitch = PITCHES - shift - degrees + _counterparts(home, key.scale)[degrees]
    playable = PITCHES[in_range & np.isin(degrees, key.scale)]
    if not playable.size:  # at the very end of MIDI's range, or in a scale of one or two tones
        tones = PITCHES[np.isin(degrees, key.scale)]
        playable = tones[[np.abs(tones - home.lowest - shift).argmin()]]
    return Register(home, playable, expert_pitch.clip(0, PITCHES[-1]), tonic)


def _counterparts(home: HomeKey, scale: tuple[int, ...]) -> Ints:
    """Map each semitone above the tonic to itself if the corpus uses it, else to the same step."""
    steps = _STEP_OF_SEMITONE.copy()
    if len(scale) == len(_MODES[0]):
        steps[list(scale)] = range(len(scale))
    same_step = _MODES[home.key // 12, steps]
    return np.where(4 * home.degrees > home.degrees[same_step], np.arange(12), same_step)
