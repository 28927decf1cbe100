"""How the experts see a voice's next pitch, and what has led up to it."""

from typing import NamedTuple

import numpy as np

from perform.models.harmony.choir import BASS, HIGHEST, LOWEST, PLACES, REST, SOPRANO, STEPS, VOICES
from perform.models.harmony.cues import AHEAD, APPROACHES, PHRASE, Cues
from perform.models.sequence import Ints

MEMORY = 33
"""A `past` holds so many sixteenths of the four voices, from the present one backwards."""

_SPAN = int((HIGHEST - LOWEST).max()) + 1
CHOICES = np.column_stack([LOWEST[:, None] + np.arange(_SPAN), np.full(len(VOICES), REST)])
"""What each voice may sing: pitches from its lowest up, and last a rest."""
OUT_OF_RANGE = np.greater(CHOICES, HIGHEST[:, None])

_PITCH, _FROM = np.arange(128), np.arange(128)[:, None]
_CLASSES = 13
_CLASS = np.where(_PITCH == REST, 12, (_PITCH - _FROM) % 12)
"""By a reference and a pitch: the interval within an octave, or 12 for a rest."""


def _intervals(least: int, most: int) -> Ints:
    """By a reference and a pitch: the interval counted from `least`, and then two for rests."""
    table: Ints = np.clip(_PITCH - _FROM, least, most) - least
    table[REST], table[:, REST] = most - least + 1, most - least + 2
    return table


_LEAP, _STEP, _SPACING = _intervals(-13, 13), _intervals(-5, 5), _intervals(-20, 2)
_LEAPS, _STEPS, _SPACINGS = (int(table.max()) + 1 for table in (_LEAP, _STEP, _SPACING))

VIEWS = {
    "pitch": _SPAN + 1,
    "degree": _CLASSES,
    "leap": _LEAPS,
    "spacing": _SPACINGS,
    "under melody": _CLASSES,
}
"""The ways to describe a choice, and how many descriptions each has."""
VIEW_STARTS = dict(zip(VIEWS, np.cumsum([0, *VIEWS.values()]).tolist(), strict=False))

TABLES = {
    "pitch": ("pitch", 1),
    "scale": ("degree", 3 * _CLASSES),
    "contour": ("leap", _STEPS * STEPS),
    "beat position": ("leap", PLACES),
    "spacing": ("spacing", _SPACINGS),
    "chord": ("under melody", _CLASSES * _CLASSES),
    "counterpoint": ("under melody", _CLASSES * _STEPS),
}
"""The experts that are tables: the view that each judges, and the contexts it has for a voice."""

