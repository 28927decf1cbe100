"""Draws plants in a column beside their music, in the colours of their notes."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from numpy.typing import NDArray

from perform.files.pictures.canvas import PageCanvas
from perform.files.pictures.page import FAINT, GREY
from perform.files.pictures.plants import Plant
from perform.models.numeric import Floats
from perform.music.beat import float_beats
from perform.music.notes import NoteEvent

# In inches.
WIDTH, LEAST_HEIGHT = 5.0, 5.0
_TALLEST, _SMALL_HEIGHT, _CAPTION, _MARGIN = 7.5, 2.3, 0.35, 0.2
_LEAF = [Path.MOVETO, *[Path.CURVE3] * 4]


def draw_plants(
    canvas: PageCanvas,
    plants: Sequence[Plant],
    height: float,
    colour_of: Callable[[NoteEvent], str],
    barlines: Floats,
) -> None:
    """Draw the largest plant, and under it as many others as there is room for, in time order."""
    largest = max(plants, key=len)
    others = [plant for plant in plants if plant is not largest]
    tall = min(height, _TALLEST)
    rows = int((height - tall) // _SMALL_HEIGHT)
    cells = [(largest, canvas, WIDTH, tall)]
    for n, plant in enumerate(others[: 2 * rows]):
        corner = canvas.at(n % 2 * WIDTH / 2, tall + n // 2 * _SMALL_HEIGHT)
        cells.append((plant, corner, WIDTH / 2, _SMALL_HEIGHT))
    for plant, cell, width, depth in cells:
        _draw_plant(cell, plant, width, depth - _CAPTION, colour_of)
        starts = [float_beats(note.start) for stem in plant for note in stem.notes]
        first, last = np.searchsorted(barlines, [min(starts), max(starts)], side="right")
        caption = f"bar {first}" if first == last else f"bars {first}–{last}"
        cell.text(width / 2, depth - _CAPTION + 0.16, caption, 8, color=GREY, ha="center")


def _draw_plant(
    canvas: PageCanvas,
    plant: Plant,
    width: float,
    height: float,
    colour_of: Callable[[NoteEvent], str],
) -> None:
    # Points are complex numbers, and the root is the last, where a parent of -1 finds it.
    points = np.array([*(complex(stem.x, -stem.y) for stem in plant), 0])
    extent = np.ptp(points.real), np.ptp(points.imag)
    points *= min(
        (room - 2 * _MARGIN) / max(size, 1e-9)
        for room, size in zip((width, height), extent, strict=True)
    )
    points += complex(
        (width - points.real.min() - points.real.max()) / 2, height - points.imag.max()
    )
    tips, bases, root = points[:-1], points[[stem.parent for stem in plant]], points[-1]
    canvas.lines(_xy(root - width / 6), _xy(root + width / 6), edgecolor=FAINT, linewidth=2)
    load = np.ones(len(points))  # a stem is as thick as all that it bears
    for index, stem in reversed(list(enumerate(plant))):
        load[stem.parent] += load[index]
    thickness = np.maximum(0.4, np.round(4 * 0.75 * height * np.sqrt(load[:-1] / load[-1])) / 4)
    colours = np.array([colour_of(stem.notes[0]) for stem in plant])
    for points_wide, colour in sorted(set(zip(thickness, colours, strict=True))):
        drawn = (thickness == points_wide) & (colours == colour)
        look = {"edgecolor": colour, "linewidth": points_wide, "capstyle": "round", "snap": False}
        canvas.lines(_xy(bases[drawn]), _xy(tips[drawn]), **look)

    # Each note of a branch is a leaf, and those of its last stem are the petals of a flower.
    size = min(0.05 * height, 0.75 * float(np.median(abs(tips - bases))), 0.2)
    leaves = []
    for index, stem in enumerate(plant):
        along = tips[index] - bases[index]
        forward, count = size * along / (abs(along) or 1), len(stem.notes)
        for number, note in enumerate(stem.notes):
            if load[index] == 1:
                foot, turn = tips[index], (number - (count - 1) / 2) * min(0.9, 6.28 / count)
            elif stem.order:
                foot = bases[index] + along * (number + 0.5) / count
                turn = 0.8 * (-1) ** (number + index)
            else:
                break
            leaves.append((colour_of(note), foot, forward * np.exp(1j * turn)))
    shades, feet, blades = map(np.array, zip(*leaves, strict=True))
    for colour in np.unique(shades):
        foot, blade = feet[shades == colour], blades[shades == colour]
        outline = [foot + blade * each for each in (0, 0.55 + 0.42j, 1, 0.55 - 0.42j, 0)]
        look = {"facecolor": to_rgba(colour, 0.7), "edgecolor": colour, "linewidth": 0.25}
        canvas.paths([_xy(each) for each in outline], _LEAF, **look)


def _xy(points: NDArray[np.complex128]) -> tuple[Floats, Floats]:
    return points.real, points.imag
