"""What lies under the notes of a piano roll: keys, drum lanes, bars, beats and their labels."""

from itertools import pairwise
from typing import SupportsFloat

import numpy as np

from perform.files.pictures.canvas import PageCanvas
from perform.files.pictures.page import FAINT, GREY, INK
from perform.files.pictures.systems import Systems
from perform.files.write.labels import drum_name
from perform.music.beat import float_beats
from perform.music.notes import Change
from perform.music.pitch import MAJOR, note_name

_SHADE, _BARLINE = "#f3f4f7", "#aab0bc"
_A_LETTER = 0.058  # inches, at the size of the labels


def draw_rows(canvas: PageCanvas, systems: Systems) -> None:
    """Draw the rows of pitches, drums and curves, with their labels.

    Black keys are shaded, and a line runs under each C.
    """
    tops = systems.top(np.arange(systems.count))[:, None]
    widths = (np.diff(systems.edges) * systems.beat)[:, None]
    pitches, row = np.array(systems.pitches, dtype=np.int64), systems.row
    black = tops + systems.below_top(pitches[~np.isin(pitches % 12, MAJOR)])
    lanes = tops + systems.keyboard + systems.lane * np.arange(len(systems.drums))
    if row > 0.025:
        canvas.boxes(0, black - row / 2, widths, black + row / 2, facecolor=_SHADE)
    canvas.boxes(0, lanes[:, ::2], widths, lanes[:, ::2] + systems.lane, facecolor=_SHADE)
    under_c = tops + systems.below_top(pitches[pitches % 12 == 0]) + row / 2
    canvas.lines((0, under_c), (widths, under_c), edgecolor="#d0d4dc", linewidth=0.5)
    curves = systems.under_drums + systems.curve_lane * np.arange(len(systems.curves))
    frame = tops + np.array([0, systems.keyboard, *curves, systems.depth])
    canvas.lines((0, frame), (widths, frame), edgecolor=_BARLINE, linewidth=0.6)

    named = pitches[np.isin(pitches % 12, MAJOR if row > 0.1 else (0, 7) if row > 0.06 else 0)]
    labels = [
        (y, note_name(pitch).upper(), GREY if pitch % 12 else INK)
        for pitch, y in zip(named.tolist(), systems.below_top(named), strict=True)
    ]
    if systems.lane > 0.075:
        labels += [
            (systems.keyboard + (lane + 0.5) * systems.lane, drum_name(drum), INK)
            for lane, drum in enumerate(systems.drums)
        ]
    elif systems.drums:
        labels.append(((systems.keyboard + systems.under_drums) / 2, "drums", INK))
    middles = curves + systems.curve_lane / 2
    labels += [(y, name, INK) for y, name in zip(middles, systems.curves, strict=True)]
    for top in tops[:, 0]:
        for y, label, colour in labels:
            canvas.text(-0.05, top + y, label, 6, ha="right", color=colour)


def draw_bars(canvas: PageCanvas, systems: Systems) -> None:
    """Draw the lines of time.

    Beats, barlines and bar numbers are each left out where they would crowd.
    """
    bar_width = systems.width / systems.bars_each
    beats: list[float] = []
    for bar, (start, end) in zip(systems.bars, pairwise(systems.barlines), strict=True):
        pulse = float_beats(bar.section.meter.pulse)
        if pulse * systems.beat > 0.09:
            beats.extend(np.arange(start, end, pulse)[1:])
    drawn, numbered = (_every(inches / bar_width) for inches in (0.12, 0.55))
    within = np.arange(len(systems.bars)) % systems.bars_each
    starts = systems.barlines[:-1]
    for times, colour in ((np.array(beats), FAINT), (starts[within % drawn == 0], _BARLINE)):
        system = systems.holding(times)
        x, top = systems.x(times, system), systems.top(system)
        canvas.lines((x, top), (x, top + systems.depth), edgecolor=colour, linewidth=0.5)
    x, top = np.diff(systems.edges) * systems.beat, systems.top(np.arange(systems.count))
    canvas.lines((x, top), (x, top + systems.depth), edgecolor=_BARLINE, linewidth=0.5)

    numbers = np.flatnonzero(within % max(numbered, _every(len(within) / 250)) == 0)
    system = numbers // systems.bars_each
    places = zip(systems.x(starts[numbers], system), systems.top(system), strict=True)
    for number, (left, above) in zip(numbers, places, strict=True):
        canvas.text(left, above - 0.07, str(number + 1 - systems.has_pickup), 6.5, color=GREY)


def draw_changes(canvas: PageCanvas, systems: Systems, changes: list[Change]) -> None:
    """Write changes of meter, key and tempo above the bar numbers, as far as there is room."""
    words: dict[float, dict[str, str]] = {}
    for before, bar in pairwise(systems.bars):
        ends_pickup = systems.has_pickup and not before.start
        for kind in ("key",) if ends_pickup else ("key", "meter"):
            if (new := getattr(bar.section, kind)) != getattr(before.section, kind):
                words.setdefault(float_beats(bar.start), {})[kind] = str(new)
    for change in changes:
        if change.kind == "tempo" and change.start:
            words.setdefault(float_beats(change.start), {})["tempo"] = tempo_mark(change.value)
    times = np.array(sorted(words))
    system = systems.holding(times)
    free, said = (0.0, 0.0), ""
    for time, x, top in zip(times, systems.x(times, system), systems.top(system), strict=True):
        label = ", ".join(words[time].values())
        left = min(x, systems.width - _A_LETTER * len(label))
        if (top, left) >= free and label != said:
            canvas.text(left, top - 0.19, label, 6.5)
            free, said = (top, left + _A_LETTER * (len(label) + 3)), label


def tempo_mark(tempo: SupportsFloat) -> str:
    """Return a tempo as it is printed, such as ``♩ = 120``."""
    return f"♩ = {round(float(tempo), 1):g}"


def _every(at_least: float) -> int:
    return int(2 ** max(0, np.ceil(np.log2(at_least))))
