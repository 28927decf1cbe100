"""What the files that a grammar names hold."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, Protocol

from perform.music.key import MusicalKey
from perform.music.notes import Figure

STAGE_TASTE = ""
"""The taste of a `best` that names no file. It starts out neutral, and learns from marks."""


class TasteScorer(Protocol):
    def cost(self, pitches: Sequence[int], key: MusicalKey) -> tuple[float, ...]:
        """Lower is better."""


class StyleFile(NamedTuple):
    """A style is read only where it is used. The `stamp` tells one save of it from another."""

    path: str
    stamp: int


class Library(NamedTuple):
    """Each is under the name that the grammar gives it."""

    motifs: Mapping[str, Figure] = MappingProxyType({})
    styles: Mapping[str, StyleFile] = MappingProxyType({})
    tastes: Mapping[str, TasteScorer] = MappingProxyType({})
