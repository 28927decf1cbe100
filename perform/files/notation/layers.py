"""Shares overlapping notes among the voices of one staff, which are called layers here."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from perform.files.notation.content import WrittenNote

MOST_LAYERS = 4
"""All that notation programs allow. Further notes join a layer, as tied notes of its chords."""


def layers_of(notes: list[WrittenNote]) -> list[list[WrittenNote]]:
    """Split notes into layers in which they do not overlap.

    The highest first. Notes that start and end together stay together.
    """
    layers: list[list[WrittenNote]] = [[] for _ in range(MOST_LAYERS)]
    for cluster in _overlapping(notes):
        for layer, found in zip(layers, _separated(cluster), strict=False):
            layer += found
    return [layer for layer in layers if layer]


def _overlapping(notes: list[WrittenNote]) -> Iterator[list[list[WrittenNote]]]:
    """Runs of chords that overlap, between moments when nothing is held over."""
    chords = defaultdict(list)
    for note in sorted(notes, key=lambda each: (each.start, -each.pitch)):
        chords[note.start, note.end].append(note)
    cluster: list[list[WrittenNote]] = []
    held_until = 0
    for (start, end), chord in chords.items():
        if cluster and start >= held_until:
            yield cluster
            cluster = []
        cluster.append(chord)
        held_until = max(held_until, end)
    yield cluster


def _separated(chords: list[list[WrittenNote]]) -> list[list[WrittenNote]]:
    if len(chords) < 2:
        return chords
    layers: list[list[WrittenNote]] = []
    ends: list[int] = []
    for chord in chords:
        top = chord[0]
        free = [number for number, end in enumerate(ends) if end <= top.start]
        if not free and len(layers) < MOST_LAYERS:
            layers.append([*chord])
            ends.append(top.end)
            continue
        choices = free or range(MOST_LAYERS)
        _, nearest = min((abs(layers[each][-1].pitch - top.pitch), each) for each in choices)
        layers[nearest] += chord
        ends[nearest] = max(ends[nearest], top.end)
    return sorted(layers, key=lambda layer: -fmean(note.pitch for note in layer))


def one_head_each(layer: list[WrittenNote]) -> list[WrittenNote]:
    """Return a layer in which no pitch overlaps itself.

    A chord cannot hold a pitch twice, so a note on a held pitch takes over from it.
    """
    kept: list[WrittenNote] = []
    latest: dict[int, int] = {}
    for note in sorted(layer):
        index = latest.get(note.pitch)
        if index is not None and (held := kept[index]).end > note.start:
            note = note._replace(end=max(note.end, held.end))
            if held.start == note.start:
                kept[index] = note
                continue
            kept[index] = held._replace(end=note.start)
        latest[note.pitch] = len(kept)
        kept.append(note)
    return kept
