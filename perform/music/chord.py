"""Chord symbols and Roman numerals."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

from perform.music.key import MusicalKey
from perform.music.pitch import (
    MIDDLE_C,
    OCTAVE,
    SEMITONE,
    Pitch,
    Spelling,
    accidentals,
    major_scale,
    octaves_into,
    read_note,
)

# The tones above the root, as degrees of its major scale.
_QUALITIES = {
    ("", "maj", "M"): "3 5",
    ("m", "min", "-"): "b3 5",
    ("dim", "°", "o"): "b3 b5",
    ("aug", "+"): "3 #5",
    ("5",): "5",
    ("6",): "3 5 6",
    ("m6", "min6", "-6"): "b3 5 6",
    ("69", "6/9"): "3 5 6 9",
    ("m69", "m6/9"): "b3 5 6 9",
    ("7",): "3 5 b7",
    ("maj7", "M7", "Maj7", "Δ", "Δ7"): "3 5 7",
    ("m7", "min7", "-7"): "b3 5 b7",
    ("mmaj7", "mM7", "mMaj7", "minmaj7"): "b3 5 7",
    ("ø", "ø7"): "b3 b5 b7",
    ("dim7", "°7", "o7"): "b3 b5 bb7",
    ("aug7", "+7"): "3 #5 b7",
    ("9",): "3 5 b7 9",
    ("maj9", "M9", "Maj9"): "3 5 7 9",
    ("m9", "min9", "-9"): "b3 5 b7 9",
    ("11",): "3 5 b7 9 11",
    ("m11", "min11", "-11"): "b3 5 b7 9 11",
    ("13",): "3 5 b7 9 11 13",
    ("maj13", "M13"): "3 5 7 9 11 13",
    ("m13", "min13", "-13"): "b3 5 b7 9 11 13",
}
QUALITIES = {name: tones.split() for names, tones in _QUALITIES.items() for name in names}

# How much a tone at each number of semitones above another speaks for that one being the root.
_ROOT_SUPPORT = (0, 0, 0, 3, 4, 0, 1, 5, 0, 0, 2, 1)

_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii")
_NUMERAL = "[b#]?(?:VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i)"
_ALTERATION = "sus[24]?|add(?:2|4|9|11|13)|[b#](?:5|9|11|13)"
_SUFFIX = f"(?P<quality>{'|'.join(map(re.escape, QUALITIES))})(?P<altered>(?:{_ALTERATION})*)"
_SYMBOL = re.compile(f"(?P<root>[A-Ga-g][b#]?){_SUFFIX}(?:/(?P<bass>[A-Ga-g][b#]?))?")
_ROMAN = re.compile(f"(?P<root>{_NUMERAL}){_SUFFIX}(?P<of>(?:/{_NUMERAL})*)")

ROOT, OTHER = 1, 9
"""A tone's role is the degree that `over` finds it by: 1, 3, 5 or 7. Any other tone has 9."""


class ChordTone(NamedTuple):
    """One note of a chord, and its role there: the root, the third and so on."""

    pitch: Pitch
    role: int


@dataclass(frozen=True, slots=True)
class Chord:
    """A chord as written: on a note, or on a numeral and the numerals after its slashes."""

    root: Spelling | tuple[str, ...]
    tones: tuple[tuple[int, int], ...]  # (degree, semitones above the root)
    bass: Spelling | None = None

    @property
    def fixed(self) -> bool:
        """Whether its root is a named note, so that it is the same in every key."""
        return isinstance(self.root, Spelling)

    def in_key(self, key: MusicalKey) -> list[ChordTone]:
        """Return its tones from the bottom up, in close position on its root in octave 4."""
        root = self.root if isinstance(self.root, Spelling) else _numeral_root(self.root, key)
        notes = [(root.above(degree - 1, size), self._role(degree)) for degree, size in self.tones]
        if self.bass is not None:
            octaves = octaves_into(self.bass.semitone, root.semitone - 12, root.semitone - 1)
            notes.insert(0, (self.bass.above(7 * octaves, 12 * octaves), OTHER))
        return [ChordTone(self._pitch(note, key), role) for note, role in notes]

    def _role(self, degree: int) -> int:
        suspended = degree in (2, 4) and all(other != 3 for other, _ in self.tones)
        return 3 if suspended else degree if degree in (1, 3, 5, 7) else OTHER

    def _pitch(self, note: Spelling, key: MusicalKey) -> Pitch:
        if self.fixed or len(key.scale) != 7:
            return key.spell(note.semitone, note.accidental < 0)
        octave, step = divmod(note.letter - key.tonic.letter, 7)
        plain = step + octave * OCTAVE
        return plain + (note.semitone - key.semitones[plain]) * SEMITONE


