"""Drawing in inches from a page's top left corner, many shapes at a time."""

from copy import copy
from itertools import count
from typing import Any

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform
from numpy.typing import ArrayLike

from perform.files.pictures.page import INK
from perform.files.write.labels import printable


class PageCanvas:
    """A page to draw on directly. Axes would take a tenth of a second for each system of a roll."""

    def __init__(self, figure: Figure) -> None:
        figure.set_layout_engine("none")
        self._figure = figure
        self._inches: Transform = Affine2D().scale(1, -1).translate(0, figure.get_figheight())
        self._layers = count()

    def at(self, x: float, y: float) -> "PageCanvas":
        """Return the same page, measured from another corner."""
        moved = copy(self)
        moved._inches = Affine2D().translate(x, y) + self._inches
        return moved

    def text(self, x: float, y: float, words: str, size: float = 7, **look: Any) -> None:
        """Draw words of `size` points. Here and below, `look` is matplotlib's own properties."""
        look = {"color": INK, "va": "center_baseline", "size": size, **look}
        self._figure.text(x, y, printable(words), **self._on_top(), **look)

    def boxes(
        self, left: ArrayLike, top: ArrayLike, right: ArrayLike, bottom: ArrayLike, **look: Any
    ) -> None:
        """Draw rectangles. Each side is a number, or an array with one for each box."""
        self.shapes([(left, top), (right, top), (right, bottom), (left, bottom)], **look)

    def shapes(self, corners: list[tuple[ArrayLike, ArrayLike]], **look: Any) -> None:
        """Draw filled shapes. Each x and y is a number, or an array with one for each shape."""
        codes = [Path.MOVETO, *[Path.LINETO] * (len(corners) - 1), Path.CLOSEPOLY]
        self.paths([*corners, corners[0]], codes, **{"linewidth": 0, **look})

    def lines(
        self, start: tuple[ArrayLike, ArrayLike], end: tuple[ArrayLike, ArrayLike], **look: Any
    ) -> None:
        """Draw straight lines between points given as x and y, each a number or an array."""
        self.paths([start, end], [Path.MOVETO, Path.LINETO], facecolor="none", **look)

    def paths(
        self, points: list[tuple[ArrayLike, ArrayLike]], codes: list[np.uint8], **look: Any
    ) -> None:
        """Draw many paths as one, which is many times quicker than a path each."""
        columns = np.broadcast_arrays(*(each for point in points for each in point))
        vertices = np.stack(columns, axis=-1).reshape(-1, 2)
        if len(vertices):
            path = Path(vertices, np.tile(codes, len(vertices) // len(codes)))
            self._figure.add_artist(PathCollection([path], **self._on_top(), **look))

    def _on_top(self) -> dict[str, Any]:
        transform = self._inches + self._figure.dpi_scale_trans
        return {"transform": transform, "zorder": next(self._layers)}
