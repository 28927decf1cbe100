"""The page that every picture is drawn on, and the small piano roll of the reports' plots."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import BinaryIO
from warnings import catch_warnings, filterwarnings

from cycler import cycler
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.typing import ColorType

from perform.files.atomic import replacing
from perform.music.pitch import note_name

COLOURS = (
    *("#3b6fb6", "#e07b39", "#3f9b6d", "#c4475d", "#8460b5"),
    *("#2fa3b5", "#b89b1e", "#d36fb0", "#8a5a44", "#6b7280"),
)
INK, GREY, FAINT = "#20242e", COLOURS[-1], "#e3e5ea"

_ONE_AT_A_TIME = RLock()  # matplotlib's settings are global, and a cluster's workers have threads


@contextmanager
def page(file: BinaryIO, suffix: str, width: float, height: float) -> Iterator[Figure]:
    """Give a figure of so many inches, and then write it in the format of `suffix`."""
    look = rc_context(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "font.size": 9,
            "legend.frameon": False,
            "svg.fonttype": "none",
            "svg.hashsalt": "perform",  # the same music gives the same file
            "text.parse_math": False,  # a user's $ is no formula
        }
    )
    with _ONE_AT_A_TIME, look, catch_warnings():
        filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width, height), dpi=130, layout="constrained")
        yield figure
        figure.savefig(file, format=suffix.lower().lstrip("."), metadata={"Date": None})


@contextmanager
def picture(
    path: Path, width: float, height: float, inputs: Iterable[Path] = ()
) -> Iterator[Figure]:
    """Give a `page` that goes to a file, whole or not at all."""
    with replacing(path, inputs) as file, page(file, path.suffix, width, height) as figure:
        yield figure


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
