"""A small piano roll on matplotlib's axes, for the plots of reports."""

from collections.abc import Iterable, Sequence

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.typing import ColorType

from perform.files.pictures.page import COLOURS
from perform.music.pitch import note_name


def draw_notes(
    axes: Axes,
    notes: Iterable[tuple[float, float, int]],
    colour: ColorType | Sequence[ColorType] = COLOURS[0],
    label: str | None = None,
) -> None:
    """Draw each start, length and pitch as a bar, beside an axis of note names."""
    boxes = [
        [(start, low), (start + length, low), (start + length, low + 0.9), (start, low + 0.9)]
        for start, length, pitch in notes
        for low in [pitch - 0.45]
    ]
    axes.add_collection(
        PolyCollection(boxes, facecolors=colour, edgecolors="white", linewidths=0.3, label=label)
    )
    axes.autoscale_view()
    axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 3, 4, 6]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda pitch, _: note_name(round(pitch))))
