"""Finds the files that a piece reads from outside its own folder."""

from os.path import realpath
from pathlib import Path

from perform.files.paths import shipped
from perform.files.read.sources import CORPUS, files_of
from perform.piece.library import beside
from perform.piece.piece import Piece


def outside_files(piece: Piece) -> list[Path]:
    """List the files outside its own folder that a piece reads.

    Links are followed. A folder that is outside stands for all that is in it.

    The piece's folder is its patch's, if it has one. What comes with Perform is left out.
    """
    patch = piece.patch
    home = (patch.path or piece.path or Path("untitled")).parent.resolve()
    style = patch.continuator.style if patch.continuator else None
    read = [*filter(None, (patch.path, piece.path, patch.soundfont, patch.taste, style))]
    for name in (name for files in piece.library for name in files):
        if name and not name.startswith(CORPUS):
            path = beside(piece.path, name)
            is_own_folder = path.is_dir() and path.resolve().is_relative_to(home)
            read += files_of(path.absolute()) if is_own_folder else [path]
    real = dict.fromkeys(Path(realpath(path)) for path in read)  # `resolve` raises at a loop
    ours = shipped().values()
    return [path for path in real if not (path.is_relative_to(home) or path in ours)]