def _numeral_root(numerals: tuple[str, ...], key: MusicalKey) -> Spelling:
    root, scale = key.tonic, key.with_seven_tones().scale
    for depth, numeral in enumerate(reversed(numerals)):
        bare = numeral.lstrip("b#")
        step, sharps = _NUMERALS.index(bare.lower()), accidentals(numeral.removesuffix(bare))
        root = root.above(step, major_scale(step) + sharps if sharps or depth else scale[step])
    octaves = octaves_into(root.semitone, MIDDLE_C, MIDDLE_C + 11)
    return root.above(7 * octaves, 12 * octaves)


def _tones(quality: str, altered: str) -> tuple[tuple[int, int], ...]:
    written = {int(tone.lstrip("b#")): tone for tone in ["1", *QUALITIES[quality]]}
    for change in re.findall(_ALTERATION, altered):
        if change.startswith("sus"):
            written.pop(3, None)
        tone = change.removeprefix("add").removeprefix("sus") or "4"
        written[int(tone.lstrip("b#"))] = tone
    return tuple(
        (degree, major_scale(degree - 1) + accidentals(tone))
        for degree, tone in sorted(written.items())
    )


def read_chord(text: str) -> Chord | None:
    """Read a lead-sheet symbol or a Roman numeral; `None` if it is neither."""
    text = re.sub(r"[(), ]", "", text).replace("º", "°").replace("Ø", "ø")
    if match := _ROMAN.fullmatch(text):
        quality = match["quality"]
        if match["root"][-1].islower() and "b3" not in QUALITIES[quality]:
            quality = "m" + quality if "m" + quality in QUALITIES else quality
        numerals = (match["root"], *match["of"].split("/")[1:])
        return Chord(numerals, _tones(quality, match["altered"]))
    if (match := _SYMBOL.fullmatch(text)) and (root := read_note(match["root"])):
        return Chord(
            root, _tones(match["quality"], match["altered"]), read_note(match["bass"] or "")
        )
    return None


@cache
def _suffixes() -> dict[frozenset[int], str]:
    """Return what follows the root in a symbol, by the semitones above it. The simplest wins."""
    alterations = ("sus4", "sus2", "add9", "b5", "#5", "b9", "#9", "#11", "b13")
    found: dict[frozenset[int], str] = {}
    for count in range(3):
        for altered in map("".join, combinations(alterations, count)):
            for quality, *_ in _QUALITIES:
                if quality or altered[:1] not in ("b", "#"):  # Cb5 would be read as C flat
                    steps = frozenset(size % 12 for _, size in _tones(quality, altered))
                    found.setdefault(steps, quality + altered)
    return found


def chord_symbol(root: Spelling, tones: Collection[int]) -> str:
    """Return the lead-sheet symbol that comes nearest to some pitch classes on a root."""
    steps, suffixes = frozenset((tone - root.semitone) % 12 for tone in tones), _suffixes()
    nearest = steps if steps in suffixes else min(suffixes, key=lambda each: len(each ^ steps))
    return root.name + suffixes[nearest]


def likely_root(tones: Sequence[int]) -> int:
    """Return the pitch class that has a fifth and a third above it. The first wins a tie."""
    return max(tones, key=lambda root: sum(_ROOT_SUPPORT[(tone - root) % 12] for tone in tones))