# The network hears the recent past voice by voice, and the rest only as the tones that occur.
_BY_VOICE, _BY_TONE = (0, 1, 2, 4, 6, 8), ((10, 12, 14, 16), (20, 24, 28, 32))
_LAGS = np.array([*_BY_VOICE, *_BY_TONE[0], *_BY_TONE[1]])
_SLOTS = np.append(np.arange(4 * len(_BY_VOICE)), 4 * len(_BY_VOICE) + np.arange(2).repeat(16))
_CLOSE = 4 * 4
_RELATIVE_SLOTS = np.minimum(np.arange(len(_SLOTS) - 16), _CLOSE)
_MOVES_FROM, _MOVES_TO = np.array([1, 2, 4]), np.array([0, 1, 2])
_FACTS = (
    *(4 * STEPS, PLACES, PHRASE // 2, 3, APPROACHES),
    *(_SPAN + 1, _CLASSES, _STEPS, _CLASSES, 17, _SPACINGS, _SPACINGS, _CLASSES, _CLASSES),
)


def _layout() -> tuple[Ints, int]:
    """Where each column that `look` gathers starts among the network's inputs, and their number."""
    groups = [
        _CLASSES * np.append(_SLOTS, _SLOTS[-1] + 1 + np.arange(len(AHEAD) + 2)),
        _CLASSES * np.append(_RELATIVE_SLOTS, _CLOSE + 1 + np.arange(3)),
        _STEPS * np.arange(4 * len(_MOVES_TO) + 1),
        np.cumsum([0, *_FACTS]),
    ]
    starts = np.cumsum([0, *(group[-1] for group in groups)])
    columns = [start + group[:-1] for start, group in zip(starts, groups, strict=False)]
    return np.concatenate(columns), int(starts[-1])


_INPUT_STARTS, INPUTS = _layout()
_VIEW_STARTS = np.array(list(VIEW_STARTS.values()))[:, None]
_CONTEXTS = np.array([contexts for _, contexts in TABLES.values()])


class Sight(NamedTuple):
    """All that the experts are told. Each array has a row for every choice to be made."""

    inputs: Ints
    """Which of the network's inputs are on."""
    contexts: Ints
    """The row of each table."""
    views: Ints
    """Each choice as each view describes it, counted on from `VIEW_STARTS`."""


def look(voice: int, past: Ints, cues: Cues) -> Sight:
    """The present pitches of this voice and those below it are never looked at.

    `cues` has a row for each past, or one for all.
    """
    count, do, phase = len(past), cues.do[:, None], cues.place % STEPS
    heard = past[:, _LAGS]
    heard[:, 0, voice:] = REST
    now, line = heard[:, 0], past[:, 1:18, voice]
    last = line[:, 0]
    held = (line != last[:, None]).argmax(axis=1)
    before = line[np.arange(count), held]
    upper = max(voice - 1, SOPRANO)
    melody, above = now[:, SOPRANO], now[:, upper]
    degree, contour = _CLASS[cues.do, last], _STEP[before, last]
    spacing = _SPACING[past[:, 1, upper], last]

    flat = heard.reshape(count, -1)
    ahead = np.broadcast_to(np.column_stack([cues.ahead, cues.goal]), (count, len(AHEAD) + 1))
    facts = _columns(
        count,
        *(voice * STEPS + phase, cues.place, cues.elapsed // 2, cues.mode, cues.approach),
        np.minimum(np.maximum(last + cues.sunk - LOWEST[voice], 0), _SPAN),
        *(degree, contour, _CLASS[cues.do, before], held, _SPACING[above, last]),
        _SPACING[last, past[:, 1, min(voice + 1, BASS)]],
        *(_CLASS[cues.do, past[:, lag, voice]] for lag in (12, 16)),
    )
    inputs = np.concatenate(
        [
            _CLASS[do, flat],
            _CLASS[do, ahead],
            _CLASS[last[:, None], flat[:, : len(_RELATIVE_SLOTS)]],
            _CLASS[last[:, None], ahead[:, :2]],
            _STEP[past[:, _MOVES_FROM], heard[:, _MOVES_TO]].reshape(count, -1),
            facts,
        ],
        axis=1,
    )
    contexts = _columns(
        count,
        0,
        cues.mode * _CLASSES + degree,
        contour * STEPS + phase,
        cues.place,
        spacing,
        _CLASS[melody, now[:, 1]] * _CLASSES + _CLASS[melody, now[:, 2]],
        _CLASS[past[:, 1, SOPRANO], last] * _STEPS + _STEP[past[:, 1, SOPRANO], melody],
    )
    choices = np.maximum(CHOICES[voice] - cues.sunk[:, None], REST)
    views = np.empty((count, len(VIEWS), _SPAN + 1), np.int64)
    views[:, 0] = np.arange(_SPAN + 1)
    views[:, 1] = _CLASS[do, choices]
    views[:, 2] = _LEAP[last[:, None], choices]
    views[:, 3] = _SPACING[above[:, None], choices]
    views[:, 4] = _CLASS[melody[:, None], choices]
    return Sight(inputs + _INPUT_STARTS, contexts + voice * _CONTEXTS, views + _VIEW_STARTS)


def _columns(count: int, *columns: Ints | int) -> Ints:
    table = np.empty((len(columns), count), np.int64)
    for index, column in enumerate(columns):
        table[index] = column
    return table.T


def pasts(pitches: Ints) -> Ints:
    """The `past` at every sixteenth of a piece."""
    padded = np.concatenate([np.full((MEMORY - 1, len(VOICES)), REST), pitches])
    return padded[np.arange(len(pitches))[:, None] + np.arange(MEMORY)[::-1]]
