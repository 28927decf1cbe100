"""The plots of three reports: `cross-classify`, `ngrams` and `surprise`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from perform.files.pictures.page import COLOURS, INK, draw_notes, picture

if TYPE_CHECKING:
    from perform.models.style.surprise import MelodySurprise

_LONGEST_NAME = 24
_MOST_LABELS = 32
_HEAT = LinearSegmentedColormap.from_list("surprise", [COLOURS[0], "#e3b23c", COLOURS[3]])
_HOTTEST = 6  # bits


def draw_confusions(
    path: Path,
    classes: Sequence[str],
    matrices: Sequence[tuple[str, Sequence[Sequence[int]]]],
    inputs: Iterable[Path],
) -> None:
    """Draw confusion matrices side by side.

    Each has a title, and a row for each true class that is shaded by its own shares.
    """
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


def draw_ngrams(
    path: Path,
    title: str,
    names: Sequence[str],
    unigrams: Sequence[float],
    bigrams: Sequence[Sequence[float]],
    inputs: Iterable[Path],
) -> None:
    """Draw the probability of each pitch as bars, and of each pair as a matrix.

    Both share the upright axis, on which pitch rises.
    """
    places = range(0, len(names), 1 + (len(names) - 1) // _MOST_LABELS)
    labels = [names[place] for place in places]
    with picture(path, 9.5, 6.4, inputs) as figure:
        bars, matrix = figure.subplots(1, 2, sharey=True, width_ratios=(1, 2.4))
        figure.suptitle(title[:100])
        bars.barh(range(len(names)), unigrams)
        bars.set(title="Unigrams", xlabel="probability", ylabel="note")
        bars.set_yticks(places, labels)
        image = matrix.imshow(bigrams, "Blues", origin="lower", aspect="auto", vmin=0)
        matrix.set(title="Bigrams", xlabel="next note")
        matrix.set_xticks(places, labels, rotation=90 if len(names) > 12 else 0)
        matrix.tick_params(labelleft=True)
        figure.colorbar(image, label="probability of the next note")


def draw_surprise(path: Path, melodies: Sequence["MelodySurprise"], inputs: Iterable[Path]) -> None:
    """Draw each melody as a piano roll, above the bits of surprise in each of its notes."""
    width = min(max(9, max(len(melody.notes) for melody in melodies) / 12), 24)
    with picture(path, width, 3.8 * len(melodies), inputs) as figure:
        panels = figure.subfigures(len(melodies), squeeze=False)[:, 0]
        for panel, melody in zip(panels, melodies, strict=True):
            _draw_melody(melody, *panel.subplots(2, sharex=True, height_ratios=[3, 2]))


def _draw_melody(melody: "MelodySurprise", roll: Axes, curve: Axes) -> None:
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
