"""A piece's notes as columns of numbers, in coloured groups, ready to be drawn."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from perform.files.barlines import too_long
from perform.files.pictures.canvas import Floats
from perform.files.pictures.curves import Curve, curves_of
from perform.files.pictures.page import COLOURS
from perform.music.beat import TICKS_PER_BEAT, Ticks
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.score import Change, Heading, Passage

MOST_NOTES = 1_000_000

Integers: TypeAlias = NDArray[np.int64]

_PALETTE = (
    *COLOURS[:-1],
    *("#1d3557", "#8ab833", "#8c1c3a", "#0f5c4d", "#f0b429", "#4f46e5", "#ff5d47"),
)
_OTHERS = COLOURS[-1]


@dataclass(frozen=True)
class Marks:
    """Times are in beats. A note's `group` is its place in `names` and `colours`."""

    start: Floats
    end: Floats
    pitch: Integers
    velocity: Integers
    voice: Integers
    group: Integers
    is_drum: NDArray[np.bool_]
    names: list[str]
    colours: list[str]
    changes: list[Change]
    curves: list[Curve]
    length: Ticks

    def colour_of(self, name: str) -> str:
        return self.colours[self.names.index(name)] if name in self.names else _OTHERS


def marks_of(heading: Heading, passages: Iterable[Passage], by_rule: bool) -> Marks:
    rows: list[tuple[Ticks, Ticks, int, int, int]] = []
    rules: list[str] = []
    changes: list[Change] = []
    end: Ticks = 0
    for passage in passages:
        rows += [
            (start, start + length, pitch, velocity, voice)
            for start, voice, pitch, length, velocity, _, _ in passage.events
        ]
        if by_rule:
            rules += [event[5].rule for event in passage.events]
        changes += passage.changes
        end = passage.end
        if len(rows) > MOST_NOTES:
            raise too_long("a picture", f"{MOST_NOTES:,} notes")
    table = np.array(rows, dtype=float).reshape(-1, 5).T
    pitch, velocity, voice = table[2:].astype(np.int64)
    voices = [each.name for each in heading.voices]
    labels = rules if by_rule else [voices[each] for each in voice.tolist()]
    names = _named(labels, list(dict.fromkeys(rules)) if by_rule else voices)
    places = {name: place for place, name in enumerate(names)}
    colours = list(_PALETTE[: len(names)])
    if others := len(set(labels)) - len(names):
        names.append(f"{others} more")
        colours.append(_OTHERS)
    return Marks(
        table[0] / TICKS_PER_BEAT,
        table[1] / TICKS_PER_BEAT,
        pitch,
        velocity,
        voice,
        np.array([places.get(label, len(places)) for label in labels], dtype=np.int64),
        np.array([each.channel == DRUM_CHANNEL for each in heading.voices], dtype=bool)[voice],
        names,
        colours,
        changes,
        curves_of(changes, heading.voices),
        max([end, *(row[1] for row in rows)]),
    )


def _named(labels: Sequence[str], order: Sequence[str]) -> list[str]:
    """The busiest get colours of their own, since the eye cannot tell many apart."""
    busiest = dict(Counter(labels).most_common(len(_PALETTE)))
    return [name for name in order if name in busiest]
