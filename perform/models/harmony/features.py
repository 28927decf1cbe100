"""The model's input features, which describe a voice's possible next pitches and their past."""

from typing import NamedTuple

import numpy as np

from perform.models.harmony.chorale import (
    BASS,
    HIGHEST,
    LOWEST,
    PLACES,
    REST,
    SOPRANO,
    STEPS,
    VOICES,
)
from perform.models.harmony.intervals import (
    CLASS,
    CLASSES,
    LEAP,
    LEAP_SIZES,
    ROLE,
    ROLES,
    SPACING,
    SPACINGS,
    STEP,
    STEP_SIZES,
    tone_set,
)
from perform.models.harmony.side_info import AHEAD, APPROACHES, DISTANCES, MODES, PHRASE, SideInfo
from perform.models.numeric import Ints

MEMORY = 33
"""A `past` holds so many sixteenths of the four voices, from the present one backwards."""

_SPAN = int((HIGHEST - LOWEST).max()) + 1
CHOICES = np.column_stack([LOWEST[:, None] + np.arange(_SPAN), np.full(len(VOICES), REST)])
"""What each voice may sing: pitches from its lowest up, and last a rest."""

# The sixteenths ago that are looked at, and how old each makes a tone; the last age is never.
_LAGS = np.array([0, 1, 2, 4, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32])
_AGES = np.array([0, 1, 2, 2, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 6])
_LONGEST_HOLD = 17
_TONES = np.arange(12)

VIEWS = {
    "pitch": _SPAN + 1,
    "degree": CLASSES,
    "leap": LEAP_SIZES,
    "spacing": SPACINGS,
    "under melody": CLASSES,
    "over bass": CLASSES,
    "role": ROLES,
    "recency": 4 * (int(_AGES[-1]) + 1),
    "turn": 4,
    "recalled": 4,
}
"""The ways to describe a choice, and how many descriptions each has."""
VIEW_STARTS = dict(zip(VIEWS, np.cumsum([0, *VIEWS.values()]).tolist(), strict=False))

TABLES = {
    "pitch": ("pitch", 1),
    "scale": ("degree", MODES * CLASSES),
    "contour": ("leap", STEP_SIZES * STEPS),
    "beat position": ("leap", PLACES),
    "spacing": ("spacing", SPACINGS),
    "voicing": ("under melody", CLASSES * CLASSES),
    "counterpoint": ("under melody", CLASSES * STEP_SIZES),
    "chord": ("role", STEPS),
    "accidentals": ("recency", STEPS),
    "repetition": ("recalled", DISTANCES * DISTANCES),
}
"""The experts that are tables: the view that each scores, and the contexts it has for a voice."""

