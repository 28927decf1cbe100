"""The jobs that the continuator takes, and its results. In live play, these cross a pipe."""

from typing import Literal, NamedTuple

from perform.music.beat import Exact
from perform.music.notes import FigureNote, Phrase, PitchClasses
from perform.music.pitch import Spelling

AnswerKind = Literal["free", "beats", "accompany"]


class Learn(NamedTuple):
    """A job to learn a phrase. `barline` is the time of the one before it, for the take."""

    phrase: Phrase
    barline: float = 0.0


class Forget(NamedTuple):
    """A job to unlearn the last phrase."""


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
    half_life: float | None
    beats: Exact = 0
    key: tuple[Spelling, tuple[int, ...]] | None = None  # its tonic and scale
    chords: tuple[tuple[Exact, PitchClasses | None], ...] = ()
    held: frozenset[int] = frozenset()
    so_far: Phrase | None = None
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


ContinuatorJob = Learn | Forget | AskForAnswer | LoadStyle | SaveStyle
ContinuatorResult = Answered | ContinuatorStatus
