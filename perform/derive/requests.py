"""Music that a model has to write: what is asked for, and how a line waits for it.

What comes back depends on the request alone, so the stage and a render get the same notes.
"""

from typing import NamedTuple, Protocol, TypeAlias

from perform.derive.library import StyleFile
from perform.derive.limits import Fault
from perform.derive.runtime.context import Context
from perform.derive.runtime.line import Line
from perform.derive.timeline import Parts, Timeline
from perform.derive.trace import Site
from perform.errors import PerformError
from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks, divided
from perform.music.key import MusicalKey, key_of
from perform.music.notes import FigureNote, Meter
from perform.music.pitch import Spelling

_STEPS_TO_ASK, _STEPS_A_BEAT, _MOST_STEPS = 1_000, 500, 30_000


class MusicalContext(NamedTuple):
    """The key, the meter and the beat of the bar at which something starts."""

    tonic: Spelling
    scale: tuple[int, ...]
    meter: Meter
    in_bar: Exact

    @property
    def key(self) -> MusicalKey:
        """The key that the tonic and the scale make."""
        return key_of(self.tonic, self.scale)


class Improvisation(NamedTuple):
    """A request for one melodic line. `so_far` led up to it, on beats before 0."""

    seed: int
    beats: Exact
    setting: MusicalContext
    style: StyleFile
    so_far: tuple[FigureNote, ...]


class Harmonization(NamedTuple):
    """A request for alto, tenor and bass under a melody."""

    seed: int
    beats: Exact
    setting: MusicalContext
    melody: tuple[FigureNote, ...]


ModelRequest: TypeAlias = Improvisation | Harmonization


class ModelRunner(Protocol):
    """Whatever runs the models: in this process for a render, in another on stage."""

    def fill(self, request: ModelRequest) -> Parts | None:
        """Return the notes, or `None` to be asked again while other lines go on."""


class ModelRequests:
    """A derivation's way to ask models for notes. With no `runner`, nothing is written."""

    def __init__(self, timeline: Timeline, runner: ModelRunner | None) -> None:
        self._timeline, self._runner = timeline, runner

    def setting(self, line: Line, context: Context, key: MusicalKey) -> MusicalContext:
        """Return where in the music a line stands.

        Under a stretch, the music has bars of its own.
        """
        is_stretched = context.shape.unit != TICKS_PER_BEAT
        bar = line.scope.output.bars.bar_at(line.time)
        in_bar = 0 if is_stretched else divided(line.time - bar.start, TICKS_PER_BEAT)
        return MusicalContext(key.tonic, key.scale, bar.section.meter, in_bar)

    def gives_up(self, line: Line, site: Site) -> bool:
        """Tell whether it is too late to wait, which the performer is then told."""
        output = line.scope.output
        if line.now >= output.present or output.is_catching_up:
            return False
        output.report_fault(Fault(site, "a model was late, so some notes were left out"))
        return True

    def ask(
        self, line: Line, site: Site, request: ModelRequest, ticket: int, end: Ticks
    ) -> Parts | None:
        """Return the parts, of which there are none if they cannot be had; `None` if not yet."""
        if (parts := self._timeline.recall(ticket)) is not None:
            return parts
        if self._runner is None or _is_unheard(line, end):
            return ()
        try:
            parts = self._runner.fill(request)
        except PerformError as error:
            line.scope.output.report_fault(Fault(site, str(error)))
            return ()
        if parts is not None:
            self._timeline.remember(line.now, ticket, parts)
            line.steps_left -= min(_MOST_STEPS, _STEPS_TO_ASK + _STEPS_A_BEAT * request.beats // 1)
        return parts


def _is_unheard(line: Line, end: Ticks) -> bool:
    """Tell whether nobody will hear it, or anything that it leads into."""
    scope = line.scope
    if not scope.depth:
        return end <= scope.output.present and line.floor < scope.output.present
    return not scope.is_bound and scope.output.is_long_past(line.now)
