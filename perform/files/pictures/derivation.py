"""A derivation, drawn as a tree of boxes above its melody's piano roll."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import MultipleLocator

from perform.files.pictures.page import COLOURS, FAINT, GREY, INK, draw_notes, picture
from perform.models.analysis.melody import Melody
from perform.models.parsing.reports import ParsedMelody
from perform.models.parsing.terms import GROUP
from perform.models.parsing.tree import ParseStep, unrolled
from perform.music.beat import to_beats

_MOST_LEVELS = 30
_LEVEL, _ROLL, _LETTER = 0.3, 2.4, 0.062  # inches


def draw_derivation(
    path: Path, parse: ParsedMelody, melody: Melody, inputs: Iterable[Path]
) -> None:
    """Draw a melody's derivation, and write it to `path`.

    The notes that no derivation got to are drawn in red.
    """
    shown = [
        step for step in unrolled(parse.derivation) if step.notes and step.depth < _MOST_LEVELS
    ]
    levels = max((step.depth for step in shown), default=0) + 1
    starts = [float(onset) for onset in melody.onsets]
    lengths = [float(length) for length in melody.lengths]
    end = starts[-1] + lengths[-1] if starts else 1
    width = min(40, max(9, 0.3 * len(melody)))
    with picture(path, width, levels * _LEVEL + _ROLL + 0.6, inputs) as figure:
        tree, roll = figure.subplots(2, sharex=True, height_ratios=[levels * _LEVEL, _ROLL])
        figure.suptitle(parse.summary, x=0.01, ha="left", color=INK)
        rules = dict.fromkeys(step.rule for step in shown if step.rule[0].isupper())
        palette = dict(zip(rules, cycle(COLOURS[:-1]), strict=False))
        colours = [GREY if note < parse.reached else COLOURS[3] for note in range(len(melody))]
        for step in shown:
            if step.rule in palette:
                notes = slice(step.first_note, step.first_note + step.notes)
                colours[notes] = [palette[step.rule]] * step.notes
        _draw_tree(tree, shown, [*starts, end], palette, (width - 0.8) / end)
        tree.set_ylim(levels - 0.5, -0.5)
        draw_notes(roll, zip(starts, lengths, melody.pitches, strict=True), colours)
        bar = float(to_beats(melody.meter.bar))
        roll.xaxis.set_major_locator(MultipleLocator(bar * (1 + end // (3 * width * bar))))
        roll.grid(axis="x", color=FAINT)
        roll.set(xlabel="beat", xlim=(0, end), axisbelow=True)


def _draw_tree(
    axes: Axes,
    steps: Sequence[ParseStep],
    times: list[float],
    palette: dict[str, str],
    inches: float,
) -> None:
    """A box gives way to the next one on its level. `inches` are those of one beat."""
    boxes, next_start = [], dict[int, float]()
    for step in sorted(steps, key=lambda step: -step.first_note):
        start = times[step.first_note]
        end = min(times[step.first_note + step.notes], next_start.get(step.depth, times[-1]))
        next_start[step.depth] = start
        tint = [0.65 + 0.35 * part for part in to_rgb(palette.get(step.rule, GREY))]
        boxes.append((step.depth, end - start, start, tint))
        room = (end - start) * inches / _LETTER
        name = step.text if step.name == GROUP else step.name
        chance = f"  {step.probability:.2g}" if step.probability < 1 else ""
        labels = (name + chance, name, step.rule)
        cut_short = name[: int(room) - 2] + "…" if room >= 5 else None
        if label := next((label for label in labels if len(label) < room), cut_short):
            axes.text((start + end) / 2, step.depth, label, ha="center", va="center", size=7.5)
    if boxes:
        depths, widths, lefts, tints = zip(*boxes, strict=True)
        axes.barh(depths, widths, 0.88, lefts, color=tints, edgecolor="white", linewidth=1)
    axes.set_axis_off()
