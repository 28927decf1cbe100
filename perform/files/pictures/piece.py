"""The picture of a piece: its title, a legend, a piano roll, and any plants that it grew."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
from matplotlib.colors import to_rgba

from perform.files.pictures import plant_column
from perform.files.pictures.canvas import PageCanvas
from perform.files.pictures.grid import draw_bars, draw_changes, draw_rows, tempo_mark
from perform.files.pictures.note_columns import NoteColumns, columns_of
from perform.files.pictures.page import GREY, page
from perform.files.pictures.systems import Systems, lay_out
from perform.files.write.export import Colour, PlantSource
from perform.files.write.labels import shortened
from perform.music.notes import STRAIGHT, Heading, NoteEvent, Passage
from perform.wording import counted

# In inches.
_LEFT, _RIGHT, _HEAD, _FOOT, _LEGEND_LINE, _A_LETTER = 0.9, 0.4, 0.95, 0.35, 0.2, 0.072
_SHADES = 8
_MOST_SHAPES_IN_SVG = 30_000


def write_picture(
    file: BinaryIO,
    heading: Heading,
    passages: Iterable[Passage],
    extension: str,
    colour: Colour,
    plants: PlantSource,
) -> None:
    """Write a piano roll, with any plants beside it, as the PNG or SVG that `extension` names."""
    by_rule = colour == "rule"
    notes = columns_of(heading, passages, by_rule)
    systems = lay_out(heading, notes)
    legend = _legend_places(notes.names, systems.width - 2.2)
    head = _HEAD + _LEGEND_LINE * (legend[-1][1] if legend else 0)
    grown = plants()
    left = _LEFT + (plant_column.WIDTH if grown else 0)
    height = max(head + systems.height, plant_column.LEAST_HEIGHT if grown else 0)

    def colour_of(note: NoteEvent) -> str:
        return notes.colour_of(note.origin.rule if by_rule else heading.voices[note.voice].name)

    with page(file, extension, left + systems.width + _RIGHT, height + _FOOT) as figure:
        whole = PageCanvas(figure)
        if grown:
            column = whole.at(0.15, 0.15)
            plant_column.draw_plants(column, grown, height, colour_of, systems.barlines)
        canvas = whole.at(left, 0)
        _draw_title(canvas, heading, notes, systems)
        _draw_legend(canvas.at(0, _HEAD - 0.05), notes, legend, systems.width)
        roll = canvas.at(0, head)
        draw_rows(roll, systems)
        draw_bars(roll, systems)
        draw_changes(roll, systems, notes.changes)
        _draw_notes(roll, notes, systems)
        _draw_curves(roll, notes, systems, by_rule)


def _draw_title(canvas: PageCanvas, heading: Heading, notes: NoteColumns, systems: Systems) -> None:
    opening = [each.value for each in notes.changes if each.kind == "tempo" and not each.start]
    facts = [
        str(heading.key),
        str(heading.meter),
        tempo_mark([heading.tempo, *opening][-1]),
        *(["swing"] if heading.swing != STRAIGHT else []),
        counted(len(systems.bars) - systems.has_pickup, "bar"),
        counted(len(notes.start), "note"),
    ]
    canvas.text(0, 0.38, shortened(heading.title, 70), 16, weight="bold")
    canvas.text(0, 0.65, "  ·  ".join(facts), 8.5, color=GREY)


def _legend_places(names: list[str], width: float) -> list[tuple[float, int]]:
    """Each name's distance from the left, and its line."""
    places, x, line = [], 0.0, 0
    for name in names:
        needed = 0.42 + _A_LETTER * len(shortened(name, 30))
        if x + needed > width:
            x, line = 0, line + 1
        places.append((x, line))
        x += needed
    return places


def _draw_legend(
    canvas: PageCanvas, notes: NoteColumns, places: list[tuple[float, int]], width: float
) -> None:
    for name, colour, (x, line) in zip(notes.names, notes.colours, places, strict=True):
        y = line * _LEGEND_LINE
        canvas.boxes(x, y - 0.045, x + 0.2, y + 0.045, facecolor=colour)
        canvas.text(x + 0.26, y, shortened(name, 30), 8.5)
    left = width - 0.32 - 0.13 * _SHADES
    canvas.text(left - 0.06, 0, "soft", color=GREY, ha="right")
    canvas.text(width, 0, "loud", color=GREY, ha="right")
    for shade in range(_SHADES):
        x = left + 0.13 * shade
        canvas.boxes(x, -0.045, x + 0.11, 0.045, **_look(GREY, shade, 0.4))


def _look(colour: str, shade: int, outline: float) -> dict[str, object]:
    """A soft note is pale, but its outline keeps the colour that the legend shows."""
    strength = min(1, 0.04 + shade / (_SHADES - 1.5))
    return {"facecolor": to_rgba(colour, strength), "edgecolor": colour, "linewidth": outline}


def _draw_notes(canvas: PageCanvas, notes: NoteColumns, systems: Systems) -> None:
    ends = np.where(notes.is_drum, notes.start, notes.end)
    note, system, left, right = systems.pieces(notes.start, ends)
    right = np.maximum(right - np.minimum(0.016, (right - left) / 4), left + 0.004)

    pitch, is_drum = notes.pitch[note], notes.is_drum[note]
    lane = np.searchsorted(-np.array(systems.drums), -pitch)
    in_lane = systems.keyboard + (lane + 0.5) * systems.lane
    middle = systems.top(system) + np.where(is_drum, in_lane, systems.below_top(pitch))
    tall, stroke = 0.43 * systems.row, 0.4 * systems.lane
    stroke_width = min(1.4 * stroke, systems.beat / 5)

    kinds = (notes.group * _SHADES + notes.velocity * _SHADES // 128)[note]
    for kind in np.unique(kinds).tolist():
        group, shade = divmod(kind, _SHADES)
        look = _look(notes.colours[group], shade, min(0.5, 10 * systems.row))
        look |= {"rasterized": len(note) > _MOST_SHAPES_IN_SVG, "snap": False}
        held, struck = (kinds == kind) & ~is_drum, (kinds == kind) & is_drum
        canvas.boxes(left[held], middle[held] - tall, right[held], middle[held] + tall, **look)
        x, y = left[struck], middle[struck]
        canvas.shapes([(x, y - stroke), (x + stroke_width, y), (x, y + stroke)], **look)


def _draw_curves(canvas: PageCanvas, notes: NoteColumns, systems: Systems, by_rule: bool) -> None:
    for lane, (voice, _, beats, levels, rest) in enumerate(notes.curves, 1):
        step, system, left, right = systems.pieces(beats, np.append(beats[1:], systems.edges[-1]))
        floor = systems.top(system) + systems.under_drums + lane * systems.curve_lane
        top, bottom = (floor - systems.curve_lane * each for each in (levels[step], rest))
        colour = to_rgba(GREY if by_rule else notes.colour_of(voice), 0.55)
        is_dense = len(step) > _MOST_SHAPES_IN_SVG
        canvas.boxes(left, top, right, bottom, facecolor=colour, snap=False, rasterized=is_dense)
