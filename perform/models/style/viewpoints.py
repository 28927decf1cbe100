"""Viewpoints: ways of describing where a melody stands as each note begins.

A viewpoint's value at a note may use that note's rhythm and phrase mark, but only earlier pitches.
So "pitch" is the pitch that the note comes from, and "interval" is the one that led there.
"""

from typing import TypeAlias

import numpy as np

from perform.models.numeric import Flags, Ints
from perform.models.style.melody_arrays import (
    BREATH,
    PULSES,
    MelodyArrays,
    bar_of,
    beat_of,
    previous,
)

Viewpoints: TypeAlias = dict[str, Ints]

MIDDLE = 66
"""Stands for the pitch before the first."""
UNDEFINED = 200
_MEASURED_FROM = ("first", "last cadence", "phrase's first", "highest", "lowest")
_SPANS = {"a bar": 1, "two bars": 2, "four bars": 4}
_NEIGHBOURS = np.arange(-5, 6)


def viewpoints(line: MelodyArrays, keys: Ints) -> Viewpoints:
    """Return every viewpoint's value at each note. `keys` has the key guessed at each note."""
    rhythm = _rhythm(line)
    phrasing = _phrasing(line, rhythm["gap"])
    bars = bar_of(line.meter) * np.array([[*_SPANS.values()]]).T
    bars_ago = line.onsets.searchsorted(line.onsets - bars, "right") - 1
    landmarks = _landmarks(line, phrasing["phrase start"], bars_ago)
    pitch = previous(line.pitches, MIDDLE)
    changes = np.where(bars_ago < 1, UNDEFINED, pitch - pitch[bars_ago])
    interval = pitch - previous(pitch, MIDDLE)
    direction, size = np.sign(interval), np.abs(interval)
    motion = {
        "interval": interval,
        "contour": direction * (1 + (size > 2)),
        "steps": direction * ((7 * size + 6) // 12),
    }
    for values in motion.values():
        values[:2] = UNDEFINED
    places = np.arange(line.size)
    first_heard = np.full(128, line.size)
    np.minimum.at(first_heard, line.pitches, places)
    nearby = first_heard.take(pitch[:, None] + _NEIGHBOURS, mode="clip") < places[:, None]
    return {
        **rhythm,
        **phrasing,
        **landmarks,
        **motion,
        **{f"from {name}": pitch - landmarks[name] for name in _MEASURED_FROM},
        **{f"change in {span}": change for span, change in zip(_SPANS, changes, strict=True)},
        "nothing": np.zeros_like(pitch),
        "pitch": pitch,
        "tonic": keys % 12,
        "mode": keys // 12,
        "degree": (pitch - keys) % 12 + keys // 12 * 12,
        "tones nearby": nearby @ (1 << np.arange(len(_NEIGHBOURS))),
        "repeats": previous(places - _latest(line.pitches != pitch), 0),
        "count": np.minimum(places, 40),
    }


def threads(line: MelodyArrays) -> dict[str, Flags]:
    """Mark the notes that carry a tune, in three ways, so it is known under other ornaments."""
    return {
        "beats": line.in_bar % beat_of(line.meter) == 0,
        "downbeats": line.in_bar == 0,
        "moves": line.pitches != previous(line.pitches, -1),
    }


def _rhythm(line: MelodyArrays) -> Viewpoints:
    bar, beat = bar_of(line.meter), beat_of(line.meter)
    gap = line.onsets - previous(line.onsets, line.onsets[0])
    pulses = np.array([2 * bar, bar, 2 * beat, beat])
    return {
        "duration": line.lengths,
        "gap": gap,
        "lengthening": np.sign(line.lengths - gap),
        "beat position": line.in_bar + (bar << 20),
        "stress": (2 * line.in_bar[:, None] % pulses == 0).sum(axis=1),
        "four-bar position": (line.onsets - line.onsets[0] + line.in_bar[0]) % (4 * bar),
    }


def _phrasing(line: MelodyArrays, gap: Ints) -> Viewpoints:
    """Find the phrases. One ends at a fermata or a rest; before any fermata, at a long note too."""
    paused = previous(line.fermatas, 1)
    held = (gap >= 2 * beat_of(line.meter)) & (gap > line.lengths) & (paused.cumsum() == 1)
    opens = (paused > 0) | (gap >= previous(line.lengths, 0) + BREATH) | held
    start = _latest(opens)
    return {
        "phrase mark": opens + 2 * line.fermatas,
        "phrase start": start,
        "phrase position": (line.onsets - line.onsets[start]) // (PULSES // 2),
        "phrase number": np.minimum(opens.cumsum(), 8),
    }


def _landmarks(line: MelodyArrays, phrase_start: Ints, bars_ago: Ints) -> Viewpoints:
    """Return earlier pitches that a note may be measured from."""
    before = np.arange(line.size) - 1
    notes = {
        "first": np.zeros_like(before),
        "last but one": before - 1,
        "phrase's first": np.where(phrase_start > before, phrase_start[before], phrase_start),
        "last cadence": phrase_start - 1,
        **{f"{span} ago": places for span, places in zip(_SPANS, bars_ago, strict=True)},
    }
    places = np.array([*notes.values()])
    pitches = line.pitches[np.where((places < 0) | (places > before), before, places)]
    pitches[:, 0] = MIDDLE
    return {
        **dict(zip(notes, pitches, strict=True)),
        "highest": previous(np.maximum.accumulate(line.pitches), MIDDLE),
        "lowest": previous(np.minimum.accumulate(line.pitches), MIDDLE),
    }


def _latest(marked: Flags) -> Ints:
    """Return, for each note, the place of the last marked note up to it."""
    return np.maximum.accumulate(np.arange(len(marked)) * marked)
