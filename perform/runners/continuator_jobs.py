"""The jobs that the continuator takes, and its results. In live play, these cross a pipe."""

from typing import Literal, NamedTuple

from perform.music.beat import Exact
from perform.music.harmony import HarmonySpan, Placement
from perform.music.notes import FigureNote, Meter, Phrase
from perform.music.pitch import Spelling

AnswerKind = Literal["free", "beats"]


class Learn(NamedTuple):
    """A job to learn a phrase. `barline` is the time of the one before it, for the take."""

    phrase: Phrase
    barline: float = 0.0
    placement: Placement | None = None


class Forget(NamedTuple):
    """A job to unlearn the last phrase, `quietly` when a longer one is about to replace it."""

    quietly: bool = False


class ForgetAll(NamedTuple):
    """A job to unlearn every phrase, but no style that was loaded."""


class AskForAnswer(NamedTuple):
    """A job to make an answer, in beats from 0 at `tempo`. Its `ticket` comes back with it.

    `so_far` is the phrase that is still being played, which is drawn on but not kept.
    """

    ticket: int
    way: AnswerKind
    seed: int
    tempo: float
    daring: float
    length: float
    half_life: float | None  # none for the default
    develop: float = 0.5
    beats: Exact = 0
    key: tuple[Spelling, tuple[int, ...]] | None = None  # its tonic and scale
    harmony: tuple[HarmonySpan, ...] = ()  # in beats from the start of the answer
    meter: Meter = Meter()
    into_bar: Exact = 0
    so_far: Phrase | None = None
    placement: Placement | None = None  # of `so_far`
    taste: dict[str, object] | None = None  # as in its file; none if it prefers nothing


class LoadStyle(NamedTuple):
    """A job to learn the phrases of a style file."""

    path: str


class SaveStyle(NamedTuple):
    """A job to add what has been learned to a style file."""

    path: str


class Answered(NamedTuple):
    """The notes that answer the `AskForAnswer` with the same `ticket`."""

    ticket: int
    notes: tuple[FigureNote, ...]


class ContinuatorStatus(NamedTuple):
    """The continuator's status: how many notes it has learned, and any message for the user."""

    notes: int
    news: str = ""
    failed: bool = False


ContinuatorJob = Learn | Forget | ForgetAll | AskForAnswer | LoadStyle | SaveStyle
ContinuatorResult = Answered | ContinuatorStatus