# The network takes notes in slots. Notes that share one are seen only as the tones that occur.
_BY_VOICE, _CLOSE = 6 * len(VOICES), 4 * len(VOICES)
_NOTE_SLOTS = (
    (CLASSES, np.append(np.arange(_BY_VOICE), _BY_VOICE + np.arange(2).repeat(_CLOSE))),
    (CLASSES, np.arange(_CLOSE) // len(VOICES)),
    (CLASSES, np.minimum(np.arange(_BY_VOICE + _CLOSE), _CLOSE)),
    (STEP_SIZES, np.arange(3 * len(VOICES))),
)
_FACTS = (
    *(len(VOICES) * STEPS, PLACES, PHRASE // 2, MODES, APPROACHES),
    *(_SPAN + 1, CLASSES, STEP_SIZES, CLASSES, _LONGEST_HOLD, CLASSES, CLASSES),
    *(SPACINGS, SPACINGS),
    *(CLASSES,) * (len(AHEAD) + 3),
    *(2 * DISTANCES, 2 * DISTANCES, STEP_SIZES, STEP_SIZES),
)


def _layout() -> tuple[Ints, int]:
    """Where each column of `_Moment.inputs` starts among the network's inputs, and their number."""
    starts: list[int] = []
    size = 0
    for width, slots in (*_NOTE_SLOTS, *((width, np.array([0])) for width in _FACTS)):
        starts += (size + width * slots).tolist()
        size += width * (int(slots[-1]) + 1)
    return np.array(starts), size


_INPUT_STARTS, INPUTS = _layout()
_VIEW_STARTS = np.array(list(VIEW_STARTS.values()))[:, None]
_CONTEXTS = np.array([contexts for _, contexts in TABLES.values()])


class ModelInput(NamedTuple):
    """All the input of the model. Each array has a row for every choice to be made."""

    inputs: Ints
    """Which of the network's inputs are on."""
    contexts: Ints
    """The row of each table."""
    views: Ints
    """Each choice as each view describes it, counted on from `VIEW_STARTS`."""


def features_of(voice: int, past: Ints, info: SideInfo) -> ModelInput:
    """Return the features for a voice's next pitch. `info` has one row, or one for each past."""
    moment = _Moment(voice, past, info)
    return ModelInput(
        moment.inputs() + _INPUT_STARTS,
        moment.contexts() + voice * _CONTEXTS,
        moment.views() + _VIEW_STARTS,
    )


def pasts(pitches: Ints) -> Ints:
    """Return the `past` (see `MEMORY`) at every sixteenth of a piece."""
    padded = np.concatenate([np.full((MEMORY - 1, len(VOICES)), REST), pitches])
    backwards: Ints = np.arange(len(pitches))[:, None] + np.arange(MEMORY)[::-1]
    return padded[backwards]


class _Moment:
    """The moment before a voice sings. Its own present pitch, and those below it, are masked."""

    def __init__(self, voice: int, past: Ints, info: SideInfo) -> None:
        self.voice, self.info, self.rows = voice, info, np.arange(len(past))
        self.heard = past[:, _LAGS]
        self.heard[:, 0, voice:] = REST
        self.now, self.then = self.heard[:, 0].T, self.heard[:, 1].T
        self.upper, self.lower = max(voice - 1, SOPRANO), min(voice + 1, BASS)
        self.line = past[:, 1 : 1 + _LONGEST_HOLD, voice]
        self.last = self.then[voice]
        self.held = (self.line != self.last[:, None]).argmax(axis=1)
        self.note_before = self.line[self.rows, self.held]
        self.degree, self.contour = CLASS[info.do, self.last], STEP[self.note_before, self.last]
        self.phase = info.place % STEPS
        self.recalled, self.distances = (info.recalled[:, voice].T, info.distance[:, voice].T)

    def inputs(self) -> Ints:
        """In the order of `_NOTE_SLOTS` and `_FACTS`."""
        info, last, heard = self.info, self.last, self.heard
        do, notes = info.do, heard.reshape(len(heard), -1)
        degrees = CLASS[do[:, None], notes]
        height = np.minimum(np.maximum(last + info.lowered - LOWEST[self.voice], 0), _SPAN)
        facts = self._columns(
            *(self.voice * STEPS + self.phase, info.place, info.elapsed // 2),
            *(info.mode, info.approach),
            *(height, self.degree, self.contour, CLASS[do, self.note_before], self.held),
            *CLASS[do, self.line[:, 11::4].T],
            *(SPACING[self.now[self.upper], last], SPACING[last, self.then[self.lower]]),
            *(*CLASS[do, info.ahead.T], CLASS[do, info.goal], *CLASS[last, info.ahead.T[:2]]),
            *(*2 * self.distances + (self.recalled == last), *STEP[last, self.recalled]),
        )
        from_last = CLASS[last[:, None], notes[:, : _BY_VOICE + _CLOSE]]
        moves = STEP[heard[:, 1:4], heard[:, :3]].reshape(len(heard), -1)
        return np.concatenate([degrees, degrees[:, :_CLOSE], from_last, moves, facts], axis=1)

    def contexts(self) -> Ints:
        """In the order of `TABLES`."""
        melody, alto, tenor, _ = self.now
        return self._columns(
            0,
            self.info.mode * CLASSES + self.degree,
            self.contour * STEPS + self.phase,
            self.info.place,
            SPACING[self.then[self.upper], self.last],
            CLASS[melody, alto] * CLASSES + CLASS[melody, tenor],
            CLASS[self.then[SOPRANO], self.last] * STEP_SIZES + STEP[self.then[SOPRANO], melody],
            self.phase,
            self.phase,
            self.distances[0] * DISTANCES + self.distances[1],
        )

    def views(self) -> Ints:
        """In the order of `VIEWS`."""
        choices = np.maximum(CHOICES[self.voice] - self.info.lowered[:, None], REST)
        now, then, recalled = self.now[..., None], self.then[..., None], self.recalled[..., None]
        tones, sounded = choices % 12, tone_set(self.heard)
        others = sounded[:, 0] | tone_set(self.heard[:, 1, self.voice + 1 :])
        described = (
            np.arange(_SPAN + 1),
            CLASS[self.info.do[:, None], choices],
            LEAP[then[self.voice], choices],
            SPACING[now[self.upper], choices],
            CLASS[now[SOPRANO], choices],
            CLASS[then[BASS], choices],
            ROLE[others[:, None], tones],
            _recency(sounded)[self.rows[:, None], tones],
            2 * (choices == self.note_before[:, None]) + (choices > then[self.lower]),
            2 * (choices == recalled[0]) + (choices == recalled[1]),
        )
        views = np.empty((len(self.rows), len(VIEWS), _SPAN + 1), np.int64)
        for index, view in enumerate(described):
            views[:, index] = view
        return views

    def _columns(self, *columns: Ints | int) -> Ints:
        table = np.empty((len(columns), len(self.rows)), np.int64)
        for index, column in enumerate(columns):
            table[index] = column
        return table.T


def _recency(sounded: Ints) -> Ints:
    """Each pitch class's age, and whether the semitone on each side of it has sounded since."""
    ever = np.bitwise_or.accumulate(sounded, axis=1)
    ages: Ints = _AGES[len(_LAGS) - (ever[:, :, None] >> _TONES & 1).sum(axis=1)]
    return 4 * ages + 2 * (ages[:, _TONES - 1] < ages) + (ages[:, _TONES - 11] < ages)
