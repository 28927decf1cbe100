"""What is asked of the continuator, and what comes back. On stage, these cross a pipe."""

from typing import Literal, NamedTuple

from perform.music.beat import Exact
from perform.music.notes import FigureNote, Phrase, PitchClasses
from perform.music.pitch import Spelling

Way = Literal["free", "beats", "accompany"]


class Learn(NamedTuple):
    """Learn a phrase. `barline` is the time of the one before it, which only the take needs."""

    phrase: Phrase
    barline: float = 0.0


class Forget(NamedTuple):
    """Unlearn the last phrase."""


class AskForAnswer(NamedTuple):
    """For notes in beats from 0 at `tempo`. `so_far` is drawn on, but not kept."""

    ticket: int
    way: Way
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
    path: str


class SaveStyle(NamedTuple):
    path: str


class Answered(NamedTuple):
    ticket: int
    notes: tuple[FigureNote, ...]


class Knows(NamedTuple):
    """How many notes it has learned, and something to tell the user, if there is."""

    notes: int
    news: str = ""
    failed: bool = False


ContinuatorJob = Learn | Forget | AskForAnswer | LoadStyle | SaveStyle
ContinuatorResult = Answered | Knows
