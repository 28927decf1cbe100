"""A piece's notes as coloured columns of numbers, and its controllers as curves, for drawing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from perform.errors import too_long
from perform.files.pictures.page import COLOURS, GREY
from perform.files.write.formats import PICTURE_LIMITS
from perform.models.numeric import Floats, Ints
from perform.music.beat import TICKS_PER_BEAT, Ticks, float_beats
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import Change, Heading, Passage, Voice

_PALETTE = (
    *COLOURS[:-1],
    *("#1d3557", "#8ab833", "#8c1c3a", "#0f5c4d", "#f0b429", "#4f46e5", "#ff5d47"),
)
_MOST_CURVES = 3


class Curve(NamedTuple):
    """The moves of one controller, or of pitch bend.

    Levels are from 0 to 1, and each holds until the next.
    """

    voice: str
    name: str
    beats: Floats
    levels: Floats
    rest: float  # the level that it is filled from


def _curves_of(changes: Iterable[Change], voices: Sequence[Voice]) -> list[Curve]:
    """The busiest few. A controller that is only set once is no curve."""
    moves = defaultdict(list)
    for start, voice, kind, value, controller in changes:
        if kind in ("cc", "bend"):
            name = f"cc {controller}" if kind == "cc" else kind
            level = value / 127 if kind == "cc" else (value + 1) / 2
            moves[voices[voice].name, name].append((float_beats(start), float(level)))
    curves = [
        Curve(voice, name, table[:, 0], table[:, 1], 0.5 if name == "bend" else 0)
        for (voice, name), points in moves.items()
        if np.ptp((table := np.array(points))[:, 1])
    ]
    return sorted(curves, key=lambda curve: -len(curve.beats))[:_MOST_CURVES]


@dataclass(frozen=True)
class NoteColumns:
    """A piece's notes, as an array for each field.

    Times are in beats. A note's `group` is its place in `names` and `colours`.
    """

    start: Floats
    end: Floats
    pitch: Ints
    velocity: Ints
    voice: Ints
    group: Ints
    is_drum: NDArray[np.bool_]
    names: list[str]
    colours: list[str]
    changes: list[Change]
    curves: list[Curve]
    length: Ticks

    def colour_of(self, name: str) -> str:
        """Return the colour of a voice or rule, which is grey if it has none of its own."""
        return self.colours[self.names.index(name)] if name in self.names else GREY


def columns_of(heading: Heading, passages: Iterable[Passage], by_rule: bool) -> NoteColumns:
    """Collect the passages into columns, grouped by voice or by rule."""
    rows: list[tuple[Ticks, Ticks, int, int, int]] = []
    rules: list[str] = []
    changes: list[Change] = []
    end: Ticks = 0
    for passage in passages:
        notes = passage.notes
        rows += [(note.start, note.end, note.pitch, note.velocity, note.voice) for note in notes]
        if by_rule:
            rules += [note.origin.rule for note in notes]
        changes += passage.changes
        end = passage.end
        if len(rows) > PICTURE_LIMITS.notes:
            raise too_long(PICTURE_LIMITS.what, f"{PICTURE_LIMITS.notes:,} notes")
    table = np.array(rows, dtype=float).reshape(-1, 5).T
    pitch, velocity, voice = table[2:].astype(np.int64)
    voices = [each.name for each in heading.voices]
    labels = rules if by_rule else [voices[each] for each in voice.tolist()]
    names = _named(labels, list(dict.fromkeys(rules)) if by_rule else voices)
    places = {name: place for place, name in enumerate(names)}
    colours = list(_PALETTE[: len(names)])
    if others := len(set(labels)) - len(names):
        names.append(f"{others} more")
        colours.append(GREY)
    return NoteColumns(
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
        _curves_of(changes, heading.voices),
        max([end, *(row[1] for row in rows)]),
    )


def _named(labels: Sequence[str], order: Sequence[str]) -> list[str]:
    """The busiest get colours of their own, since the eye cannot tell many apart."""
    busiest = dict(Counter(labels).most_common(len(_PALETTE)))
    return [name for name in order if name in busiest]
