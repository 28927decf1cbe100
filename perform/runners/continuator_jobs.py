"""What is asked of the continuator, and what comes back. On stage, these cross a pipe."""

from typing import Literal, NamedTuple

from perform.music.beat import Exact
from perform.music.harmony import HarmonySpan, Placement
from perform.music.notes import FigureNote, Meter, Phrase
from perform.music.pitch import Spelling

Way = Literal["free", "beats", "accompany"]


class Learn(NamedTuple):
    """Learn a phrase. `barline` is the time of the one before it, which only the take needs."""

    phrase: Phrase
    barline: float = 0.0
    placement: Placement | None = None


class Forget(NamedTuple):
    """Unlearn the last phrase. It is done `quietly` when a longer one is about to replace it."""

    quietly: bool = False


class ForgetAll(NamedTuple):
    """Unlearn every phrase, but no style that was loaded."""


class AskForAnswer(NamedTuple):
    """For notes in beats from 0 at `tempo`. `so_far` is drawn on, but not kept."""

    ticket: int
    way: Way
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
    held: frozenset[int] = frozenset()
    so_far: Phrase | None = None
    placement: Placement | None = None  # of `so_far`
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


ContinuatorJob = Learn | Forget | ForgetAll | AskForAnswer | LoadStyle | SaveStyle
ContinuatorResult = Answered | Knows
