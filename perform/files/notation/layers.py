"""Shares overlapping notes among the voices of one staff, which are called layers here."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from perform.files.notation.tones import WrittenNote

MOST_LAYERS = 4
"""All that notation programs allow. Further notes join a layer, as tied notes of its chords."""


def layers_of(tones: list[WrittenNote]) -> list[list[WrittenNote]]:
    """The highest first. Notes that start and end together stay together."""
    layers: list[list[WrittenNote]] = [[] for _ in range(MOST_LAYERS)]
    for tangle in _tangles(tones):
        for layer, found in zip(layers, _untangled(tangle), strict=False):
            layer += found
    return [layer for layer in layers if layer]


def _tangles(tones: list[WrittenNote]) -> Iterator[list[list[WrittenNote]]]:
    """Runs of chords that overlap, between moments when nothing is held over."""
    chords = defaultdict(list)
    for tone in sorted(tones, key=lambda each: (each.start, -each.pitch)):
        chords[tone.start, tone.end].append(tone)
    tangle: list[list[WrittenNote]] = []
    held_until = 0
    for (start, end), chord in chords.items():
        if tangle and start >= held_until:
            yield tangle
            tangle = []
        tangle.append(chord)
        held_until = max(held_until, end)
    yield tangle


def _untangled(chords: list[list[WrittenNote]]) -> list[list[WrittenNote]]:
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
    return sorted(layers, key=lambda layer: -fmean(tone.pitch for tone in layer))


def one_head_each(layer: list[WrittenNote]) -> list[WrittenNote]:
    """A chord cannot hold a pitch twice, so a note on a held pitch takes over from it."""
    kept: list[WrittenNote] = []
    latest: dict[int, int] = {}
    for tone in sorted(layer):
        index = latest.get(tone.pitch)
        if index is not None and (held := kept[index]).end > tone.start:
            tone = tone._replace(end=max(tone.end, held.end))
            if held.start == tone.start:
                kept[index] = tone
                continue
            kept[index] = held._replace(end=tone.start)
        latest[tone.pitch] = len(kept)
        kept.append(tone)
    return kept
