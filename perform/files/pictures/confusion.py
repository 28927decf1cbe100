"""Confusion matrices, side by side."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from perform.files.pictures.page import INK, picture

_LONGEST_NAME = 24


def draw_confusions(
    path: Path,
    classes: Sequence[str],
    matrices: Sequence[tuple[str, Sequence[Sequence[int]]]],
    inputs: Iterable[Path],
) -> None:
    """Each has a title, and a row for each true class that is shaded by its own shares."""
    names = [name[-_LONGEST_NAME:] for name in _without_folders(classes)]
    side = 1.6 + 0.35 * len(classes)
    with picture(path, 1 + side * len(matrices), side + 1, inputs) as figure:
        panels = figure.subplots(1, len(matrices), sharey=True, squeeze=False)[0]
        for axes, (title, counts) in zip(panels, matrices, strict=True):
            shares = np.divide(counts, np.sum(counts, axis=1, keepdims=True))
            axes.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto")
            for (row, column), share in np.ndenumerate(shares):
                if share:
                    ink = "white" if share > 0.5 else INK
                    axes.text(column, row, counts[row][column], ha="center", va="center", color=ink)
            axes.set(title=title, xlabel="taken for")
            axes.set_xticks(range(len(names)), names, rotation=40, ha="right")
        panels[0].set_yticks(range(len(names)), names)


def _without_folders(names: Sequence[str]) -> list[str]:
    """Each absolute path cut to the end that tells it apart, since the rest names the user."""

    def shortened(name: str) -> str:
        if not Path(name).is_absolute():
            return name
        parts, others = Path(name).parts, [Path(each).parts for each in names if each != name]
        kept = 1
        while kept < len(parts) and any(other[-kept:] == parts[-kept:] for other in others):
            kept += 1
        return str(Path(*parts[-kept:]))

    return list(map(shortened, names))
