"""Melodies coloured by surprise, each above its information content."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from perform.files.pictures.page import COLOURS, INK, picture
from perform.files.pictures.roll import draw_notes
from perform.models.style.surprise import MelodySurprise

_HEAT = LinearSegmentedColormap.from_list("surprise", [COLOURS[0], "#e3b23c", COLOURS[3]])
_HOTTEST = 6  # bits


def draw_surprise(path: Path, melodies: Sequence[MelodySurprise], inputs: Iterable[Path]) -> None:
    width = min(max(9, max(len(melody.notes) for melody in melodies) / 12), 24)
    with picture(path, width, 3.8 * len(melodies), inputs) as figure:
        panels = figure.subfigures(len(melodies), squeeze=False)[:, 0]
        for panel, melody in zip(panels, melodies, strict=True):
            _draw(melody, *panel.subplots(2, sharex=True, height_ratios=[3, 2]))


def _draw(melody: MelodySurprise, roll: Axes, curve: Axes) -> None:
    notes = [(float(note.beat), float(note.length), note.pitch) for note in melody.notes]
    colours = [_HEAT(note.bits / _HOTTEST) for note in melody.notes]
    draw_notes(roll, notes, colours)
    roll.set_title(f"{melody.title:.80}: {melody.bits_per_note:.2f} bits a note", loc="left")

    middles = [start + length / 2 for start, length, _ in notes]
    bits = [note.bits for note in melody.notes]
    curve.vlines(middles, 0, bits, colours, linewidth=min(4, max(0.5, 400 / len(notes))))
    entropies = [note.entropy for note in melody.notes]
    curve.plot(middles, entropies, ".-", color=INK, lw=0.6, ms=2, label="uncertainty beforehand")
    curve.set(xlabel="beat", ylabel="surprise, in bits", ylim=(0, max(_HOTTEST, *bits) * 1.05))
    curve.legend(loc="lower right", bbox_to_anchor=(1, 0.92))
