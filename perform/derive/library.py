"""The contents of the files that a grammar names: motifs, styles and tastes."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, Protocol

from perform.music.key import MusicalKey
from perform.music.notes import Figure

STAGE_TASTE = ""
"""The taste of a `best` that names no file. It starts out neutral, and learns from marks."""


class TasteScorer(Protocol):
    """A learned taste, which ranks melodies."""

    def cost(self, pitches: Sequence[int], key: MusicalKey) -> tuple[float, ...]:
        """Return a melody's cost. Lower is better."""


class StyleFile(NamedTuple):
    """A style's file, which is read only where it is used. `stamp` tells its saves apart."""

    path: str
    stamp: int


class Library(NamedTuple):
    """The motifs, styles and tastes of a grammar, each under the name that the grammar gives it."""

    motifs: Mapping[str, Figure] = MappingProxyType({})
    styles: Mapping[str, StyleFile] = MappingProxyType({})
    tastes: Mapping[str, TasteScorer] = MappingProxyType({})
