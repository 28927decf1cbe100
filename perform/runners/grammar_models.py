"""Runs `improvise` and `harmonize` for a grammar: in a worker on stage, and in place offline."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from perform.derive.library import StyleFile
from perform.derive.requests import Improvisation, ModelRequest
from perform.derive.timeline import Parts
from perform.music.memo import Memo
from perform.music.notes import Figure
from perform.piece.library import read_named
from perform.piece.piece import Piece
from perform.progress import Progress

if TYPE_CHECKING:
    from perform.models.harmony.harmonizer import Harmonizer
    from perform.models.style.style import Style


class GrammarModels:
    """The models that a grammar's operators can call on.

    Each model is loaded when it is first needed. `progress` hears of any training.
    """

    def __init__(self, progress: Progress | None = None) -> None:
        self._progress = progress

    @cached_property
    def _harmonizer(self) -> "Harmonizer":
        from perform.runners.harmonizer import default_harmonizer  # slow to import

        return default_harmonizer(self._progress)

    def prepare(self, styles: Iterable[StyleFile], harmonizes: bool) -> None:
        """Load these models now, so that a later `fill` does not wait for them."""
        for style in styles:
            _ = _STYLES[style]
        if harmonizes:
            _ = self._harmonizer

    def fill(self, request: ModelRequest) -> Parts:
        """Return the notes for a request: one improvised line, or the parts of a harmonization."""
        seed, beats, setting = request.seed, request.beats, request.setting
        where = (setting.key, setting.meter, setting.in_bar)
        if isinstance(request, Improvisation):
            style = _STYLES[request.style]
            return (style.improvise(seed, beats, *where, request.so_far).notes,)
        return self._harmonizer.harmonize(seed, Figure(request.melody, beats), *where)


def _read_style(file: StyleFile) -> "Style":
    from perform.files.learned.style_melodies import read_style  # slow to import

    return read_style(file.path)


_STYLES = Memo(_read_style, most=16)


def check_styles(piece: Piece) -> None:
    """Read each of a piece's styles in full, to raise any fault. Loading a piece does not."""
    read_named(piece.grammar, "improvise", lambda name: _STYLES[piece.library.styles[name]])
